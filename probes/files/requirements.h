/* Collects the files in a build context that show what a Containerfile installs. */
#pragma once

#include "lib/json.h"

/*
 * Returns a new object that maps paths to file contents: requirements, project and lock files, and
 * the shell scripts that the Containerfile's `content` names. The member "." is the common prefix
 * of those paths: the context's path with a trailing slash, or "".
 *
 * If `context` is NULL, it is guessed: the Containerfile's directory or one of its parents,
 * whichever contains most of the COPY sources.
 */
json_t *requirements_read(const char *containerfile, const char *content, const char *context);
