#include "probes/live/registry.h"

#include "lib/formats/image-reference.h"
#include "lib/pattern.h"
#include "lib/pool.h"
#include "lib/secret.h"
#include "lib/write.h"
#include "probes/account-files.h"
#include "probes/runtime-client.h"

#define PROBLEM_MAX 300

/* Patterns for the tools' errors, in lower case: the tag does not exist, or a login is needed. */
#define ABSENT "*manifest unknown*,error: *[:@]*: not found"
#define DENIED "*unauthorized*,*denied*,*forbidden*,*authentication required*,*invalid username*"
/* Patterns for the Docker client's error when the buildx plugin is missing. */
#define NO_PLUGIN "*unknown flag: --raw*,*not a docker command*,*unknown command: docker buildx*"

static const struct tool {
	const char *program, *title;
	/* Arguments, before the image name, that print the manifest and the configuration. */
	const char *manifest, *configuration;
	const char *transport;
} tools[] = {
	{ "skopeo", "skopeo", "inspect|--raw", "inspect|--config|--raw", "docker://" },
	{ "docker", "docker buildx", "buildx|imagetools|inspect|--raw",
	  "buildx|imagetools|inspect|--format|{{json .Image}}", "" },
};

struct lookup {
	struct inspection how;
	const char *image, *architecture;
	json_t *result;
	const struct tool *tool;
	struct client client;
	const json_t *manifest;
	struct child *manifest_child, *configuration_child;
};

static LIST(struct lookup) lookups;

json_t *registry_queue(const struct inspection *how, const char *image, const char *architecture)
{
	/* Drop the tag if there is a digest. A runtime ignores the tag, but skopeo rejects it. */
	if (contains(image, "@"))
		image = text("%s%s", image_repository(image), strchr(image, '@'));
	FOREACH_ITEM(lookup, lookups)
		if (streq(lookup->image, image) && streq(lookup->architecture, architecture) &&
		    streq(lookup->how.runtime, how->runtime) &&
		    streq(either(lookup->how.user, "root"), either(how->user, "root")))
			return lookup->result;

	struct lookup *lookup =
		POOL_NEW(struct lookup, *how, image, architecture, pool_json(json_object()));

	LIST_APPEND(lookups, lookup);
	return lookup->result;
}

static void give_up(const struct lookup *lookup, const char *cause, const char *problem)
{
	json_object_clear(lookup->result);
	j_set_str(lookup->result, "cause", cause);
	j_set_str(lookup->result, "problem",
		  text("%.*s", PROBLEM_MAX, printable(secret_hide_quoted(problem))));
}

static void give_up_without_tool(const struct lookup *lookup)
{
	give_up(lookup, "no-tool", "neither skopeo nor Docker's plugin buildx is installed");
}

static struct child *start(const struct lookup *lookup, const char *question, const char *image)
{
	json_auto_t *words = j_split(question, "|");

	j_add_str(words, text("%s%s", lookup->tool->transport, image));
	return client_start(&lookup->client, words,
			    (struct child_spec){ .timeout = lookup->how.timeout });
}

/* Returns the pooled JSON object that a tool printed, or NULL after noting why there is none. */
static const json_t *finish(const struct lookup *lookup, struct child *child)
{
	const char *problem = child_wait(child);
	json_t *answer = problem ? NULL : pool_json(json_loads(child->out.data, 0, NULL));

	if (json_is_object(answer))
		return answer;

	const char *errors = child->end == CHILD_EXITED ? strip(text("%s", child->err.data)) : "";
	/* Skip past the image's name, which could itself contain a word such as "denied". */
	const char *name = image_repository(lookup->image), *rest = errors;

	for (const char *at; (at = strstr(rest, name));)
		rest = at + strlen(name);
	if (in_globs(NO_PLUGIN, lower_case(errors)))
		give_up_without_tool(lookup);
	else if (in_globs(ABSENT, lower_case(errors)) && !j_true(lookup->result, "exists"))
		j_set_bool(lookup->result, "exists", false);
	else if (in_globs(DENIED, lower_case(rest)) && !contains(rest, "permission denied"))
		give_up(lookup, "denied",
			"the registry requires a login, or has no repository of that name");
	else if (!problem)
		give_up(lookup, "failed", text("%s printed no JSON", lookup->tool->title));
	else
		give_up(lookup, "failed",
			text("%s: %s", lookup->tool->title,
			     either(pattern_capture("level=fatal msg=\"(.*)\"", errors), problem)));
	return NULL;
}

/*
 * Starts fetching the manifest. skopeo runs as the account that will pull the image, so that it has
 * the same registry logins.
 */
