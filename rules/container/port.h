/* The host ports that a container uses. */
#pragma once

#include "rules/container/container.h"

/*
 * Parses a value of --publish, [[ADDRESS:]HOST-PORT:]PORT[/PROTOCOL], and adds it to the container.
 * Each port may be a range.
 */
void container_add_port(struct container *container, struct setting port);
const char *port_text(const struct port *port);

struct ports {
	LIST(struct port) list;
};

/* Returns the container's published ports or, on the host network, the port in its command. */
struct ports container_host_ports(const struct container *container);

/*
 * Returns the port that the engine listens on inside its container. Returns UNKNOWN if an
 * environment variable, an argument or a mounted file may change the profile's default.
 */
int64_t container_engine_port(const struct container *container, const json_t *profile);
