/*
 * How one copy of a service is started on the side. It has the service's image, user, devices,
 * variables and mounts, but nothing by which a client or a proxy would find it. All of it is
 * pooled.
 */
#pragma once

#include "lib/launch.h"
#include "rules/container/binding.h"

/* Reverse proxies take containers that have these. */
#define PROXY_VARIABLES "VIRTUAL_HOST*,VIRTUAL_PORT,VIRTUAL_PATH,LETSENCRYPT_HOST"

/* What the caller provides. */
struct copy_site {
	const struct binding *binding;
	const char *name;
	const json_t *ports; /* Those to publish. */
	int64_t free_port;   /* For a copy on the host's network. */
	const char *scratch; /* Holds the files that a planned deployment has not installed yet. */
	const json_t *networks; /* The names of those of a Compose project that exist. */
	bool on_cpu;		/* It is the reference, which stays off the service's devices. */
};

/* With "docker run" or "podman run". */
struct launch launch_by_run(const struct copy_site *site);

/* With Docker Compose. `project` is what "compose config" has made of the service's. */
struct launch launch_by_compose(const struct copy_site *site, const json_t *project);

/* A plain service, with systemd-run or as a child. */
struct launch launch_by_systemd(const struct copy_site *site);
struct launch launch_as_child(const struct copy_site *site);

/* The path of the scratch directory that stands for a directory of a planned service. */
const char *copy_relocate(const struct copy_site *site, const char *s);

/* A pooled array of the ports on which the engine is expected inside a container, the likeliest
 * first. */
json_t *copy_expected_ports(const struct binding *binding);