static void start_first_round(struct lookup *lookup, const char *scratch)
{
	const struct client runtime =
		client_for(lookup->how.runtime, pool_json(account_describe(lookup->how.user)));

	FOREACH_ROW(tool, tools)
		if (!lookup->tool && find_in_path(tool->program))
			lookup->tool = tool;
	if (!lookup->tool) {
		give_up_without_tool(lookup);
		return;
	}
	lookup->client =
		(struct client){ lookup->tool->program, find_in_path(lookup->tool->program),
				 .env = pool_json(json_object()) };
	if (streq(lookup->tool->program, "skopeo")) {
		lookup->client.account = runtime.account;
		json_object_update(lookup->client.env, runtime.account ? runtime.env : NULL);
	} else if (scratch) {
		/*
		 * Keep buildx from creating files in ~/.docker, and from starting the daemon
		 * through socket activation. This query needs no daemon.
		 */
		j_set_str(lookup->client.env, "BUILDX_CONFIG", scratch);
		j_set_str(lookup->client.env, "DOCKER_HOST", text("unix://%s/no-daemon", scratch));
		j_set_null(lookup->client.env, "DOCKER_CONTEXT");
		j_set_null(lookup->client.env, "BUILDX_BUILDER");
	} else {
		give_up(lookup, "failed", "no temporary directory could be made for buildx");
		return;
	}
	lookup->manifest_child = start(lookup, lookup->tool->manifest, lookup->image);
}

/* Records the architectures in an image index, and returns the wanted one's digest, or NULL. */
static const char *choose_platform(const struct lookup *lookup, const json_t *index)
{
	json_t *architectures = j_array(lookup->result, "architectures");
	const char *digest = NULL;

	J_FOREACH(entry, j_get(index, "manifests")) {
		/* An entry without a platform matches any. Attestations have the OS "unknown". */
		const char *architecture =
			either(j_str(entry, "platform.architecture"), lookup->architecture);

		if (j_get(entry, "platform") && !j_is(entry, "platform.os", "linux"))
			continue;
		j_add_once(architectures, architecture);
		if (!digest && streq(architecture, lookup->architecture))
			digest = j_show(entry, "digest");
	}
	return digest;
}

static void start_second_round(struct lookup *lookup)
{
	const json_t *answer =
		lookup->manifest_child ? finish(lookup, lookup->manifest_child) : NULL;
	const char *image = lookup->image;

	lookup->manifest_child = NULL;
	if (!answer)
		return;
	j_set_bool(lookup->result, "exists", true);
	if (j_get(answer, "manifests")) {
		const char *digest = choose_platform(lookup, answer);

		if (!digest)
			return;
		image = text("%s@%s", image_repository(image), digest);
		lookup->manifest_child = start(lookup, lookup->tool->manifest, image);
	} else {
		lookup->manifest = answer;
	}
	lookup->configuration_child = start(lookup, lookup->tool->configuration, image);
}

static void read_image(const struct lookup *lookup, const json_t *manifest,
		       const json_t *configuration)
{
	const char *architecture = j_str(configuration, "architecture"),
		   *user = j_str(configuration, "config.User");
	json_t *architectures = j_array(lookup->result, "architectures");
	int64_t bytes = UNKNOWN;

	if (!architecture) {
		give_up(lookup, "failed",
			"the registry's entry of that name is not a container image");
		return;
	}
	if (!j_is(configuration, "os", "linux"))
		return;
	j_add_once(architectures, architecture);
	/*
	 * Compare architectures only for an image without an index. Given an index, a runtime
	 * trusts it over the image's configuration.
	 */
	if (lookup->manifest && !streq(architecture, lookup->architecture))
		return;
	J_FOREACH(layer, j_get(manifest, "layers"))
		bytes = add_known(bytes, j_int(layer, "size"));
	j_set_int(lookup->result, "download_bytes", bytes);

	json_t *image = j_object(lookup->result, "image");

	j_set_bool(image, "exists", true);
	j_set_str(image, "user", user && *user ? user : NULL);
	j_set(image, "variables", j_get(configuration, "config.Env"));
}

static void finish_second_round(struct lookup *lookup)
{
	if (!lookup->configuration_child)
		return;
	child_wait(lookup->configuration_child);

	const json_t *manifest =
		lookup->manifest_child ? finish(lookup, lookup->manifest_child) : lookup->manifest;
	const json_t *configuration = manifest ? finish(lookup, lookup->configuration_child) : NULL;

	if (configuration)
		read_image(lookup, manifest, configuration);
}

void registry_ask(void)
{
	if (lookups.n == 0)
		return;
	hold_signals();

	const char *scratch = scratch_create();

	FOREACH_ITEM(lookup, lookups)
		start_first_round(lookup, scratch);
	FOREACH_ITEM(lookup, lookups)
		start_second_round(lookup);
	FOREACH_ITEM(lookup, lookups)
		finish_second_round(lookup);
	if (scratch)
		scratch_remove(scratch);
	release_signals();
	lookups = (__typeof__(lookups)){ 0 };
}
