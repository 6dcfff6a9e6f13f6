#include "rules/copy/listener.h"

#include "lib/number.h"
#include "lib/pattern.h"
#include "rules/container/port.h"

#define PORT_VARIABLES \
	"PORT SERVER_PORT UVICORN_PORT FLASK_RUN_PORT GRADIO_SERVER_PORT LLAMA_ARG_PORT"
#define HOST_VARIABLES \
	"HOST SERVER_HOST UVICORN_HOST FLASK_RUN_HOST GRADIO_SERVER_NAME LLAMA_ARG_HOST"
#define LOCAL_URL "https?://(localhost|127\\.0\\.0\\.1)"
#define WYOMING_PORT "10200"

/* Where the engine should listen. A NULL member leaves that part unchanged. */
struct place {
	const char *address, *port;
};

/*
 * Returns `endpoint` (ADDRESS:PORT) moved to `to`. An endpoint without a port is replaced with a
 * TCP one, because a copy must never open the real service's Unix socket.
 */
static const char *moved_endpoint(const char *endpoint, struct place to)
{
	const char *port = pattern_capture(":([0-9]+)$", endpoint);

	if (!port)
		return text("%s:%s", either(to.address, "0.0.0.0"), either(to.port, WYOMING_PORT));
	return text("%s:%s",
		    to.address ?:
				 text("%.*s", (int)(strlen(endpoint) - strlen(port) - 1), endpoint),
		    either(to.port, port));
}

static const char *moved_value(const struct argument *argument, struct place to)
{
	if (streq(argument->name, "--uri") && in_globs("tcp://*,unix://*", argument->value))
		return text("tcp://%s", moved_endpoint(strstr(argument->value, "//") + 2, to));
	if (in_words("--bind -b", argument->name) && contains(argument->value, ":"))
		return moved_endpoint(argument->value, to);
	if (streq(argument->name, "--host"))
		return to.address;
	return streq(argument->name, "--port") ? to.port : NULL;
}

static bool move(json_t *words, json_t *variables, struct place to)
{
	const struct command_line line = command_line_guess(pool_json(json_deep_copy(words)));
	bool has_port = false;
	const char *name;
	json_t *value;

	FOREACH_ITEM(argument, line.arguments) {
		const char *moved = argument->has_value ? moved_value(argument, to) : NULL;

		if (moved)
			json_array_set_new(words, argument->last,
					   j_string(text("%s%s", argument->prefix, moved)));
		has_port |= moved && !streq(argument->name, "--host");
	}
	json_object_foreach(variables, name, value) {
		if (to.address && in_words(HOST_VARIABLES, name))
			json_string_set(value, to.address);
		if (to.port && in_words(PORT_VARIABLES, name))
			has_port |= json_string_set(value, to.port) == 0;
	}
	return has_port;
}

/*
 * Removes --zeroconf and its optional value. With that option, a Wyoming server would announce the
 * copy to Home Assistant.
 */
static void remove_announcement(json_t *words)
{
	for (size_t i = json_array_size(words); i-- > 0;) {
		if (streq(j_at(words, i), "--zeroconf") && in_globs("[!-]*", j_at(words, i + 1)))
			json_array_remove(words, i + 1);
		if (in_globs("--zeroconf,--zeroconf=*", j_at(words, i)))
			json_array_remove(words, i);
	}
}

bool listener_move(json_t *words, json_t *variables, int64_t port)
{
	remove_announcement(words);
	return move(words, variables, (struct place){ "127.0.0.1", text("%lld", (long long)port) });
}

static bool calls_the_host(const json_t *words, const json_t *variables)
{
	return pattern_occurs(LOCAL_URL, j_join(words, " ")) ||
	       pattern_occurs(LOCAL_URL, pool(must(json_dumps(variables, 0))));
}

bool listener_place_container(const struct copy_site *site, json_t *words, json_t *variables)
{
	bool on_host = streq(site->binding->container->network.value, "host");

	remove_announcement(words);
	/*
	 * Stay on the host's network only if a command-line option sets the port. An option
	 * overrides the image's default, whereas the engine might ignore an environment variable.
	 */
	if (on_host && calls_the_host(words, variables) &&
	    listener_move(pool_json(json_deep_copy(words)), NULL, site->free_port))
		return listener_move(words, variables, site->free_port);
	move(words, variables, (struct place){ on_host ? "0.0.0.0" : NULL });
	return false;
}

json_t *copy_variables(const struct container *container)
{
	json_t *variables = pool_json(json_object());

	FOREACH_ITEM(variable, container->variables)
		if (!variable->from_image && !in_globs(PROXY_VARIABLES, variable->name))
			j_set_str(variables, variable->name, variable->value);
	return variables;
}

static void add_port(json_t *ports, int64_t port)
{
	if (port > 0 && !j_find_int(ports, "", port))
		json_array_append_new(ports, json_integer(port));
}

json_t *copy_expected_ports(const struct binding *binding)
{
	const struct container *container = binding->container;
	json_t *ports = pool_json(json_array());

	add_port(ports, container_engine_port(container, binding->profile));
	FOREACH_ITEM(port, container->ports)
		if (!port->protocol)
			add_port(ports, port->container_port);
	J_FOREACH_STR(exposed, j_get(binding->surroundings.seen, "image.ports"))
		if (!endswith(exposed, "/udp"))
			add_port(ports, leading_number(exposed));
	return ports;
}
