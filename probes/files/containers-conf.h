/* Reads the containers.conf files in the same order and with the same rules as Podman. */
#pragma once

#include "lib/json.h"

/* How a service runs Podman. */
struct podman_call {
	const char *user;	       /* NULL for root. */
	const char *version;	       /* Podman's version, or NULL if unknown. */
	const json_t *environment;     /* As from manager_environment(). */
	const json_t *modules;	       /* The values of --module. */
	const json_t *cdi_directories; /* The values of --cdi-spec-dir. */
};

/*
 * Returns a new object with the members label, netns, network_helper, cdi_directories and
 * config_error, as in the census's "podman", and also:
 *
 *   runtime, runtime_source   absent if no file sets a runtime
 *   helper_directories[]      extra directories to search for Podman's helpers
 *   program_paths{}           extra paths for an OCI runtime or helper, by program name
 *
 * A value is null when a file that could set it was not read, or when it depends on an unknown
 * version.
 */
json_t *containers_conf_read(const struct podman_call *call);
