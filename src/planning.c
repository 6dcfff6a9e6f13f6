#include "src/planning.h"

#include <arpa/inet.h>

#include "lib/file.h"
#include "lib/formats/command-line.h"
#include "lib/pattern.h"
#include "lib/quote.h"
#include "lib/secret.h"
#include "probes/files/model.h"
#include "rules/container/port.h"
#include "rules/migration/kept.h"
#include "rules/plan/container.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"
#include "rules/plan/secrets.h"
#include "src/data.h"
#include "src/profile.h"
#include "src/services/runtime-checks.h"

#define UNIT_NAME_MAX 200

const struct option_row plan_options[] = {
	OPTION_HEADING("The deployment"),
	{ "from", OPTION_TEXT(from), "FILE|DIR",
	  "start from a saved deployment, Quadlet or Compose file" },
	{ "engine", OPTION_TEXT(engine), "NAME|FILE",
	  "the engine's profile (default: " DEFAULT_ENGINE "); see explain" },
	{ "backend", OPTION_CHOICE(backend), "vulkan|cuda|hip|xdna|hexagon|rknn|cpu",
	  "default: the engine's best for the device" },
	{ "model", OPTION_LIST(model), "FILE|DIR",
	  "a model file, or a directory that contains one" },
	{ "need", OPTION_SIZE(need), "SIZE",
	  "the engine's total memory requirement, such as 4GiB" },
	{ "reserve", OPTION_SIZE(reserve), "SIZE", "memory to leave free for other programs" },
	{ "bandwidth", OPTION_SIZE(bandwidth), "RATE",
	  "memory bandwidth, such as 45GB/s, if not measurable" },
	{ "runtime", OPTION_CHOICE(runtime), "podman|docker|none",
	  "default: the installed runtime, or Podman" },
	{ "no-container", OPTION_FLAG(no_container), NULL, "the same as --runtime none" },
	{ "access", OPTION_CHOICE(access), "auto|none|group|acl|world",
	  "how the service gets access to its device nodes" },
	{ "unit", OPTION_TEXT(unit), "NAME", "the unit's name (default: " DEFAULT_UNIT ")" },
	{},
};

const struct option_row container_options[] = {
	OPTION_HEADING("The container"),
	{ "image", OPTION_TEXT(image), "IMAGE", "the engine's image" },
	{ "base", OPTION_TEXT(base), "IMAGE", "base image (default: one that suits the GPU)" },
	{ "port", OPTION_COUNT(port), "PORT", "the port that the engine listens on" },
	{ "listen", OPTION_TEXT(listen), "ADDRESS",
	  "address to publish the port on (default: 127.0.0.1)" },
	{ "publish", OPTION_LIST(publish), "[ADDRESS:]PORT:PORT",
	  "a port to publish, in place of the engine's own" },
	{ "exec", OPTION_TEXT(exec), "WORDS", "a command line in place of the profile's" },
	{ "arg", OPTION_LIST(arg), "WORD", "append a word to the engine's command line" },
	{ "entrypoint", OPTION_TEXT(entrypoint), "PATH",
	  "the server's path, in the image or on the host" },
	{ "workdir", OPTION_TEXT(workdir), "DIR", "the working directory, with --runtime none" },
	{ "volume", OPTION_LIST(volume), "SOURCE:TARGET[:OPTIONS]", "add a mount" },
	{ "env", OPTION_LIST(env), "NAME=VALUE", "set an environment variable" },
	{ "env-file", OPTION_LIST(env_file), "FILE",
	  "read environment variables, and keep them private" },
	{ "network", OPTION_TEXT(network), "NAME", "the container's network" },
	{ "after", OPTION_LIST(after), "UNIT", "start after that unit" },
	{ "self-path", OPTION_TEXT(self_path), "PATH", "path of this program on the target host" },
	{},
};

const struct option_row voice_options[] = {
	{ "voice", OPTION_TEXT(default_voice), "NAME",
	  "default voice: one of the models, or one to download" },
	{},
};

