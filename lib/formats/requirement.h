/* One requirement of a Python package, such as: numpy<2,>=1.22; python_version >= "3.9" */
#pragma once

#include "lib/util.h"

/* The name at its start, in lower case and with - for _ and . */
const char *requirement_name(const char *requirement);

/* The requirement without its marker, and without spaces and parentheses. */
const char *requirement_without_marker(const char *requirement);

/* False if a version is outside one of the requirement's bounds. */
bool requirement_allows(const char *requirement, const char *version);
