/* What is at a path that a container names. Nothing is opened. */
#pragma once

#include "lib/json.h"

/*
 * A new {exists, real, directory, uid, label}, or {error, denied}. Root looks with the rights of
 * `user`, if one is given, and "denied" says that it is that account which may not get there.
 */
json_t *path_observe(const char *path, const char *user);