const char *unit_name(const char *given)
{
	bool suffixed = endswith(given, ".service") || endswith(given, ".container");
	const char *name =
		suffixed ? text("%.*s", (int)(strrchr(given, '.') - given), given) : given;

	if (!made_of(name, "_-.") || strchr("-.", *name) || strlen(name) > UNIT_NAME_MAX)
		die("--unit: \"%s\" is not a name of at most %d letters, digits, _, - and .", given,
		    UNIT_NAME_MAX);
	return name;
}

/* Returns the rest of a volume after a leading ~ or %h, or NULL if it starts with neither. */
static const char *below_home(const char *volume)
{
	const char *rest = either(startswith(volume, "~"), startswith(volume, "%h"));

	return in_globs("[/:]*", rest) ? rest : NULL;
}

/*
 * Expands ~ and %h in volumes to the home directory of the service's account, which may differ from
 * the caller's.
 */
static void expand_home(json_t *volumes, const struct host *host)
{
	/* With a rootful daemon, ~ still means the home directory of the user who deploys. */
	const char *home =
		host->user ?
			j_str(host->service, "home") :
			either(host->runtime->daemon ? j_str(host->census, "service.home") : NULL,
			       "/root");

	J_FOREACH_STR(volume, volumes) {
		if (!below_home(volume))
			continue;
		if (!home || contains(home, ":"))
			die("--volume: the home directory of user %s is unknown; use an absolute path in \"%s\"",
			    host->user, volume);
		json_array_set_new(volumes, J_INDEX(volume),
				   j_string(text("%s%s", home, below_home(volume))));
	}
}

static const char *checked_volume(const char *given)
{
	char *rest = text("%s", given);
	const char *source = strsep(&rest, ":"), *target = strsep(&rest, ":");

	if (!*source || !startswith(either(target, source), "/") ||
	    (rest && (contains(rest, ":") || strchr("/", *rest))))
		die("--volume: \"%s\" is not SOURCE:/TARGET[:OPTIONS]; the paths must not contain a colon",
		    given);
	if (strchr("~%", *source) && !below_home(given))
		die("--volume: \"%s\" starts with neither ~/ nor %%h/; use an absolute path",
		    source);
	/*
	 * Make a relative path absolute, since Quadlet would resolve it from the unit's directory.
	 */
	if (*source == '/' || below_home(given) || (*source != '.' && !contains(source, "/")))
		return given;
	if (contains(absolute_path(source), ":"))
		die("--volume: the path \"%s\" contains a colon, which the runtime would treat as a separator",
		    absolute_path(source));
	return text("%s%s", absolute_path(source), given + strlen(source));
}

static const char *checked_variable(const char *given)
{
	const char *name = text("%.*s", (int)strcspn(given, "="), given);

	if (!contains(given, "=") || !made_of(name, "_."))
		die("--env: expected NAME=VALUE, with a name of letters, digits, _ and .; the argument is not shown, since it may be a secret");
	return given;
}

