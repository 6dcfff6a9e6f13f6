#include "lib/embedded.h"

const char *embedded_text(const char *path)
{
	for (const struct embedded *file = embedded_files; file->path; file++)
		if (streq(file->path, path))
			return file->content;
	return NULL;
}

json_t *embedded_json(const char *path)
{
	static json_t *parsed;
	json_error_t error;

	if (!parsed)
		parsed = json_object();
	if (!json_object_get(parsed, path) && embedded_text(path)) {
		json_t *root = json_loads(embedded_text(path), JSON_REJECT_DUPLICATES, &error);

		if (!root)
			die("%s:%d: %s", path, error.line, error.text);
		json_object_set_new(parsed, path, root);
	}
	return json_object_get(parsed, path);
}
