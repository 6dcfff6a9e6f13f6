/*
 * Determines what the engine may do with the files that are visible in its container. Each `found`
 * argument describes one path; see probes/files/container-view.h.
 */
#pragma once

#include "rules/container/binding.h"

enum path_use {
	PATH_UNUSED,  /* The environment variable is not known to hold a path. */
	PATH_READ,    /* The engine reads the path, which must exist. */
	PATH_WRITTEN, /* The engine writes to the path, and creates it if needed. */
};

enum path_use path_variable_use(const char *name);

/* False if the definition has a setting that may put other files into the container. */
bool has_known_files(const struct container *container);

/* Returns the runtime's name for a mount's named volume, or NULL for other kinds of mount. */
const char *volume_name(const struct container *container, const struct mount *mount);

bool mount_is_read_only(const struct mount *mount);

/* True if the path is on a file system that is read-only in the container. */
bool is_on_read_only(const struct binding *binding, const json_t *found);

/*
 * Returns the path component that denies the engine's user the access in `wanted`, a subset of
 * "rwx". For a path that does not exist, the last existing directory is checked. Returns NULL if
 * access is allowed or cannot be determined.
 */
const json_t *blocking_entry(const struct binding *binding, const json_t *found,
			     const char *wanted);

/* Returns a path component's name for messages, with its host path if that differs. */
const char *entry_label(const json_t *entry);

/* Returns the name of the engine's user for messages, such as "the user 1000". */
const char *engine_user_label(const struct binding *binding);

/* Returns the name that Quadlet derives from a file name: "systemd-data" for "data.volume". */
const char *quadlet_resource_name(const char *file);
