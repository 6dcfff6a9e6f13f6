#include "src/deployment.h"

#include "lib/file.h"
#include "probes/files/model.h"
#include "rules/plan/profile.h"

#define UNIT_NAME_MAX 200

const struct option_row plan_options[] = {
	{ "engine", OPTION_TEXT, "NAME|FILE",
	  "the engine's profile (default: " DEFAULT_ENGINE "); see explain" },
	{ "backend", OPTION_CHOICE, "vulkan|cuda|hip|xdna|hexagon|rknn|cpu",
	  "default: the engine's best for the device" },
	{ "model", OPTION_LIST, "FILE", "a model to size and mount" },
	{ "need", OPTION_SIZE, "SIZE", "the engine's memory outright, such as 4GiB" },
	{ "reserve", OPTION_SIZE, "SIZE", "headroom to leave for a neighbor" },
	{ "no-container", OPTION_FLAG, NULL, "the engine is a bare binary" },
	{ "access", OPTION_CHOICE, "auto|none|group|acl|world", "how the service gets its nodes" },
	{ "unit", OPTION_TEXT, "NAME", "the unit's name (default: " DEFAULT_UNIT ")" },
	{},
};

const struct option_row container_options[] = {
	{ "image", OPTION_TEXT, "IMAGE", "the engine's image" },
	{ "base", OPTION_TEXT, "IMAGE", "what it is built on (default: ubuntu:24.04)" },
	{ "port", OPTION_COUNT, "PORT", "where the engine answers, on loopback" },
	{ "exec", OPTION_TEXT, "WORDS", "a command line in place of the profile's" },
	{ "entrypoint", OPTION_TEXT, "PATH", "the server's path in the image" },
	{ "volume", OPTION_LIST, "SOURCE:TARGET[:OPTIONS]", "one more mount" },
	{ "env", OPTION_LIST, "NAME=VALUE", "one more variable" },
	{ "network", OPTION_TEXT, "NAME", "the container's network" },
	{ "after", OPTION_LIST, "UNIT", "start after that unit" },
	{ "self-path", OPTION_TEXT, "PATH", "where this program is installed on the target" },
	{},
};

static const char *unit_name(const char *given)
{
	bool suffixed = endswith(given, ".service") || endswith(given, ".container");
	const char *name =
		suffixed ? text("%.*s", (int)(strrchr(given, '.') - given), given) : given;

	if (!made_of(name, "_-.") || strchr("-.", *name) || strlen(name) > UNIT_NAME_MAX)
		die("--unit: \"%s\" is not a name of at most %d letters, digits, _, - and .", given,
		    UNIT_NAME_MAX);
	return name;
}

static const char *checked_volume(const char *given)
{
	char *rest = text("%s", given);
	const char *source = strsep(&rest, ":"), *target = strsep(&rest, ":");

	if (!*source || !startswith(either(target, source), "/") ||
	    (rest && (contains(rest, ":") || strchr("/", *rest))))
		die("--volume: \"%s\" is not SOURCE:/TARGET[:OPTIONS]; neither path can hold a colon",
		    given);
	/* Quadlet would take a relative path from the unit's own folder. */
	if (*source == '/' || (*source != '.' && !contains(source, "/")))
		return given;
	if (contains(absolute_path(source), ":"))
		die("--volume: Podman would cut \"%s\" at its colon", absolute_path(source));
	return text("%s%s", absolute_path(source), given + strlen(source));
}

static const char *checked_variable(const char *given)
{
	const char *name = text("%.*s", (int)strcspn(given, "="), given);

	if (!contains(given, "=") || !made_of(name, "_."))
		die("--env: \"%s\" is not NAME=VALUE", given);
	return given;
}

static const char *checked_dependency(const char *given)
{
	if (!made_of(given, "_-.:@"))
		die("--after: \"%s\" is not the name of a unit", given);
	if (endswith(given, ".container"))
		return text("%s.service", unit_name(given));
	return contains(given, ".") ? given : text("%s.service", given);
}

json_t *deployment_request(const json_t *args, const struct probe_options *options)
{
	static const struct {
		const char *option;
		const char *(*check)(const char *given);
	} lists[] = { { "volume", checked_volume },
		      { "env", checked_variable },
		      { "after", checked_dependency } };
	json_t *request = json_deep_copy(args);

	if (j_get(args, "unit"))
		j_set_str(request, "unit", unit_name(j_str(args, "unit")));
	if (j_get(args, "self-path") && !startswith(j_str(args, "self-path"), "/"))
		die("--self-path: \"%s\" is not an absolute path", j_str(args, "self-path"));
	FOREACH_ROW(list, lists)
		J_FOREACH_STR(item, j_get(args, list->option))
			json_array_set_new(j_get(request, list->option), J_INDEX(item),
					   j_string(list->check(item)));
	/* A saved census says for itself whose service it describes. */
	if (!j_get(args, "census")) {
		j_set_str(request, "user", options->user);
		j_set_bool(request, "rootful", !options->user);
	}
	return request;
}

struct plan deployment_plan(const json_t *args, const struct probe_options *options)
{
	json_auto_t *request = deployment_request(args, options);
	json_auto_t *profile = profile_load(either(j_str(args, "engine"), DEFAULT_ENGINE));
	json_auto_t *census = host_census(args, options);
	json_auto_t *models = models_observe(j_get(args, "model"));

	return plan_make(request, census, profile, models);
}
