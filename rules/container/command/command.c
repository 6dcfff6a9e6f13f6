#include "rules/container/command/command.h"

#include "lib/quote.h"
#include "rules/container/edit/edit.h"
#include "rules/container/run-options.h"
#include "rules/plan/plan.h"

static void apply_option(struct container *container, const struct argument *option,
			 struct words words)
{
	const struct setting *word = words.list.items[option->first],
			     *holder = words.list.items[option->last];
	const char *shown = holder == word ? option->value : holder->written;

	run_option_apply_typed(
		container, option,
		(struct setting){ shown,
				  holder->value ? option->value : NULL,
				  { word->origin.file, word->origin.line, argument_key(option),
				    *shown ? text("%s %s", option->name, shown) : option->name,
				    .written = shown, .option = argument_key(option) } });
}

void command_apply(struct container *container, struct words words)
{
	json_auto_t *texts = json_array();

	FOREACH_ITEM(word, words.list)
		j_add_str(texts, setting_text(word));

	const struct command_line options = run_options_parse(texts);
	struct setting **at = words.list.items;

	for (size_t i = 0; at && i < options.arguments.n; i++)
		apply_option(container, options.arguments.items[i], words);
	at = at ? at + options.end : NULL;
	if (!at || !*at) {
		container_add_fault(container, container->origin, "the run command names no image",
				    "put the image after the options");
		return;
	}
	container->image = **at;
	if (!container->image.value && container->image.written[0] == '$')
		container->incomplete = &container->image.origin;
	while (*++at) {
		/* Only the runtime has these options, so they are misplaced after the image. */
		if (in_globs("--gpus,--gpus=*,--group-add,--runtime=nvidia", (*at)->written) &&
		    container->command.n == 0)
			container_add_fault(
				container, (*at)->origin,
				text("%s follows the image, so it goes to the engine and not to %s",
				     (*at)->written, container->runtime->title),
				"move it before the image")
				->of_device = true;
		LIST_APPEND(container->command, *at);
	}
}

static struct container *command_container(const json_t *parsed, const struct host *host)
{
	const char *file = j_str(parsed, "file");
	struct container *container =
		POOL_NEW(struct container, .format = &command_format, .runtime = host->runtime,
			 .origin = { file, UNKNOWN }, .directory = j_str(parsed, "directory"),
			 .through_api = host->runtime->daemon || j_true(parsed, "through_api"));
	struct words words = { 0 };

	J_FOREACH(word, j_get(parsed, "words")) {
		const char *value = j_str(word, "value");

		LIST_APPEND(words.list,
			    POOL_NEW(struct setting, value, j_true(word, "open") ? NULL : value,
				     { file, j_int(word, "line"), NULL, value, .written = value }));
	}
	command_apply(container, words);
	if (j_true(parsed, "hides_devices"))
		container->incomplete =
			POOL_NEW(struct origin, file, UNKNOWN, NULL,
				 "the device list (which rootless Podman does not record)");
	if (j_get(parsed, "state.error") && !j_true(parsed, "state.running"))
		container_add_fault(
			container, container->origin,
			text("the container's last start failed: %s", j_str(parsed, "state.error")),
			"fix that error, and start the container again");
	container->name = either(container->instance.value, DEFAULT_UNIT);
	return container;
}

static const char *command_change(struct change change, const struct container *container,
				  const struct host *host)
{
	bool by_id = change.kind == SETTING_GPU && !streq(change.value, "all");
	json_auto_t *values = j_split(change.value, "\n"), *parts = json_array();

	if (!setting_option(change.kind))
		return shell_quote(change.value);
	J_FOREACH_STR(value, values)
		j_add_str(parts, text("--%s %s%s", setting_option(change.kind),
				      by_id ? "device=" : "", shell_quote(value)));
	return j_join(parts, " ");
}

const struct format command_format = {
	.name = "command",
	.noun = "container",
	.read = command_container,
	.line = command_change,
	.joins_values = true,
	.edit = edit_run_line,
	.place = "among the options of the run command",
};
