/* What the engine can do with the files that it sees. Each `found` is as in
 * probes/files/container-view.h. */
#pragma once

#include "rules/container/binding.h"

enum path_use {
	PATH_UNUSED,  /* The variable is not known to name one path. */
	PATH_READ,    /* It must exist. */
	PATH_WRITTEN, /* The engine creates it if need be, and writes there. */
};

enum path_use path_variable_use(const char *name);

/* False if the definition has a setting that may put other files into the container. */
bool has_known_files(const struct container *container);

/* The name that the runtime has for the volume of a mount; NULL for any other mount. */
const char *volume_name(const struct container *container, const struct mount *mount);

bool mount_is_read_only(const struct mount *mount);

/* Whether the path is on a file system that the container cannot write to. */
bool is_on_read_only(const struct binding *binding, const json_t *found);

/*
 * The entry on the way that keeps the engine's user from `wanted`, letters out of "rwx". Of a path
 * that does not exist, the last directory is asked. NULL if there is none, or if that is unknown.
 */
const json_t *blocking_entry(const struct binding *binding, const json_t *found,
			     const char *wanted);

/* An entry's path, with its path on the host where that differs. */
const char *entry_label(const json_t *entry);

/* What messages call the engine's user, such as "uid 1000". */
const char *engine_user_label(const struct binding *binding);

/* The name that Quadlet gives what a file such as "data.volume" makes. */
const char *quadlet_resource_name(const char *file);
