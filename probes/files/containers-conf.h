/* What Podman makes of its containers.conf files. */
#pragma once

#include "lib/json.h"

/* How a service runs Podman. */
struct podman_call {
	const char *user;	       /* NULL for root. */
	const char *version;	       /* NULL when it is unknown. */
	const json_t *environment;     /* As from manager_environment(). */
	const json_t *modules;	       /* The values of --module. */
	const json_t *cdi_directories; /* The values of --cdi-spec-dir. */
};

/*
 * Returns a new object with the census's podman.label, netns, network_helper, cdi_directories and
 * config_error, and with these:
 *
 *   runtime, runtime_source   absent when no file chooses one
 *   helper_directories[]      more places for Podman's helpers
 *   program_paths{}           more paths for a runtime or helper, by its name
 *
 * A value is null when a file that could set it was not read, or when it depends on an unknown
 * version.
 */
json_t *containers_conf_read(const struct podman_call *call);
