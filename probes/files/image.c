#include "probes/files/image.h"

#include <inttypes.h>
#include <time.h>

#include "lib/census/census.h"
#include "lib/child.h"
#include "lib/file.h"
#include "lib/pool.h"
#include "probes/census/vulkan.h"
#include "probes/files/manager-environment.h"
#include "probes/files/python.h"
#include "probes/measure/compute.h"
#include "probes/runtime-client.h"

/* Mount point of the helper. /dev is a tmpfs, so a mount there hides no file of the image. */
#define HELPER_INSIDE "/dev/" VULKAN_HELPER
#define MANIFESTS "/{etc,etc/xdg,usr/local/share,usr/share}/vulkan/icd.d/*.json"
#define MESSAGES_MAX 8
/*
 * Environment variables to unset: they affect the probe's results, and a service would not inherit
 * them from the caller.
 */
#define CALLERS_VARIABLES "GGML_*,VK_*,*_VISIBLE_DEVICES=*,HSA_*,LD_LIBRARY_PATH=*"

/* Each runtime's arguments to create, start and remove a container that leaves nothing behind. */
static const struct steps {
	const char *runtime, *create, *start[2], *remove, *absent;
	/* The runtime has --timeout, which stops the container even if this program is killed. */
	bool has_timeout;
} runtimes[] = {
	{ "podman",
	  "--image-volume=ignore --sdnotify=ignore",
	  { "init", "start --attach --sig-proxy=false" },
	  "rm --force --ignore --time=0",
	  "image not known",
	  .has_timeout = true },
	{ "docker", "", { "start --attach" }, "rm --force --volumes", "No such image" },
};

struct image_probe {
	const json_t *census, *query;
	json_t *result;
	const struct steps *steps; /* NULL for an engine that runs without a container. */
	struct client client;
	const char *helper, *container;
	double timeout;
};

static bool set_problem(struct image_probe *probe, const char *cause, const char *problem)
{
	j_set_str(probe->result, "cause", cause);
	j_set_str(probe->result, "problem", problem);
	return false;
}

static bool find_programs(struct image_probe *probe)
{
	if (probe->steps)
		probe->client = client_for(probe->steps->runtime, j_get(probe->query, "account"));
	probe->helper = vulkan_helper_path();
	if (probe->client.problem)
		return set_problem(probe, probe->client.cause, probe->client.problem);
	if (!probe->helper)
		return set_problem(
			probe, "no-helper",
			VULKAN_HELPER
			" was not found next to this program or in ../libexec/tts-preflight");
	return true;
}

/*
 * Runs the runtime's client and waits for it. Signals do not interrupt create, init and rm, because
 * Podman loses track of the OCI runtime's process if it is killed during those steps.
 */
static struct child *run_client(const struct image_probe *probe, const json_t *argv)
{
	bool uninterruptible = in_words("create init rm", j_at(argv, 0));
	struct child *child = client_start(
		&probe->client, argv,
		(struct child_spec){ .timeout = uninterruptible && probe->timeout < IMAGE_TIMEOUT ?
							IMAGE_TIMEOUT :
							probe->timeout,
				     .uninterruptible = uninterruptible });

	child_wait(child);
	return child;
}

static struct child *run_on_container(const struct image_probe *probe, const char *words)
{
	json_auto_t *argv = j_split(text("%s %s", words, probe->container), " ");

	return run_client(probe, argv);
}

/* Inspects the image, and returns its "Config" as a new object, or NULL on failure. */
static json_t *inspect(struct image_probe *probe)
{
	json_auto_t *argv = j_split("image inspect --", " ");

	j_add_str(argv, j_str(probe->query, "image"));

	struct child *child = run_client(probe, argv);
	const char *problem = child_wait(child);
	json_auto_t *images = problem ? NULL : json_loads(child->out.data, 0, NULL);
	const json_t *image = json_array_get(images, 0);

	const char *id = either(startswith(j_str(image, "Id"), "sha256:"), j_str(image, "Id"));
	if (!made_of(id, "")) {
		set_problem(probe,
			    contains(child->err.data, probe->steps->absent) ? "no-image" : "failed",
			    text("%s image inspect %s", probe->steps->runtime,
				 either(problem, "gave no id")));
		return NULL;
	}
	j_set_str(probe->result, "id", id);
	json_array_extend(j_array(probe->result, "env"), j_get(image, "Config.Env"));
	json_array_extend(j_array(probe->result, "env"), j_get(probe->query, "env"));
	return j_get(image, "Config") ? json_incref(j_get(image, "Config")) : json_object();
}

