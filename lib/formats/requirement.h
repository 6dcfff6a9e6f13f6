/* Parses Python package requirements, such as: numpy<2,>=1.22; python_version >= "3.9" */
#pragma once

#include "lib/util.h"

/* Returns the normalized package name: lower case, with "_" and "." replaced by "-". */
const char *requirement_name(const char *requirement);

/* Returns the requirement without its environment marker, spaces and parentheses. */
const char *requirement_without_marker(const char *requirement);

/* True if `version` satisfies all of the requirement's version constraints. */
bool requirement_allows(const char *requirement, const char *version);
