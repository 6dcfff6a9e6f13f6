/* The input is compose.yaml, .env and other.yaml, with a form feed between them. */
#include "lib/formats/compose/project.h"
#include "lib/formats/yaml.h"

#include "tests/fuzz/fuzz.h"

static const char *const names[] = { "/p/compose.yaml", "/p/.env", "/p/other.yaml" };
static const char *contents[ARRAY_SIZE(names)];

static const char *read_source(const char *path, const char **ret_cause)
{
	FOREACH_ROW(name, names)
		if (streq(*name, path))
			return contents[name - names];
	return NULL;
}

static void fuzz(char *input, size_t size)
{
	const char *error, *name;
	json_t *service;

	FOREACH_ROW(content, contents)
		*content = strsep(&input, "\f");

	json_auto_t *project = compose_load(&(struct compose_source){ read_source, NULL, "/p" },
					    ".", NULL, &error);

	assert(!project != !error);
	json_object_foreach(yaml_members(j_get(project, "document"), "services"), name, service)
		assert(j_str(service, "file") && j_int(service, "line") >= 1);
}
