/* Asks Compose, Docker and Podman about containers before they are started. */
#pragma once

#include "probes/live/inspect.h"
#include "rules/container/binding.h"

/* The client of a daemon is the caller's, as for the census. Podman's is the account's own. */
struct inspection inspection_for(const struct host *host, const struct request *request);

/* Queues every question about a container. runtime_query_start() then puts them side by side. */
void ask_ahead(const struct container *container, const struct host *host,
	       const struct request *request);

/*
 * Waits for the answers, and adds them to the `seen` of struct surroundings. Where the layers of
 * the image can be read, it also gets:
 *   program            {path, exists, executable} of what the container starts
 *   user_ids           UID:GID of the image's own user, and user_has_groups
 *   users, groups      the names that the image knows
 *   paths              by the target of each mount and the working directory, as in layers.h
 * The files are then inspected, as in inspect-files.h.
 */
void ask_programs(json_t *seen, const struct container *container, const struct host *host,
		  const struct request *request);

/* The same for the existing container with this one's name alone. */
void ask_namesake(json_t *seen, const struct container *container, const struct host *host,
		  const struct request *request);

/* Adds only the "image", and the "volumes" by name. The container may be one that exists. */
void ask_storage(json_t *seen, const struct container *container, const struct host *host,
		 const struct request *request);

/* As usage_observe(), for the entry point on the host or in the layers of a local image. */
json_t *ask_program_options(const struct container *container, const struct host *host,
			    const struct request *request, const json_t *words);
