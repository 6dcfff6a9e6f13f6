#include "lib/edit/source.h"

/* All files read so far. They must survive pool_release(), so they are not pooled or freed. */
static struct {
	struct source_file **files;
	size_t n;
	json_t *by_name, *by_path; /* Both map to an index of `files`. */
} known;

static struct source_file *look_up(const json_t *index, const char *key)
{
	int64_t position = key ? j_int(json_object_get(index, key), "") : UNKNOWN;

	return position >= 0 ? known.files[position] : NULL;
}

static void add_file(const char *name, const char *path, const char *content)
{
	struct source_file *file = must(calloc(1, sizeof(*file)));

	file->name = must(strdup(name));
	file->path = path ? must(strdup(path)) : NULL;
	file->names = json_array();
	file->text = file->original = must(strdup(content));
	known.files = must(reallocarray(known.files, known.n + 1, sizeof(struct source_file *)));
	known.files[known.n] = file;
	json_object_set_new_nocheck(known.by_path, either(path, name),
				    json_integer((json_int_t)known.n++));
}

const struct source_file *source_remember(const char *name, const char *path, const char *content)
{
	const char *key = either(path, name);

	known.by_name = known.by_name ?: json_object();
	known.by_path = known.by_path ?: json_object();
	if (!look_up(known.by_path, key))
		add_file(name, path, content);
	json_object_set_nocheck(known.by_name, name, json_object_get(known.by_path, key));

	struct source_file *file = source_named(name);

	/* A command that waits for a service may read a file again after someone has changed it. */
	if (!file->line_origins && !streq(file->original, content)) {
		pool((char *)file->original);
		file->text = file->original = must(strdup(content));
	}
	j_add_once(file->names, name);
	return file;
}

struct source_file *source_named(const char *name)
{
	return look_up(known.by_name, name);
}

const char *source_text(const char *name)
{
	return source_named(name) ? source_named(name)->text : NULL;
}

struct source_files sources_edited(void)
{
	struct source_files edited = { 0 };

	for (size_t i = 0; i < known.n; i++)
		if (known.files[i]->line_origins && source_is_edited(known.files[i]))
			LIST_APPEND(edited.list, known.files[i]);
	return edited;
}

void sources_revert(void)
{
	for (size_t i = 0; i < known.n; i++) {
		known.files[i]->text = known.files[i]->original;
		known.files[i]->line_origins = NULL;
	}
}
