/* The files of a build's context that tell what a Containerfile installs. */
#pragma once

#include "lib/json.h"

/*
 * Returns a new object with the text of each file, by path: requirements, project and lock files,
 * and the shell scripts that the Containerfile's `content` names. The member "." is the prefix that
 * those paths share, which is the context's path with a closing slash, or "".
 *
 * If `context` is NULL, it is the Containerfile's directory or the one above it in which most of
 * the files that it copies are found.
 */
json_t *requirements_read(const char *containerfile, const char *content, const char *context);
