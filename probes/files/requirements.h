/* The files of Python requirements that a Containerfile may install from. */
#pragma once

#include "lib/json.h"

/*
 * A new object with the text of each, by path: those that the Containerfile's `content` names, and
 * the usual ones in its directory and in the build's `context`.
 */
json_t *requirements_read(const char *containerfile, const char *content, const char *context);
