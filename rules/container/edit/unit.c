/* Applies the changes of a fix to a Quadlet or a systemd service file. */
#include "lib/formats/unit.h"
#include "lib/edit/unit-edit.h"
#include "rules/container/edit/edit.h"
#include "rules/container/format.h"

struct unit_editor {
	struct patch patch;
	const struct changes *changes;
	const struct container *container;
	const struct host *host;
};

static const char *line_for(const struct unit_editor *e, const struct change *change)
{
	return e->container->format->line(*change, e->container, e->host);
}

static void add_line(struct unit_editor *e, const struct change *change)
{
	unit_add_entry(&e->patch, e->container->source.document,
		       e->container->format == &quadlet_format ? "Container" : "Service",
		       line_for(e, change));
}

/* True if the new value can replace the old one under the same key or option. */
static bool fits_in_place(const struct unit_editor *e, const struct change *change)
{
	const struct origin *old = change->replaced;

	if (!change->value)
		return false;
	if (old->option)
		return streq(old->option, setting_option(change->kind));
	return change->kind == SETTING_ARGUMENT ||
	       startswith(line_for(e, change), text("%s=", old->key));
}

/*
 * True if the changes remove every word of an entry. The entry must then be deleted, because an
 * empty value would reset its key.
 */
static bool loses_all_words(struct unit_editor *e, const struct origin *old,
			    struct located_words words)
{
	const char *content = patch_source(&e->patch, old->file);
	size_t removed = 0;

	FOREACH_ITEM(change, e->changes->list) {
		const struct origin *other = change->replaced;

		if (!other || !streq(other->file, old->file) || fits_in_place(e, change) ||
		    logical_line(content, other->line).end != logical_line(content, old->line).end)
			continue;

		const struct located_word *word =
			words_find(&e->patch, words, other->line, other->written, other->option);

		removed += other->option && option_word(word, other->written) != word ? 2 : 1;
	}
	return removed >= words.list.n;
}

static void change_word(struct unit_editor *e, const struct change *change, struct range value)
{
	const struct origin *old = change->replaced;
	const struct located_words words = words_locate(&e->patch, old->file, value);
	const struct located_word *word =
		words_find(&e->patch, words, old->line, old->written, old->option);

	if (fits_in_place(e, change)) {
		word_replace(&e->patch, word, old->written, change->value);
		return;
	}
	if (loses_all_words(e, old, words))
		unit_replace_entry(&e->patch, old->file, old->line, NULL);
	else
		words_remove(&e->patch, old->option ? option_word(word, old->written) : word, word);
	if (change->value)
		add_line(e, change);
}

static void change_entry(struct unit_editor *e, const struct change *change)
{
	const struct origin *old = change->replaced;
	const struct range value = unit_value_range(&e->patch, old->file, old->line);
	const char *written = text_in_range(patch_source(&e->patch, old->file), value);

	e->patch.failed |= !unit_owns_file(e->container->source.document, old->file);
	if (e->patch.failed)
		return;
	if (old->option || change->kind == SETTING_ARGUMENT || !streq(written, old->written))
		change_word(e, change, value);
	else if (fits_in_place(e, change))
		patch_replace(&e->patch, old->file, value, strchr(line_for(e, change), '=') + 1);
	else
		unit_replace_entry(&e->patch, old->file, old->line,
				   change->value ? line_for(e, change) : NULL);
}

static void append_arguments(struct unit_editor *e, const struct change *change)
{
	const struct container *container = e->container;
	const struct setting *first = LIST_FIRST(container->command);
	const struct origin *origin = first ? &first->origin : &container->entrypoint.origin;

	/* A new Exec= would replace the image's own arguments. */
	e->patch.failed |= (!first && container->format == &quadlet_format) ||
			   !unit_owns_file(container->source.document, origin->file);

	const struct located_words words = words_locate(
		&e->patch, origin->file, unit_value_range(&e->patch, origin->file, origin->line));

	if (words.list.n > 0)
		words_insert_after(&e->patch, words.list.items[words.list.n - 1], change->value);
}

struct file_edits edit_unit(const struct changes *changes, const struct container *container,
			    const struct host *host)
{
	struct unit_editor e = { .changes = changes, .container = container, .host = host };

	FOREACH_ITEM(given, changes->list) {
		const struct change *change = edit_env_file(&e.patch, given, container);

		if (change && change->replaced)
			change_entry(&e, change);
		else if (change && change->kind == SETTING_ARGUMENT)
			append_arguments(&e, change);
		else if (change)
			add_line(&e, change);
	}
	return (struct file_edits){ patch_edits(&e.patch) };
}
