/* Changes where an engine listens, by the options and variables that servers commonly have. */
#pragma once

#include "rules/copy/copy.h"

/* Moves it to a port of the loopback interface. Returns false if nothing names its port. */
bool listener_move(json_t *words, json_t *variables, int64_t port);

/*
 * Gives a container its network, and returns whether that is the host's. A copy stays there only
 * if it calls another server on the host, and if it can be moved to the free port.
 */
bool listener_place_container(const struct copy_site *site, json_t *words, json_t *variables);

/* A pooled object with the last value of each of the container's own variables; null for none. */
json_t *copy_variables(const struct container *container);
