#include "src/verify-unit.h"

#include "lib/census.h"
#include "lib/gate.h"
#include "lib/http.h"
#include "lib/number.h"
#include "probes/quadlet.h"
#include "rules/backend.h"
#include "rules/cdi.h"
#include "rules/profile.h"

#define ENGINE_LABEL "io.tts-preflight.engine="

static void set_default(json_t *request, const char *option, const char *value)
{
	if (value && !j_get(request, option))
		j_set_str(request, option, value);
}

static const char *engine_of(const json_t *unit, const json_t *gate)
{
	json_auto_t *labels = unit_words(unit, "Container", "Label", UNIT_ARGS);
	const char *name = argv_option(gate, "--engine");

	J_FOREACH(label, labels)
		name = either(startswith(j_str(label, "value"), ENGINE_LABEL), name);
	if (name && profile_is_built_in(name))
		return text("%s", name);
	if (name)
		notice("%s is no built-in engine, so it is asked as generic; give its profile by --engine",
		       name);
	return "generic";
}

json_t *unit_adopt(json_t *request)
{
	json_t *unit = quadlet_find(j_str(request, "user"), j_str(request, "unit"));
	json_auto_t *gate = gate_words(unit);
	const char *backend = argv_option(gate, "--backend");

	if (j_get(unit, "error"))
		die("%s: %s", j_show(unit, "file"), j_str(unit, "error"));
	j_set_str(request, "service",
		  text("%s.service", either(unit_value(unit, "Container", "ServiceName"),
					    j_str(request, "unit"))));
	if (!j_get(request, "engine"))
		j_set_str(request, "engine", engine_of(unit, gate));
	/* These two go together, so one that is given sets both of the unit's aside. */
	if (!j_get(request, "device") && !j_get(request, "backend")) {
		set_default(request, "backend", backend_by_name(backend) ? backend : NULL);
		set_default(request, "device", argv_option(gate, "--device"));
	}
	return unit;
}

/* A new array of a key's values, and of those that PodmanArgs= gives to the same options. */
static json_t *values_of(const json_t *unit, const char *key, enum unit_syntax syntax,
			 const char *options)
{
	json_auto_t *words = unit_words(unit, "Container", key, syntax);
	json_auto_t *arguments = unit_words(unit, "Container", "PodmanArgs", UNIT_ARGS);
	json_t *values = json_array();

	J_FOREACH(word, words)
		j_add_str(values, j_str(word, "value"));
	J_FOREACH(argument, arguments) {
		char *value = text("%s", j_show(argument, "value"));

		if (in_words(options, strsep(&value, "=")))
			j_add_str(values, either(value, j_str(json_array_get(arguments,
									     J_INDEX(argument) + 1),
							      "value")));
	}
	return values;
}

const char *unit_device(const json_t *unit, const json_t *census)
{
	json_auto_t *passed = values_of(unit, "AddDevice", UNIT_LIST, "--device");
	const json_t *sole = NULL;

	J_FOREACH_STR(value, passed) {
		const char *name = value + (*value == '-'); /* which makes it optional */
		const char *source =
			*name == '/' ? text("%.*s", (int)strcspn(name, ":"), name) : name;
		const json_t *device = device_passed_as(census, source);

		if (device && sole && device != sole)
			return NULL;
		sole = device ? device : sole;
	}
	return device_id(sole);
}

static int64_t take_port(char *mapping)
{
	char *colon = strrchr(mapping, ':');
	int64_t port = parse_number(colon ? colon + 1 : mapping, 10);

	*(colon ? colon : mapping) = '\0';
	return port;
}

const char *unit_url(const json_t *unit, int64_t port)
{
	json_auto_t *mappings = values_of(unit, "PublishPort", UNIT_WHOLE, "-p --publish");
	const char *url = NULL;
	size_t n = 0;

	/* [[ADDRESS:]HOST-PORT:]PORT[/PROTOCOL]. Without a host port, Podman draws one at random.
	 */
	J_FOREACH_STR(mapping, mappings) {
		char *protocol = text("%s", mapping), *address = strsep(&protocol, "/");
		int64_t inner = take_port(address), outer = take_port(address);
		const char *host = !*address || streq(address, "0.0.0.0") ? "127.0.0.1" :
				   streq(address, "[::]")		  ? "[::1]" :
									    address;
		const char *published = text("http://%s:%d", host, (int)min64(outer, INT32_MAX));

		if (!streq(either(protocol, "tcp"), "tcp") || http_url_fault(published))
			continue;
		if (inner == port || outer == port)
			return published;
		url = published;
		n++;
	}
	return n == 1 ? url : NULL;
}
