/* Asks Compose, Docker and Podman about containers before they are started. */
#pragma once

#include "probes/live/inspect.h"
#include "rules/container/binding.h"

/*
 * Returns how to query the host's runtime. Docker is queried as the caller, as for the census.
 * Podman is queried as the service's account.
 */
struct inspection inspection_for(const struct host *host, const struct request *request);

/* Queues all queries about a container. runtime_query_start() then runs them in parallel. */
void queue_runtime_queries(const struct container *container, const struct host *host,
			   const struct request *request);

/*
 * Waits for the results of the queries, and adds them to `seen` (see struct surroundings). If the
 * image's layers are readable, seen.image also gets:
 *   program            {path, exists, executable} of the program that the container starts
 *   user_ids           UID:GID of the image's default user
 *   user_has_groups    true if that user has supplementary groups
 *   users, groups      the names in the image's /etc/passwd and /etc/group
 *   paths              the file at each mount target and at the working directory; see layers.h
 * Finally calls inspect_files().
 */
void ask_programs(json_t *seen, const struct container *container, const struct host *host,
		  const struct request *request);

/* Looks up only whether a container with the same name exists, and adds it as seen.namesake. */
void query_name_conflict(json_t *seen, const struct container *container, const struct host *host,
			 const struct request *request);

/*
 * Adds only seen.image, and seen.volumes by name. Also works for a container that already exists.
 */
void ask_storage(json_t *seen, const struct container *container, const struct host *host,
		 const struct request *request);

/*
 * Calls binary_find_words() on the container's entry point, which is read from the host or from the
 * layers of a local image.
 */
json_t *ask_program_options(const struct container *container, const struct host *host,
			    const struct request *request, const json_t *words);
