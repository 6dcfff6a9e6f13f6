#include "rules/container/source.h"

#include "lib/pool.h"

struct source source_describe(const json_t *document)
{
	return (struct source){
		.document = document,
		.file = j_str(document, "file"),
		.project = j_get(document, "project"),
		.compose_service = j_str(document, "service"),
		.starter = j_get(document, "starter"),
		.build = j_get(document, "build"),
		.disabled = j_false(document, "enabled"),
		.state = j_get(document, "state"),
		.named = j_true(document, "named"),
		.has_installer = j_true(document, "installer"),
	};
}

json_t *source_files(const struct source *source)
{
	json_t *files = pool_json(json_array());

	j_add_once(files, source->state ? NULL : source->file);
	J_FOREACH_STR(file, j_get(source->document, "dropins"))
		j_add_once(files, file);
	J_FOREACH_STR(file, j_get(source->project, "sources"))
		j_add_once(files, file);
	return files;
}