static const char *checked_port(const char *given)
{
	struct container container = { .runtime = runtime_named("podman") };

	container_add_port(&container, (struct setting){ given, given });
	if (container.ports.items[0]->fault)
		die("--publish %s: %s", given, container.ports.items[0]->fault);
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

/* Returns an IP address in canonical form, without the brackets used in URLs. Exits if invalid. */
static const char *checked_address(const char *given)
{
	const char *bare =
		in_globs("[[]*]", given) ? text("%.*s", (int)strlen(given) - 2, given + 1) : given;
	int family = contains(bare, ":") ? AF_INET6 : AF_INET;
	char usual[INET6_ADDRSTRLEN];
	struct in6_addr address;

	if (streq(given, "localhost"))
		return "127.0.0.1";
	if (inet_pton(family, bare, &address) != 1)
		die("--listen: \"%s\" is not an IP address such as 192.168.1.20, or 0.0.0.0 for all; the port goes in --port",
		    given);
	return text("%s", inet_ntop(family, &address, usual, sizeof(usual)));
}

/*
 * Validates the --arg words. Unlike those of --exec, they are saved and written verbatim, so they
 * must not contain a secret.
 */
static void check_arguments(const json_t *words)
{
	const struct command_line line = command_line_guess(words);

	FOREACH_ITEM(argument, line.arguments)
		if (secret_is_evident(argument->name, argument->value))
			die("--arg: one of the words looks like a secret; pass it with --env-file or --exec, which keep it private");
	J_FOREACH_STR(word, words)
		if (matches_pattern("--?[[:alnum:]_-]+ .*", word))
			die("--arg takes one word; give --arg %.*s, and its value in a second --arg",
			    (int)strcspn(word, " "), word);
}

static void tidy_container(struct request *request)
{
	json_auto_t *words = shell_split(either(request->exec, ""));

	if (!words)
		die("--exec: a quote is not closed");
	check_arguments(request->arg);
	if (request->self_path && !startswith(request->self_path, "/"))
		die("--self-path: \"%s\" is not an absolute path", request->self_path);
	if (request->listen && streq(request->network, "none"))
		die("--listen and --network none cannot be used together");
	if (request->listen)
		request->listen = checked_address(request->listen);
}

static void tidy_runtime(struct request *request)
{
	const char *bare = request->python	 ? "python" :
			   request->no_container ? "no-container" :
						   NULL;

	if (bare && !streq(either(request->runtime, "none"), "none"))
		die("--%s and --runtime %s cannot be used together", bare, request->runtime);
	if (bare)
		request->runtime = "none";
	if (streq(request->runtime, "none") &&
	    (request->image || request->network || request->container))
		die("--%s and --runtime none cannot be used together",
		    request->image   ? "image" :
		    request->network ? "network" :
				       "container");
	if (request->probe_image && streq(request->runtime, "none") && !request->entrypoint &&
	    !request->exec)
		die("without a container, --probe-image needs --entrypoint to name the engine's program; use --python to inspect a venv");
}

static void tidy_list(json_t *list, const char *(*check)(const char *given))
{
	J_FOREACH_STR(item, list)
		json_array_set_new(list, J_INDEX(item), j_string(check(item)));
}

void deployment_validate(struct request *request, const struct probe_options *options)
{
	if (request->unit)
		request->unit = unit_name(request->unit);
	tidy_container(request);
	tidy_runtime(request);
	if (streq(request->backend, "cpu") && request->device)
		die("--backend cpu and --device cannot be used together");
	tidy_list(request->volume, checked_volume);
	tidy_list(request->publish, checked_port);
	tidy_list(request->env, checked_variable);
	request_find_secrets(request);
	kept_prune(request);
	tidy_list(request->after, checked_dependency);
	/* A saved census records the service's account itself. */
	if (!request->census) {
		request->user = options->user;
		request->rootful = !options->user;
	}
}

static bool takes_folders(const json_t *profile)
{
	J_FOREACH(role, j_get(profile, "models"))
		if (!j_get(role, "format") || j_is(role, "format", "folder"))
			return true;
	return false;
}

/*
 * Appends to `paths` the model files in a directory that suit the engine. Returns true if it found
 * any.
 */
static bool add_from_folder(json_t *paths, const char *folder, const json_t *profile)
{
	json_auto_t *listed = models_list(folder), *models = models_observe(listed);
	size_t before = json_array_size(paths);

	J_FOREACH(role, j_get(profile, "models")) {
		json_auto_t *suitable = json_array();

		J_FOREACH(model, models)
			if (model_suits_role(model, role) && !j_has(paths, j_str(model, "path")))
				j_add_str(suitable, j_str(model, "path"));
		if (json_array_size(suitable) > 1 && !j_true(role, "repeats"))
			die("--model: %s has several files that could be the %s; name one of %s",
			    folder, j_str(role, "role"), j_join(suitable, ", "));
		json_array_extend(paths, suitable);
	}
	return json_array_size(paths) > before;
}

json_t *deployment_models(const struct request *request, const json_t *profile)
{
	json_auto_t *paths = json_array();

	J_FOREACH_STR(path, request->model)
		if (takes_folders(profile) || !add_from_folder(paths, path, profile))
			j_add_str(paths, path);
	return models_observe(paths);
}

struct plan deployment_plan_on(const struct request *request, json_t *census, json_t *profile,
			       json_t *models)
{
	json_auto_t *matches = request->device ? census_select(census, request->device) : NULL;

	if (json_array_size(matches) > 1)
		die("--device %s matches several devices: %s", request->device,
		    device_labels(matches));
	return plan_make(request, census, profile, models);
}

static void check_voice(const struct request *request, const json_t *profile)
{
	const json_t *role = j_find(j_get(profile, "models"), "role", VOICE_ROLE);

	if (!request->default_voice)
		return;
	if (!j_get(role, "default"))
		die("--voice: %s has no default voice that can be set by name; its clients choose one with each request",
		    j_str(profile, "name"));
	if (request->exec)
		die("--voice has no effect with a custom command line; set the voice in --exec");
	if (contains(request->default_voice, "/") || *request->default_voice == '-' ||
	    !is_printable(request->default_voice) ||
	    streq(request->default_voice, VOICE_PLACEHOLDER))
		die("--voice takes a name, such as en_GB-cori-high; use --model for a file");
	if (!request->model && j_get(role, "download_names") &&
	    !in_globs(j_str(role, "download_names"), request->default_voice))
		notice("warning: --voice %s is not a full name such as %s, so %s cannot download it",
		       request->default_voice, j_str(role, "default"), j_str(profile, "name"));
}

static void check_added_arguments(const struct request *request, const json_t *profile)
{
	if (json_array_size(request->arg) == 0 || request->exec)
		return;
	/* Any argument after the image name replaces the image's whole default command. */
	if (!request->entrypoint && !j_get(profile, "args") && !j_get(profile, "entrypoint"))
		die("--arg: the profile of %s has no command line to add to; give the full command line with --exec",
		    j_str(profile, "name"));
	/*
	 * Reject an --arg that overrides the port, the device or a model, because the rest of the
	 * deployment depends on those values.
	 */
	J_FOREACH(group, j_get(profile, "args"))
		J_FOREACH_STR(word, contains(j_join(group, " "), "{{") ? request->arg : NULL)
			if (streq(word, j_at(group, 0)) ||
			    startswith(word, text("%s=", j_at(group, 0))))
				die("--arg: %s is already set from options such as --port, --device, --model and --voice; use those",
				    j_at(group, 0));
}

json_t *deployment_profile(struct request *request)
{
	request->engine = request->engine ?: j_str(profile_of_image(request->image), "name");
	/* An invalid data file must not make the ExecStartPre= check block the engine. */
	if (request->gate && request->engine && !profile_built_in(request->engine) &&
	    data_skipped_engine(request->engine))
		request->engine = "generic";
	if (request->python || streq(request->print, "cdi"))
		request->engine = either(request->engine, "generic");

	json_t *profile = profile_load(either(request->engine, DEFAULT_ENGINE));

	check_voice(request, profile);
	check_added_arguments(request, profile);
	return profile;
}

/*
 * Finds out which command-line options the installed build of the engine supports. Returns true if
 * that could be determined.
 */
static bool observe_program_options(struct request *request, const struct plan *plan)
{
	const json_t *words = profile_program_words(plan->profile);

	if (json_array_size(words) == 0 || !plan->backend || request->exec || request->gate ||
	    streq(request->print, "cdi"))
		return false;
	request->program_options =
		ask_program_options(plan_container(plan, NULL), &plan->host, request, words);
	return request->program_options;
}

struct plan deployment_plan(struct request *request, const struct probe_options *options)
{
	deployment_validate(request, options);

	struct probe_options own = *options;

	if (streq(request->runtime, "none"))
		own.system_unit = text("%s.service", either(request->unit, DEFAULT_UNIT));

	json_auto_t *profile = deployment_profile(request);
	json_auto_t *census = host_census(request, &own);
	json_auto_t *models = deployment_models(request, profile);
	struct host host = host_for(request, census);

	expand_home(request->volume, &host);
	if (request->listen && !in_globs("127.*,::1", request->listen))
		notice("warning: %s has no authentication, so anyone who can reach this host at %s can use it",
		       j_str(profile, "name"), request->listen);

	struct plan plan = deployment_plan_on(request, census, profile, models);

	if (!observe_program_options(request, &plan))
		return plan;
	plan_done(&plan);
	return deployment_plan_on(request, census, profile, models);
}
