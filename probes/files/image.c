#include "probes/files/image.h"

#include <inttypes.h>
#include <time.h>

#include "lib/census/census.h"
#include "lib/child.h"
#include "lib/file.h"
#include "probes/census/vulkan.h"

#define HELPER_INSIDE "/dev/" VULKAN_HELPER /* a tmpfs, so it can shadow nothing of the image's */
#define MANIFESTS "/{etc,etc/xdg,usr/local/share,usr/share}/vulkan/icd.d/*.json"
#define MESSAGES_MAX 8

struct look {
	const json_t *question;
	json_t *seen;
	const char *podman, *helper, *container;
	const json_t *account; /* to become; NULL to stay who we are */
	json_t *env;
	double timeout;
};

static bool give_up(struct look *look, const char *cause, const char *problem)
{
	j_set_str(look->seen, "cause", cause);
	j_set_str(look->seen, "problem", problem);
	return false;
}

/* Each account has images of its own, and only its containers have its access. */
static bool choose_account(struct look *look)
{
	const json_t *account = j_get(look->question, "account");
	const char *user = either(j_str(account, "user"), "root");
	int64_t uid = account ? j_int(account, "uid") : 0;
	const char *runtime = text("/run/user/%" PRId64, uid);

	if (uid == geteuid())
		return true;
	if (geteuid() != 0)
		return give_up(
			look, "other-account",
			text("only %s%s can start its containers", user, uid ? " or root" : ""));
	/* Podman would choose another directory, and remember it in the account's database. */
	if (!path_exists(runtime))
		return give_up(look, "no-session", text("%s has no %s", user, runtime));
	look->account = account;
	j_set_str(look->env, "HOME", j_str(account, "home"));
	j_set_str(look->env, "USER", user);
	j_set_str(look->env, "PATH", getenv("PATH"));
	j_set_str(look->env, "XDG_RUNTIME_DIR", runtime);
	return true;
}

static bool find_programs(struct look *look)
{
	look->podman = find_in_path("podman");
	look->helper = vulkan_helper_path();
	if (!look->podman)
		return give_up(look, "no-podman", "Podman is not installed");
	if (!look->helper)
		return give_up(look, "no-helper",
			       VULKAN_HELPER " is neither beside this program nor in its libexec");
	return true;
}

static json_t *podman_command(const struct look *look, const char *words)
{
	json_t *argv = j_split(words, " ");

	json_array_insert_new(argv, 0, j_string(look->podman));
	return argv;
}

/* Killed while it makes or removes a container, Podman loses track of the runtime's process. */
static struct child *call(const struct look *look, const json_t *argv)
{
	bool delicate = in_words("create init rm", j_at(argv, 1));
	struct child *child = child_start(&(struct child_spec){
		.label = text("podman %s", j_at(argv, 1)),
		.timeout =
			delicate && look->timeout < IMAGE_TIMEOUT ? IMAGE_TIMEOUT : look->timeout,
		.spared = delicate,
		.argv = argv,
		.env = look->env,
		.account = look->account });

	child_wait(child);
	return child;
}

static struct child *call_on_container(const struct look *look, const char *words)
{
	json_auto_t *argv = podman_command(look, text("%s %s", words, look->container));

	return call(look, argv);
}

