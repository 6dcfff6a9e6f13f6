#include "rules/container/command/command.h"

#include "lib/quote.h"
#include "rules/container/run-options.h"
#include "rules/plan/plan.h"

/* The options of either runtime that take no value. Every other one takes the next word. */
#define FLAGS                                                                                    \
	"detach disable-content-trust env-host help http-proxy init interactive no-healthcheck " \
	"no-hostname no-hosts oom-kill-disable passwd privileged publish-all quiet read-only "   \
	"read-only-tmpfs replace rm rmi rootfs sig-proxy tls-verify tty unsetenv-all use-api-socket"
#define SHORT_FLAGS "ditPq"

/* Without the flags that are joined to its front, "-dp" is "-p" and "-it" is "-". */
static const char *last_option(const char *word)
{
	return startswith(word, "--") ? word :
					text("-%s", word + 1 + strspn(word + 1, SHORT_FLAGS));
}

static bool takes_next_word(const char *option)
{
	if (startswith(option, "--"))
		return option[2] && !contains(option, "=") && !in_words(FLAGS, option + 2);
	return strlen(option) == 2;
}

static void apply_option(struct container *container, const char *option,
			 const struct setting *word, const struct setting *next)
{
	const char *value,
		*name = run_option_parse(option, next ? setting_text(next) : NULL, &value);
	const struct setting *holder = next ?: word;
	const char *shown = value;

	if (!name)
		return;
	if (next)
		shown = next->written;
	run_option_apply(
		container, name,
		(struct setting){ shown,
				  holder->value ? value : NULL,
				  { word->origin.file, word->origin.line, name,
				    *shown ? text("--%s %s", name, shown) : text("--%s", name) } });
}

void command_apply(struct container *container, struct words words)
{
	struct setting **at = words.list.items;

	for (; at && *at && startswith(setting_text(*at), "-"); at++) {
		const char *option = last_option(setting_text(*at));
		const struct setting *word = *at;

		apply_option(container, option, word,
			     takes_next_word(option) && at[1] ? *++at : NULL);
	}
	if (!at || !*at) {
		container_add_fault(container, container->origin, "the line names no image",
				    "put the image after the options");
		return;
	}
	container->image = **at;
	if (!container->image.value && container->image.written[0] == '$')
		container->incomplete = &container->image.origin;
	while (*++at) {
		/* These are nobody's option but the runtime's. */
		if (in_globs("--gpus,--gpus=*,--group-add,--runtime=nvidia", (*at)->written) &&
		    container->command.n == 0)
			container_add_fault(
				container, (*at)->origin,
				text("%s follows the image, so it goes to the engine and not to %s",
				     (*at)->written, container->runtime->title),
				"move it before the image");
		LIST_APPEND(container->command, *at);
	}
}

static struct container *command_container(const json_t *parsed, const struct host *host)
{
	const char *file = j_str(parsed, "file");
	struct container *container =
		POOL_NEW(struct container, .format = &command_format, .runtime = host->runtime,
			 .parsed = parsed, .origin = { file, UNKNOWN },
			 .directory = j_str(parsed, "directory"),
			 .through_api = host->runtime->daemon || j_true(parsed, "through_api"));
	struct words words = { 0 };

	J_FOREACH(word, j_get(parsed, "words")) {
		const char *value = j_str(word, "value");

		LIST_APPEND(words.list,
			    POOL_NEW(struct setting, value, j_true(word, "open") ? NULL : value,
				     { file, j_int(word, "line"), NULL, value }));
	}
	command_apply(container, words);
	if (j_true(parsed, "hides_devices"))
		container->incomplete =
			POOL_NEW(struct origin, file, UNKNOWN, NULL,
				 "the list of devices, which rootless Podman does not keep,");
	if (j_get(parsed, "state.error") && !j_true(parsed, "state.running"))
		container_add_fault(container, container->origin,
				    text("its last start failed: %s", j_str(parsed, "state.error")),
				    "mend that, and start it again");
	container->name = either(container->instance.value, DEFAULT_UNIT);
	return container;
}

static const char *command_line(struct change change, const struct container *container,
				const struct host *host)
{
	static const char *const options[] = {
		[SETTING_DEVICE] = "--device",	     [SETTING_GPU] = "--gpus",
		[SETTING_GROUP] = "--group-add",     [SETTING_NETWORK] = "--network",
		[SETTING_OCI_RUNTIME] = "--runtime", [SETTING_PORT] = "--publish",
		[SETTING_USER] = "--user",	     [SETTING_USERNS] = "--userns",
	};
	bool by_id = change.kind == SETTING_GPU && !streq(change.value, "all");
	json_auto_t *values = j_split(change.value, "\n"), *parts = json_array();

	if (change.kind == SETTING_IMAGE)
		return shell_quote(change.value);
	J_FOREACH_STR(value, values)
		j_add_str(parts, text("%s %s%s", options[change.kind], by_id ? "device=" : "",
				      shell_quote(value)));
	return j_join(parts, " ");
}

const struct format command_format = {
	.name = "command",
	.noun = "container",
	.read = command_container,
	.line = command_line,
	.place = "among the options of run",
};
