/* Asks Compose, Docker and Podman about containers before they are started. */
#pragma once

#include "rules/container/binding.h"

/* Queues every question about a container. inquiry_start() then puts them side by side. */
void ask_ahead(const struct container *container, const struct host *host,
	       const struct request *request);

/*
 * Waits for the answers, and adds them to the `seen` of struct surroundings. Where the layers of
 * the image can be read, it also gets:
 *   program            {path, exists, executable} of what the container starts
 *   user_ids           UID:GID of the image's own user, and user_has_groups
 *   users, groups      the names that the image knows
 *   paths              by the target of each mount and the working directory, as in layers.h
 */
void ask_programs(json_t *seen, const struct container *container, const struct host *host,
		  const struct request *request);

/* The same for the existing container with this one's name alone. */
void ask_namesake(json_t *seen, const struct container *container, const struct host *host,
		  const struct request *request);
