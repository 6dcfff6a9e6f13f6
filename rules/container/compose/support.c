/* Records which Compose implementations and versions support each syntax for passing a device. */
#include "lib/number.h"
#include "rules/container/compose/compose.h"

/* Debian 13's Compose has the schema of a later release, but not its code. */
#define DEBIAN_13 "2.26.1-[0-9]*"

enum reader {
	DOCKER_COMPOSE,
	ON_PODMAN, /* Docker Compose, over Podman's socket */
	PODMAN_COMPOSE,
};

/* The first row that matches decides. */
static const struct obstacle {
	enum compose_syntax syntax;
	enum reader reader;
	/* The problem that this syntax causes, as a verb phrase; NULL if it works. */
	const char *effect;
	/* The first Compose version that supports the syntax; NULL if none does. */
	const char *below;
	const char *versions;
	const char *runtime_from, *runtime_below;
} obstacles[] = {
	{ SYNTAX_GPUS_ALL, DOCKER_COMPOSE, "accepts the gpus key but passes no GPU",
	  .versions = DEBIAN_13 },
	{ SYNTAX_GPUS_LIST, DOCKER_COMPOSE, "accepts the gpus key but passes no GPU",
	  .versions = DEBIAN_13 },
	{ SYNTAX_GPUS_ALL, DOCKER_COMPOSE, "rejects \"gpus: all\", which needs version 2.33",
	  "2.33" },
	{ SYNTAX_GPUS_LIST, DOCKER_COMPOSE, "rejects the gpus key, which needs version 2.30",
	  "2.30" },
	{ SYNTAX_GPUS_ALL, ON_PODMAN, "sends the request to Podman, which silently ignores it" },
	{ SYNTAX_GPUS_LIST, ON_PODMAN, "sends the request to Podman, which silently ignores it" },
	{ SYNTAX_GPUS_ALL, PODMAN_COMPOSE, "silently ignores the gpus key" },
	{ SYNTAX_GPUS_LIST, PODMAN_COMPOSE, "silently ignores the gpus key" },
	{ SYNTAX_LONG_DEVICE, DOCKER_COMPOSE, NULL, .versions = DEBIAN_13 },
	{ SYNTAX_LONG_DEVICE, DOCKER_COMPOSE,
	  "rejects the long device syntax, which needs version 2.29.3", "2.29.3" },
	{ SYNTAX_LONG_DEVICE, PODMAN_COMPOSE, "fails on the long device syntax" },
	{ SYNTAX_CDI_DEVICE, DOCKER_COMPOSE, "treats a CDI name under devices as a path", "2.30" },
	{ SYNTAX_CDI_REQUEST, ON_PODMAN,
	  "sends the request to Podman, which ignores it before version 5.4",
	  .runtime_below = "5.4" },
	{ SYNTAX_CDI_REQUEST, PODMAN_COMPOSE, "silently ignores \"driver: cdi\"" },
	{ SYNTAX_NVIDIA_REQUEST, DOCKER_COMPOSE, "does not support device reservations", "1.28" },
	{ SYNTAX_NVIDIA_REQUEST, ON_PODMAN,
	  "sends the request to Podman, which silently ignores it" },
	{ SYNTAX_NVIDIA_REQUEST, PODMAN_COMPOSE, "silently ignores device reservations", "1.2.0" },
	{ SYNTAX_OTHER_REQUEST, ON_PODMAN,
	  "sends the request to Podman, which silently ignores it" },
	{ SYNTAX_OTHER_REQUEST, PODMAN_COMPOSE,
	  "ignores a reservation unless it has \"driver: nvidia\" and \"capabilities: [gpu]\"" },
	{ SYNTAX_NO_COUNT, DOCKER_COMPOSE,
	  "asks for 0 GPUs when neither count nor device_ids is set, and Docker 28 or later then passes none",
	  "2.30", .runtime_from = "28" },
};

struct composer composer_of(const struct host *host)
{
	const char *docker = j_str(host->census, "docker.compose_version");

	/* With Podman, assume podman-compose if it is installed, even alongside Docker Compose. */
	if (host->runtime->daemon || (docker && !j_true(host->census, "podman.compose_installed")))
		return (struct composer){ "Compose", docker, true };
	return (struct composer){ "podman-compose", j_str(host->census, "podman.compose_version") };
}

static bool applies(const struct obstacle *row, const struct host *host, struct composer composer)
{
	const char *runtime = host_runtime_version(host);

	if (composer.docker == (row->reader == PODMAN_COMPOSE) ||
	    (row->reader == ON_PODMAN && host->runtime->daemon))
		return false;
	return (!row->below || version_below(composer.version, row->below)) &&
	       (!row->versions || in_globs(row->versions, composer.version)) &&
	       (!row->runtime_from || version_at_least(runtime, row->runtime_from)) &&
	       (!row->runtime_below || version_below(runtime, row->runtime_below));
}

const char *compose_obstacle(const struct host *host, enum compose_syntax syntax)
{
	struct composer composer = composer_of(host);

	FOREACH_ROW(row, obstacles)
		if (row->syntax == syntax && applies(row, host, composer))
			return row->effect ? text("%s%s%s %s", composer.title,
						  composer.version ? " " : "",
						  either(composer.version, ""), row->effect) :
					     NULL;
	return NULL;
}
