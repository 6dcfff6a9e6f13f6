/* Changes where an engine listens, by rewriting common server options and environment variables. */
#pragma once

#include "rules/copy/copy.h"

/*
 * Moves the engine to 127.0.0.1:`port`. Returns false if no option or environment variable sets its
 * port.
 */
bool listener_move(json_t *words, json_t *variables, int64_t port);

/*
 * Chooses the network for the copy of a container, and returns true if it is the host's network.
 * The copy of a service on the host's network stays there only if it calls another server on
 * localhost and can be moved to site->free_port.
 */
bool listener_place_container(const struct copy_site *site, json_t *words, json_t *variables);

/*
 * Returns a pooled object with the last value of each environment variable of the container, or
 * null where the value is unknown. Omits those from the image and those for reverse proxies.
 */
json_t *copy_variables(const struct container *container);
