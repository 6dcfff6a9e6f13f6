/* Adds devices and device nodes to the census, and reads file permissions. */
#pragma once

#include <sys/stat.h>

#include "lib/json.h"

/* Adds a device to the census. Its required members start out null or empty. */
json_t *device_add(json_t *census, const char *id, const char *kind, const char *driver);

/* Adds a device node to a device, whether or not the node exists in /dev. */
json_t *node_add(json_t *device, const char *type, const char *path);

void node_find_copies(json_t *node);

/* Sets the members uid, gid, owner, group, mode and acl of `object` from a file. */
void permissions_read(json_t *object, const char *path, const struct stat *st);
