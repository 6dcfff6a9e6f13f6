/* Examines a host path that a container refers to, without opening it. */
#pragma once

#include "lib/json.h"

/*
 * Returns a new {exists, real, directory, uid, label}, or {error, denied}. If `user` is given, root
 * uses that account's permissions. "denied" is true if the service's account itself, and not just
 * the caller, gets "Permission denied".
 */
json_t *path_observe(const char *path, const char *user);
