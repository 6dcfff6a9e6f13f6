#include "lib/embedded.h"

static json_t *parsed, *layers;

const char *embedded_text(const char *path)
{
	for (const struct embedded *file = embedded_files; file->path; file++)
		if (streq(file->path, path))
			return file->content;
	return NULL;
}

json_t *embedded_json(const char *path)
{
	parsed = parsed ?: json_object();
	/* The tests parse every file that is compiled in, so only memory can run out here. */
	if (!json_object_get(parsed, path) && embedded_text(path))
		json_object_set_new(
			parsed, path,
			must(json_loads(embedded_text(path), JSON_REJECT_DUPLICATES, NULL)));
	return json_object_get(parsed, path);
}

void embedded_add_layer(const char *path, const char *file, json_t *content, json_t *merged)
{
	parsed = parsed ?: json_object();
	layers = layers ?: json_object();
	json_object_set(parsed, path, merged);
	json_array_insert_new(j_array(layers, path), 0,
			      json_pack("{so sO}", "file", j_string(file), "content", content));
}

const json_t *embedded_layers(void)
{
	return layers;
}
