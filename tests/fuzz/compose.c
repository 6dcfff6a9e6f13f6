/* The input is compose.yaml, .env and other.yaml, with a form feed between them. */
#include "lib/formats/compose/project.h"
#include "lib/formats/yaml.h"
#include "rules/container/format.h"

#include "lib/edit/lines.h"
#include "lib/edit/source.h"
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

/* Edits the service. The old text in each edit must match the file exactly. */
static void edit_service(const struct container *container, const struct host *host)
{
	struct changes changes = one_change(SETTING_GPU, "all", NULL);
	struct source_file *file = source_named("compose.yaml");

	FOREACH_ITEM(mapping, container->devices)
		changes_add(&changes, SETTING_DEVICE, "/dev/kfd", &mapping->origin);
	changes_add(&changes, SETTING_VARIABLE, "A=1", origin_of_variable(container, "A"));
	changes_add(&changes, SETTING_IMAGE, "a:2", origin_of_setting(&container->image));

	const json_t *edits = container->format->edit(&changes, container, host).own;

	J_FOREACH(edit, edits)
		assert(!j_is(edit, "file", file->name) ||
		       startswith(file->text + line_offset(file->text, j_int(edit, "line")),
				  j_str(edit, "old")));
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
	edit_service(container, &host);
}

static void fuzz(char *input, size_t size)
{
	const char *error, *name;
	json_t *service;

	FOREACH_ROW(content, contents)
		*content = strsep(&input, "\f");
	FOREACH_ROW(path, names)
		source_remember(path_name(*path), *path, either(contents[path - names], ""));

	json_auto_t *project = compose_load(&(struct compose_source){ read_source, NULL, "/p" },
					    ".", NULL, &error);

	assert(!project != !error);
	json_object_foreach(yaml_members(j_get(project, "document"), "services"), name, service)
		read_service(project, name);
}