static void add_pair(json_t *argv, const char *word, const char *value)
{
	if (value) {
		j_add_str(argv, word);
		j_add_str(argv, value);
	}
}

static void add_pairs(json_t *argv, const char *word, const json_t *values)
{
	J_FOREACH_STR(value, values)
		add_pair(argv, word, value);
}

/* Volumes are mounted read-only, and without the options that relabel or chown the source. */
static void add_volumes(struct image_probe *probe, json_t *argv)
{
	J_FOREACH_STR(volume, j_get(probe->query, "volumes")) {
		json_auto_t *fields = j_split(volume, ":");
		const char *source = j_at(fields, 0), *target = j_at(fields, 1);

		if (target && source[0] == '/' && path_exists(source))
			add_pair(argv, "--volume", text("%s:%s:ro", source, target));
		else if (target)
			j_add_str(j_array(probe->result, "unmounted"), target);
	}
	add_pair(argv, "--volume", text("%s:" HELPER_INSIDE ":ro", probe->helper));
}

/*
 * Adds the test-backend-ops requests. The timeout is split evenly between the operations, with one
 * more share for the rest of the probe.
 */
static void add_operations(json_t *argv, const struct image_probe *probe)
{
	json_t *operations = j_get(probe->query, "operations"), *pattern;
	int64_t seconds = (int64_t)probe->timeout / (int64_t)(json_object_size(operations) + 1);
	const char *name;

	json_object_foreach(operations, name, pattern) {
		add_pair(argv, "operation", j_str(probe->query, "ggml_device"));
		add_pair(argv, name, j_str(pattern, ""));
		j_add_str(argv, text("%" PRId64, max64(seconds, 1)));
	}
}

static void add_helper_arguments(json_t *argv, const struct image_probe *probe,
				 const json_t *config)
{
	const json_t *query = probe->query;
	const json_t *device = j_get(query, "compute") ?
				       census_named(probe->census, j_str(query, "compute")) :
				       NULL;
	const char *program =
		either(either(j_str(query, "entrypoint"), j_at(j_get(config, "Entrypoint"), 0)),
		       either(j_str(query, "command"), j_at(j_get(config, "Cmd"), 0)));

	add_pair(argv, "program", either(program, ""));
	add_pairs(argv, "node", j_get(query, "nodes"));
	add_pairs(argv, "option", j_get(query, "options"));
	J_FOREACH(library, j_get(query, "libraries")) {
		add_pair(argv, "preload", j_str(library, "after"));
		add_pair(argv, "library", j_str(library, "name"));
	}
	add_pair(argv, "vulkan", j_true(query, "vulkan") ? MANIFESTS : NULL);
	if (device)
		json_array_extend(argv, compute_words(probe->census, device));
	/*
	 * On the host, restrict ggml to the planned device. A container sees only that device
	 * anyway.
	 */
	add_pair(argv, "only", device && !probe->steps ? vulkan_names(device) : NULL);
	add_operations(argv, probe);
	if (j_get(query, "python")) {
		j_add_str(argv, "python");
		json_array_extend(argv, pool_json(python_words(j_get(query, "python"))));
	}
}

static json_t *create_command(struct image_probe *probe, const json_t *config)
{
	const char *deadline = text("%.0f", probe->timeout + 2);
	json_t *argv = j_split(
		text("create --rm --pull=never --network=none --no-healthcheck --log-driver=none %s --entrypoint=" HELPER_INSIDE,
		     probe->steps->create),
		" ");

	add_pair(argv, "--name", probe->container);
	add_pair(argv, "--timeout", probe->steps->has_timeout ? deadline : NULL);
	add_pairs(argv, "--gpus", j_get(probe->query, "gpus"));
	add_pair(argv, "--runtime", j_str(probe->query, "oci_runtime"));
	add_pair(argv, "--userns", j_str(probe->query, "userns"));
	add_pairs(argv, "--device", j_get(probe->query, "devices"));
	add_pairs(argv, "--group-add", j_get(probe->query, "groups"));
	add_pair(argv, "--user", j_str(probe->query, "user"));
	add_pairs(argv, "--env", j_get(probe->query, "env"));
	add_volumes(probe, argv);
	j_add_str(argv, j_str(probe->result, "id"));
	add_pair(argv, "deadline", probe->steps->has_timeout ? NULL : deadline);
	add_helper_arguments(argv, probe, config);
	return argv;
}

