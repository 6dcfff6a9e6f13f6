/* The input is compose.yaml, .env and other.yaml, with a form feed between them. */
#include "lib/formats/compose/project.h"
#include "lib/formats/yaml.h"
#include "rules/container/format.h"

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

static void read_service(json_t *project, const char *name)
{
	const struct host host = { .runtime = runtime_named("docker") };
	json_auto_t *parsed =
		json_pack("{ss ss sO}", "format", "compose", "service", name, "project", project);
	const struct container *container = format_read(parsed, &host);

	assert(container->origin.file && container->origin.line >= 1);
	FOREACH_ITEM(mapping, container->devices)
		assert(mapping->written && mapping->origin.text && mapping->origin.line >= 1);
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
		read_service(project, name);
}
