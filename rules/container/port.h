/* The ports that a container takes on the host. */
#pragma once

#include "rules/container/container.h"

/* Takes the value of --publish: [[ADDRESS:]HOST-PORT:]PORT[/PROTOCOL], where a port may be a range.
 */
void container_add_port(struct container *container, struct setting port);
const char *port_text(const struct port *port);

struct ports {
	LIST(struct port) list;
};

/* Those that it publishes, or on the host's network the one that its command line names. */
struct ports container_host_ports(const struct container *container);

/* The port that an engine listens on inside its container; UNKNOWN if a variable may change it. */
int64_t container_engine_port(const struct container *container, const json_t *profile);