/* A new object: the image's configuration. */
static json_t *inspect(struct look *look)
{
	json_auto_t *argv = podman_command(look, "image inspect --");

	j_add_str(argv, j_str(look->question, "image"));

	struct child *child = call(look, argv);
	const char *problem = child_wait(child);
	json_auto_t *images = problem ? NULL : json_loads(child->out.data, 0, NULL);
	const json_t *image = json_array_get(images, 0);

	if (!made_of(j_str(image, "Id"), "")) {
		give_up(look, contains(child->err.data, "image not known") ? "no-image" : "failed",
			text("podman image inspect %s", either(problem, "gave no id")));
		return NULL;
	}
	j_set(look->seen, "id", j_get(image, "Id"));
	json_array_extend(j_array(look->seen, "env"), j_get(image, "Config.Env"));
	json_array_extend(j_array(look->seen, "env"), j_get(look->question, "env"));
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

/* Read-only, and without the options that relabel or chown the source. */
static void add_volumes(struct look *look, json_t *argv)
{
	J_FOREACH_STR(volume, j_get(look->question, "volumes")) {
		json_auto_t *fields = j_split(volume, ":");
		const char *source = j_at(fields, 0), *target = j_at(fields, 1);

		if (target && source[0] == '/' && path_exists(source))
			add_pair(argv, "--volume", text("%s:%s:ro", source, target));
		else if (target)
			j_add_str(j_array(look->seen, "unmounted"), target);
	}
	add_pair(argv, "--volume", text("%s:" HELPER_INSIDE ":ro", look->helper));
}

static void add_questions(json_t *argv, const json_t *question, const json_t *config)
{
	const char *program =
		either(either(j_str(question, "entrypoint"), j_at(j_get(config, "Entrypoint"), 0)),
		       either(j_str(question, "command"), j_at(j_get(config, "Cmd"), 0)));

	add_pair(argv, "program", either(program, ""));
	add_pairs(argv, "node", j_get(question, "nodes"));
	J_FOREACH(library, j_get(question, "libraries")) {
		add_pair(argv, "preload", j_str(library, "after"));
		add_pair(argv, "library", j_str(library, "name"));
	}
	add_pair(argv, "vulkan", j_true(question, "vulkan") ? MANIFESTS : NULL);
}

static json_t *create_command(struct look *look, const json_t *config)
{
	json_t *argv =
		podman_command(look, "create --rm --pull=never --network=none --no-healthcheck "
				     "--image-volume=ignore --log-driver=none --sdnotify=ignore "
				     "--entrypoint=" HELPER_INSIDE);

	add_pair(argv, "--name", look->container);
	/* Should this program be killed outright, Podman's monitor still ends the container. */
	add_pair(argv, "--timeout", text("%.0f", look->timeout + 2));
	add_pairs(argv, "--device", j_get(look->question, "devices"));
	add_pairs(argv, "--group-add", j_get(look->question, "groups"));
	add_pair(argv, "--user", j_str(look->question, "user"));
	add_pairs(argv, "--env", j_get(look->question, "env"));
	add_volumes(look, argv);
	j_add_str(argv, j_str(look->seen, "id"));
	add_questions(argv, look->question, config);
	return argv;
}

static void read_answers(json_t *seen, struct child *child)
{
	static const char *const groups[] = { "engine", "nodes", "libraries", "vulkan" };
	char *errors = text("%s", child->err.data);

	FOREACH_LINE(line, child->out.data) {
		json_auto_t *answer = json_loads(line, 0, NULL);

		FOREACH_ROW(group, groups)
			if (j_get(answer, *group))
				json_object_update(j_object(seen, *group), j_get(answer, *group));
	}
	FOREACH_LINE(line, errors)
		if (contains(line, "ERROR") && j_count(seen, "messages") < MESSAGES_MAX)
			j_add_once(j_array(seen, "messages"),
				   text("%.300s",
					strip(strchr(line, ':') ? strchr(line, ':') + 1 : line)));
}

static const char *cause_of(const struct look *look, const struct child *child)
{
	if (child->end == CHILD_TIMEOUT)
		return "timeout";
	/* The runtime, or the image's dynamic linker, names the file that it cannot run. */
	if (!j_get(look->seen, "engine") && contains(child->err.data, HELPER_INSIDE))
		return "helper-refused";
	return "failed";
}

static void run(struct look *look, const json_t *config)
{
	static const char *const steps[] = { "init", "start --attach --sig-proxy=false" };
	json_auto_t *argv = create_command(look, config);

	hold_signals();

	struct child *last = call(look, argv);
	FOREACH_ROW(step, steps)
		if (!child_wait(last) && !signal_pending())
			last = call_on_container(look, *step);

	const char *stuck = child_wait(call_on_container(look, "rm --force --ignore --time=0"));
	if (stuck)
		notice("the container %s may be left: podman rm %s", look->container, stuck);
	release_signals();

	const char *problem = child_wait(last);
	read_answers(look->seen, last);
	if (problem || !j_get(look->seen, "engine"))
		give_up(look, cause_of(look, last),
			text("%s %s", last->spec.label, either(problem, "gave no answer")));
}

json_t *image_observe(const json_t *census, const json_t *question, double timeout)
{
	static const char *const lists[] = { "vulkan.planned.devices",
					     "vulkan.unfiltered.devices" };
	json_auto_t *env = json_object();
	struct look look = {
		.question = question,
		.seen = json_object(),
		.container = text("tts-preflight-probe-%d-%lld", getpid(), (long long)time(NULL)),
		.env = env,
		.timeout = timeout,
	};
	json_auto_t *config = find_programs(&look) && choose_account(&look) ? inspect(&look) : NULL;

	if (config)
		run(&look, config);
	FOREACH_ROW(list, lists)
		J_FOREACH(entry, j_get(look.seen, *list))
			j_set_str(entry, "id", device_id(vulkan_entry_device(census, entry)));
	return look.seen;
}
