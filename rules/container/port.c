#include "rules/container/port.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "lib/number.h"
#include "rules/container/runtime.h"

#define PORT_MAX 65535

struct range {
	int64_t first, last;
};

/* Removes the last field from a colon-separated string, and returns that field. */
static char *take_field(char *fields)
{
	char *colon = strrchr(fields, ':'), *field = text("%s", colon ? colon + 1 : fields);

	*(colon ?: fields) = '\0';
	return field;
}

/* Parses "N" or "N-M". For anything else, both ends of the result are UNKNOWN. */
static struct range parse_range(const char *field)
{
	char *rest = text("%s", field);
	int64_t first = parse_number(strsep(&rest, "-"), 10);
	int64_t last = rest ? parse_number(rest, 10) : first;

	if (first < 1 || last > PORT_MAX || (rest && last <= first))
		return (struct range){ UNKNOWN, UNKNOWN };
	return (struct range){ first, last };
}

static bool is_address(const char *s)
{
	struct in6_addr address;

	if (in_globs("[[]*]", s))
		return inet_pton(AF_INET6, text("%.*s", (int)strlen(s) - 2, s + 1), &address) == 1;
	return inet_pton(AF_INET, s, &address) == 1;
}

static const char *protocol_fault(const char *protocols)
{
	json_auto_t *names = j_split(protocols, ",");

	J_FOREACH_STR(name, names)
		if (!in_words("tcp udp sctp", name))
			return text("\"%s\" is not tcp, udp or sctp", name);
	return NULL;
}

void container_add_port(struct container *container, struct setting port)
{
	char *protocol = text("%s", setting_text(&port)), *address = strsep(&protocol, "/");
	const char *inner = take_field(address), *outer = take_field(address);
	struct range inside = parse_range(inner), outside = parse_range(outer);

	/*
	 * Docker also accepts 0 or a range from which to pick the host port, and an IPv6 address
	 * without brackets.
	 */
	if (container->runtime->daemon) {
		if (streq(outer, "0") ||
		    (inside.first == inside.last && outside.first < outside.last)) {
			outer = "";
			outside = parse_range(outer);
		}
		if (contains(address, ":") && !startswith(address, "["))
			address = text("[%s]", address);
		protocol = protocol ? lower_case(protocol) : NULL;
	}

	const char *fault = protocol_fault(protocol);
	if (inside.first < 0 || (*outer && outside.first < 0))
		fault = text("\"%s\" is neither a port from 1 to %d nor a range of them",
			     inside.first < 0 ? inner : outer, PORT_MAX);
	else if (*outer && outside.last - outside.first != inside.last - inside.first)
		fault = "the host and container port ranges differ in length";
	else if (*address && !is_address(address))
		fault = text("\"%s\" is not an IP address", address);
	LIST_APPEND(container->ports,
		    POOL_NEW(struct port, *address ? address : NULL, outside.first, outside.last,
			     inside.first, streq(protocol, "tcp") ? NULL : protocol,
			     port.value ? fault : NULL, port.origin));
}

static const char *range_text(int64_t first, int64_t more)
{
	if (first < 0)
		return "";
	return more > 0 ? text("%" PRId64 "-%" PRId64, first, first + more) :
			  text("%" PRId64, first);
}

const char *port_text(const struct port *port)
{
	int64_t more = port->last_host_port - port->host_port;
	const char *outside = range_text(port->host_port, more),
		   *inside = range_text(port->container_port, more);

	if (port->protocol)
		inside = text("%s/%s", inside, port->protocol);
	if (port->address)
		return text("%s:%s:%s", port->address, outside, inside);
	return *outside ? text("%s:%s", outside, inside) : inside;
}

/*
 * Reads the port from the container's command: "--uri tcp://ADDRESS:PORT",
 * "--listen ADDRESS:PORT", or "--host ADDRESS" and "--port PORT".
 */
static struct port *port_of_command(const struct container *container)
{
	const struct setting *uri = command_option(container, "--uri");
	const struct setting *listen = command_option(container, "--listen");
	const struct setting *given = command_option(container, "--port");
	const char *address = command_option(container, "--host")->value, *number = given->value;

	if (startswith(uri->value, "tcp://")) {
		char *rest = text("%s", startswith(uri->value, "tcp://"));

		number = take_field(rest);
		address = rest;
		given = uri;
	} else if (!number && in_globs("*:[0-9]*[0-9]", listen->value)) {
		char *rest = text("%s", listen->value);

		number = take_field(rest);
		address = *rest ? rest : NULL;
		given = listen;
	}
	if (contains(address, ":") && !startswith(address, "["))
		address = text("[%s]", address);

	int64_t port = parse_range(either(number, "")).first;
	return POOL_NEW(struct port, address, port, port, port, .origin = given->origin);
}

struct ports container_host_ports(const struct container *container)
{
	struct ports ports = { 0 };

	if (streq(container->network.value, "host"))
		LIST_APPEND(ports.list, port_of_command(container));
	else
		FOREACH_ITEM(port, container->ports)
			LIST_APPEND(ports.list, port);
	return ports;
}

int64_t container_engine_port(const struct container *container, const json_t *profile)
{
	int64_t given = port_of_command(container)->container_port;

	if (given > 0)
		return given;
	FOREACH_ITEM(variable, container->variables)
		if (!variable->from_image &&
		    in_globs("*PORT,*_URI,*ADDRESS,*_BIND*", variable->name))
			return UNKNOWN;
	FOREACH_ITEM(word, container->command)
		if (in_globs("*port*,*--uri*,*address*", setting_text(word)))
			return UNKNOWN;
	/* A mounted configuration file can set the port too. */
	FOREACH_ITEM(mount, container->mounts)
		if (in_globs("*.y*ml,*.toml,*.env,*.sh,*config*", mount->target))
			return UNKNOWN;
	return j_int(profile, "port");
}
