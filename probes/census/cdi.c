/* Reads Container Device Interface (CDI) specs. JSON is valid YAML, so one parser reads both. */
#include <errno.h>
#include <yaml.h>

#include "lib/census/cdi.h"
#include "probes/account-files.h"
#include "probes/census/podman.h"
#include "probes/files/manager-environment.h"
#include "probes/probe.h"

#define SPEC_MAX (8 * MIB)

#define REFRESH_ENABLED "systemd/system/multi-user.target.wants/nvidia-cdi-refresh.service"

static yaml_node_t *member(yaml_document_t *doc, const yaml_node_t *map, const char *key)
{
	if (!map || map->type != YAML_MAPPING_NODE)
		return NULL;
	for (yaml_node_pair_t *p = map->data.mapping.pairs.start; p < map->data.mapping.pairs.top;
	     p++) {
		const yaml_node_t *name = yaml_document_get_node(doc, p->key);

		if (name->type == YAML_SCALAR_NODE && streq((char *)name->data.scalar.value, key))
			return yaml_document_get_node(doc, p->value);
	}
	return NULL;
}

static const char *scalar(yaml_document_t *doc, const yaml_node_t *map, const char *key)
{
	const yaml_node_t *node = member(doc, map, key);

	return node && node->type == YAML_SCALAR_NODE ? (char *)node->data.scalar.value : NULL;
}

static yaml_node_t *item(yaml_document_t *doc, const yaml_node_t *list, long index)
{
	if (!list || list->type != YAML_SEQUENCE_NODE ||
	    index >= list->data.sequence.items.top - list->data.sequence.items.start)
		return NULL;
	return yaml_document_get_node(doc, list->data.sequence.items.start[index]);
}

/* Records the device nodes listed in containerEdits, and the host paths there that do not exist. */
static void read_edits(json_t *spec, json_t *owner, yaml_document_t *doc, const yaml_node_t *parent)
{
	static const char *const lists[] = { "deviceNodes", "mounts", "hooks" };
	const yaml_node_t *edits = member(doc, parent, "containerEdits"), *entry;

	j_array(owner, "nodes");
	j_array(owner, "missing");
	if (member(doc, edits, "additionalGids"))
		j_set_bool(spec, "additional_gids", true);
	FOREACH_ROW(list, lists)
		for (long i = 0; (entry = item(doc, member(doc, edits, *list), i)); i++) {
			const char *path =
				either(scalar(doc, entry, "hostPath"), scalar(doc, entry, "path"));
			struct stat st;

			if (streq(*list, "deviceNodes"))
				j_add_str(j_array(owner, "nodes"), path);
			if (startswith(path, "/") && stat(path, &st) < 0 && errno == ENOENT)
				j_add_str(j_array(owner, "missing"), path);
		}
}

static bool has_hook(yaml_document_t *doc, const yaml_node_t *root, const char *name)
{
	const yaml_node_t *hooks = member(doc, member(doc, root, "containerEdits"), "hooks"), *hook,
			  *word;

	for (long i = 0; (hook = item(doc, hooks, i)); i++)
		for (long n = 0; (word = item(doc, member(doc, hook, "args"), n)); n++)
			if (word->type == YAML_SCALAR_NODE &&
			    streq((char *)word->data.scalar.value, name))
				return true;
	return false;
}

static void read_document(json_t *spec, yaml_document_t *doc)
{
	const yaml_node_t *root = yaml_document_get_root_node(doc), *entry;

	j_set_str(spec, "version", scalar(doc, root, "cdiVersion"));
	j_set_str(spec, "kind", scalar(doc, root, "kind"));
	if (!j_get(spec, "version") || !j_get(spec, "kind"))
		j_set_str(spec, "error", "no cdiVersion or kind");
	read_edits(spec, spec, doc, root);
	j_set_bool(spec, "compat_hook", has_hook(doc, root, CDI_COMPAT_HOOK));
	for (long i = 0; (entry = item(doc, member(doc, root, "devices"), i)); i++) {
		json_t *device = j_add_object(j_array(spec, "devices"));

		j_set_str(device, "name", scalar(doc, entry, "name"));
		read_edits(spec, device, doc, entry);
	}
}

static void read_spec(json_t *spec, const char *path)
{
	_cleanup_free_ char *content = account_read_file(path, SPEC_MAX);
	yaml_parser_t parser;
	yaml_document_t doc;

	j_set_str(spec, "error", content ? NULL : account_read_error(errno, SPEC_MAX));
	j_set_str(spec, "path", path);
	if (!content || !yaml_parser_initialize(&parser))
		return;
	yaml_parser_set_input_string(&parser, (unsigned char *)content, strlen(content));
	if (yaml_parser_load(&parser, &doc)) {
		read_document(spec, &doc);
		yaml_document_delete(&doc);
	} else {
		j_set_str(spec, "error",
			  text("line %zu: %s", parser.problem_mark.line + 1, parser.problem));
	}
	yaml_parser_delete(&parser);
}

json_t *cdi_read_specs(const json_t *runtime, const char *user)
{
	AS_ACCOUNT(user);
	json_auto_t *usual = j_split(CDI_DIRECTORIES, " ");
	json_t *specs = json_array();

	J_FOREACH_STR(directory, j_get(runtime, "cdi_directories") ?: usual) {
		json_auto_t *paths = account_list(directory, "*.yaml,*.json");

		J_FOREACH_STR(path, paths)
			read_spec(j_add_object(specs), path);
	}
	return specs;
}

/*
 * Returns the path of the CDI spec that nvidia-cdi-refresh.service (NVIDIA Container Toolkit 1.18
 * and later) rewrites at every boot, or NULL if that unit is not enabled.
 */
static const char *refreshed_spec(void)
{
	json_auto_t *environment = json_object();

	if (!path_exists("/etc/" REFRESH_ENABLED) && !path_exists("/usr/lib/" REFRESH_ENABLED))
		return NULL;
	if (streq(real_path("/etc/systemd/system/nvidia-cdi-refresh.service"), "/dev/null"))
		return NULL;
	environment_read_file(environment, CDI_REFRESH_SETTINGS);
	return text("%s", either(j_str(environment, "NVIDIA_CTK_CDI_OUTPUT_FILE_PATH"),
				 "/var/run/cdi/nvidia.yaml"));
}

/*
 * The specs are read in the finish step because their directories depend on Podman's version, which
 * is known only once the Podman probe has finished.
 */
static void cdi_finish(json_t *census, const struct probe_options *options)
{
	json_object_set_new(census, "cdi", cdi_read_specs(j_get(census, "podman"), options->user));
	j_set_str(census, "cdi_refresh", refreshed_spec());
}

const struct probe cdi_probe = { "cdi", NULL, cdi_finish };
