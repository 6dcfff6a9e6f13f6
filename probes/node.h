/* Device entries, their nodes, and who may open a file. */
#pragma once

#include <sys/stat.h>

#include "lib/json.h"

/* Adds a device. The members that every device must have start out as null or empty. */
json_t *device_add(json_t *census, const char *id, const char *kind, const char *driver);

/* Adds a node to a device, whether or not it is present in /dev. */
json_t *node_add(json_t *device, const char *type, const char *path);

void node_find_copies(json_t *node);

/* Sets uid, gid, owner, group, mode and acl. */
void permissions_read(json_t *object, const char *path, const struct stat *st);
