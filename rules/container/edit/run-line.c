/* Applies the changes of a fix to a "docker run" or "podman run" command line. */
#include "rules/container/edit/edit.h"
#include "rules/container/format.h"
#include "rules/container/run-options.h"

struct run_editor {
	struct patch patch;
	const struct container *container;
	const struct host *host;
	struct located_words words;
	size_t image; /* The position of the image among the words. */
};

const struct located_word *option_word(const struct located_word *word, const char *value)
{
	return word && streq(word->value, value) ? word->previous : word;
}

static bool follows_option_with_value(const struct located_word *word)
{
	const char *before = word->previous ? word->previous->value : "";

	return *before == '-' && !contains(before, "=") && !run_option_is_switch(before) &&
	       !in_globs("-[dit][dit],-[dit][dit][dit]", before);
}

static bool find_image(struct run_editor *e)
{
	for (e->image = 0; e->image < e->words.list.n; e->image++) {
		const struct located_word *word = e->words.list.items[e->image];

		if (streq(word->value, e->container->image.written) &&
		    !follows_option_with_value(word))
			return e->image + e->container->command.n < e->words.list.n;
	}
	return false;
}

static void change_argument(struct run_editor *e, const struct change *change)
{
	struct located_word **arguments = e->words.list.items + e->image + 1;
	size_t n = e->container->command.n;

	if (!change->replaced) {
		words_insert_after(&e->patch, arguments[(ssize_t)n - 1], change->value);
		return;
	}
	for (size_t i = 0; i < n; i++)
		if (change->replaced == &e->container->command.items[i]->origin) {
			word_replace(&e->patch, arguments[i], change->replaced->written,
				     change->value);
			return;
		}
	e->patch.failed = true;
}

static void change_option(struct run_editor *e, const struct change *change)
{
	const struct origin *old = change->replaced;
	const char *words =
		change->value ? command_format.line(*change, e->container, e->host) : NULL;

	if (!old) {
		words_insert_before(&e->patch, e->words.list.items[e->image], words);
		return;
	}

	const struct located_word *value =
		words_find(&e->patch, e->words, old->line, old->written, true);
	const struct located_word *option = option_word(value, old->written);

	if (!value)
		return;
	if (!change->value)
		words_remove(&e->patch, option, value);
	else if (streq(old->option, setting_option(change->kind)) && change->kind != SETTING_GPU)
		word_replace(&e->patch, value, old->written, change->value);
	else
		patch_replace(&e->patch, value->file,
			      (struct range){ option->range.start, value->range.end }, words);
}

struct file_edits edit_run_line(const struct changes *changes, const struct container *container,
				const struct host *host)
{
	const struct origin *image = &container->image.origin;
	struct run_editor e = { .container = container, .host = host };

	e.words = words_locate(&e.patch, image->file,
			       logical_line(patch_source(&e.patch, image->file), image->line));
	if (!find_image(&e))
		return (struct file_edits){ 0 };
	FOREACH_ITEM(given, changes->list) {
		const struct change *change = edit_env_file(&e.patch, given, container);

		if (change && change->kind == SETTING_IMAGE)
			word_replace(&e.patch, e.words.list.items[e.image],
				     container->image.written, change->value);
		else if (change && change->kind == SETTING_ARGUMENT)
			change_argument(&e, change);
		else if (change)
			change_option(&e, change);
	}
	return (struct file_edits){ patch_edits(&e.patch) };
}
