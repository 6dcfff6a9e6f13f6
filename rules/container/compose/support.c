/* Which Compose passes a device that is written in which way. */
#include "lib/number.h"
#include "rules/container/compose/compose.h"

#define DEBIAN_13 "2.26.1-[0-9]*" /* It has the schema of a later release, but not its code. */

enum reader {
	DOCKER_COMPOSE,
	ON_PODMAN, /* Docker Compose, over Podman's socket */
	PODMAN_COMPOSE,
};

/* The first row that matches decides. */
static const struct obstacle {
	enum compose_syntax syntax;
	enum reader reader;
	const char *effect; /* NULL where it works. */
	const char *below;  /* The first version of the reader that takes it; NULL for none. */
	const char *versions;
	const char *runtime_from, *runtime_below;
} obstacles[] = {
	{ SYNTAX_GPUS_ALL, DOCKER_COMPOSE, "accepts the key and passes no GPU",
	  .versions = DEBIAN_13 },
	{ SYNTAX_GPUS_LIST, DOCKER_COMPOSE, "accepts the key and passes no GPU",
	  .versions = DEBIAN_13 },
	{ SYNTAX_GPUS_ALL, DOCKER_COMPOSE, "refuses that, which came with 2.33", "2.33" },
	{ SYNTAX_GPUS_LIST, DOCKER_COMPOSE, "refuses the key, which came with 2.30", "2.30" },
	{ SYNTAX_GPUS_ALL, ON_PODMAN, "gets no GPU for it from Podman, and says nothing" },
	{ SYNTAX_GPUS_LIST, ON_PODMAN, "gets no GPU for it from Podman, and says nothing" },
	{ SYNTAX_GPUS_ALL, PODMAN_COMPOSE, "ignores the key without a word" },
	{ SYNTAX_GPUS_LIST, PODMAN_COMPOSE, "ignores the key without a word" },
	{ SYNTAX_LONG_DEVICE, DOCKER_COMPOSE, NULL, .versions = DEBIAN_13 },
	{ SYNTAX_LONG_DEVICE, DOCKER_COMPOSE, "refuses the long form, which came with 2.29.3",
	  "2.29.3" },
	{ SYNTAX_LONG_DEVICE, PODMAN_COMPOSE, "fails on the long form" },
	{ SYNTAX_CDI_DEVICE, DOCKER_COMPOSE, "takes a CDI name there for a path", "2.30" },
	{ SYNTAX_CDI_REQUEST, ON_PODMAN, "gets no device for it from Podman before 5.4",
	  .runtime_below = "5.4" },
	{ SYNTAX_CDI_REQUEST, PODMAN_COMPOSE, "ignores the driver cdi without a word" },
	{ SYNTAX_NVIDIA_REQUEST, DOCKER_COMPOSE, "does not know reservations of devices", "1.28" },
	{ SYNTAX_NVIDIA_REQUEST, ON_PODMAN, "gets no GPU for it from Podman, and says nothing" },
	{ SYNTAX_NVIDIA_REQUEST, PODMAN_COMPOSE, "ignores reservations without a word", "1.2.0" },
	{ SYNTAX_OTHER_REQUEST, ON_PODMAN, "gets no GPU for it from Podman, and says nothing" },
	{ SYNTAX_OTHER_REQUEST, PODMAN_COMPOSE,
	  "ignores a reservation without the driver nvidia and the capability gpu" },
	{ SYNTAX_NO_COUNT, DOCKER_COMPOSE,
	  "asks for 0 GPUs where there is neither count nor device_ids, and Docker 28 obeys",
	  "2.30", .runtime_from = "28" },
};

struct composer composer_of(const struct host *host)
{
	const char *docker = j_str(host->census, "docker.compose_version");

	/* Whoever has installed podman-compose beside Docker Compose is taken to use it. */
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
	       (!row->runtime_from || version_from(runtime, row->runtime_from)) &&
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
