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

	if (!parsed)
		parsed = json_object();
	/* The tests parse every file that is compiled in, so only memory can run out here. */
	if (!json_object_get(parsed, path) && embedded_text(path))
		json_object_set_new(
			parsed, path,
			must(json_loads(embedded_text(path), JSON_REJECT_DUPLICATES, NULL)));
	return json_object_get(parsed, path);
}