static void read_answers(json_t *result, struct child *child)
{
	char *errors = text("%s", child->err.data);

	answers_merge(result, child->out.data);
	compute_result(result);
	FOREACH_LINE(line, errors)
		if (contains(line, "ERROR") && j_count(result, "messages") < MESSAGES_MAX)
			j_add_once(j_array(result, "messages"),
				   text("%.300s",
					strip(strchr(line, ':') ? strchr(line, ':') + 1 : line)));
}

static const char *cause_of(const struct image_probe *probe, const struct child *child)
{
	if (child->end == CHILD_TIMEOUT)
		return "timeout";
	/*
	 * If the helper cannot be run, the error of the runtime or dynamic linker names its path.
	 */
	if (!j_get(probe->result, "engine") && contains(child->err.data, HELPER_INSIDE))
		return "helper-refused";
	return "failed";
}

static void run(struct image_probe *probe, const json_t *config)
{
	json_auto_t *argv = create_command(probe, config);

	hold_signals();

	struct child *last = run_client(probe, argv);
	FOREACH_ROW(step, probe->steps->start)
		if (*step && !child_wait(last) && !signal_pending())
			last = run_on_container(probe, *step);

	struct child *removal = run_on_container(probe, probe->steps->remove);
	/* "docker rm" fails harmlessly while Docker is already removing the container. */
	if (child_wait(removal) &&
	    !in_globs("*No such container*,*already in progress*", removal->err.data))
		notice("the container %s may not have been removed: %s %s", probe->container,
		       removal->spec.label, child_wait(removal));
	release_signals();

	const char *problem = child_wait(last);
	read_answers(probe->result, last);
	if (problem || !j_get(probe->result, "engine"))
		set_problem(probe, cause_of(probe, last),
			    text("%s %s", last->spec.label, either(problem, "gave no answer")));
}

static void run_on_host(struct image_probe *probe)
{
	const json_t *account = geteuid() == 0 ? j_get(probe->query, "account") : NULL;
	json_auto_t *argv = json_pack("[o]", j_string(probe->helper));
	/* Disable the drivers' caches, which would leave files behind. */
	json_auto_t *env = json_pack("{ss ss ss}", "MESA_SHADER_CACHE_DISABLE", "true",
				     "__GL_SHADER_DISK_CACHE", "0", "CUDA_CACHE_DISABLE", "1");

	add_helper_arguments(argv, probe, NULL);
	j_set(probe->result, "env", j_get(probe->query, "env"));
	for (char **variable = environ; *variable; variable++)
		if (in_globs(CALLERS_VARIABLES, *variable))
			j_set_null(env, text("%.*s", (int)strcspn(*variable, "="), *variable));
	J_FOREACH_STR(assignment, j_get(probe->query, "env"))
		environment_assign(env, assignment);

	struct child *child =
		child_start(&(struct child_spec){ "the probe", probe->timeout, .directory = "/",
						  .argv = argv, .env = env, .account = account });
	const char *problem = child_wait(child);

	read_answers(probe->result, child);
	if (problem)
		set_problem(probe, child->end == CHILD_TIMEOUT ? "timeout" : "failed",
			    text("the probe %s", problem));
}

json_t *image_observe(const json_t *census, const json_t *query, double timeout)
{
	static const char *const lists[] = { "vulkan.planned.devices",
					     "vulkan.unfiltered.devices" };
	struct image_probe probe = {
		.census = census,
		.query = query,
		.result = json_object(),
		.container = text("tts-preflight-probe-%d-%lld", getpid(), (long long)time(NULL)),
		.steps = j_is(query, "runtime", "none") ?
				 NULL :
				 &runtimes[j_is(query, "runtime", "docker")],
		.timeout = timeout,
	};
	bool ready = find_programs(&probe);
	json_auto_t *config = ready && probe.steps ? inspect(&probe) : NULL;

	if (config)
		run(&probe, config);
	else if (ready && !probe.steps)
		run_on_host(&probe);
	FOREACH_ROW(list, lists)
		J_FOREACH(entry, j_get(probe.result, *list))
			j_set_str(entry, "id", device_id(vulkan_entry_device(census, entry)));
	return probe.result;
}
