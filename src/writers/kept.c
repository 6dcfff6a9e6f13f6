#include "src/writers/kept.h"

#include "lib/formats/yaml-write.h"
#include "lib/formats/yaml.h"
#include "rules/migration/setting.h"

/* A kept line with one of these keys adds to the generated ones. Any other key replaces them. */
#define LIST_KEYS                                                                                  \
	"AddDevice,After,Bind*Paths,DeviceAllow,Environment*,ExecStartPre,GroupAdd,Label,Network," \
	"PodmanArgs,PublishPort,*Directory,StopPropagatedFrom,SupplementaryGroups,Ulimit,Volume,Want*"

static const char *line_of(const json_t *setting)
{
	const char *value = j_str(setting, "value");

	if (!value || strpbrk(value, "\r\n") || endswith(value, "\\") ||
	    !made_of(j_str(setting, "key"), "-_") || !made_of(j_str(setting, "section"), "-_ "))
		die("cannot keep the setting %s, which is not one line of a unit",
		    j_show(setting, "key"));
	return text("%s=%s", j_str(setting, "key"), value);
}

static bool is_overridden(const json_t *settings, const char *section, const char *line)
{
	J_FOREACH(setting, settings)
		if (j_is(setting, "section", section) &&
		    (in_globs(LIST_KEYS, j_str(setting, "key")) ?
			     streq(line, line_of(setting)) :
			     startswith(line, text("%s=", j_show(setting, "key"))) != NULL))
			return true;
	return false;
}

static void put_section(FILE *f, const json_t *settings, const char *section)
{
	fprintf(f, "[%s]\n", section);
	J_FOREACH(setting, settings)
		if (j_is(setting, "section", section))
			fprintf(f, "%s\n", line_of(setting));
}

const char *kept_merge_unit(const char *generated, const json_t *kept)
{
	const json_t *settings = j_get(kept, "settings");
	json_auto_t *sections = json_array();
	const char *section = NULL;
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (char *rest = text("%s", generated); *rest;) {
		const char *line = strsep(&rest, "\n");

		if (*line == '[') {
			section = text("%.*s", (int)strlen(line) - 2, line + 1);
			j_add_str(sections, section);
			put_section(f, settings, section);
		} else if (!is_overridden(settings, section, line)) {
			fprintf(f, "%s\n", line);
		}
	}
	J_FOREACH(setting, settings)
		if (!j_has(sections, j_show(setting, "section"))) {
			j_add_str(sections, j_show(setting, "section"));
			fputc('\n', f);
			put_section(f, settings, j_show(setting, "section"));
		}
	return buffer_end(&b);
}

/* Compose rejects "no-new-privileges:true" next to "no-new-privileges" as a duplicate. */
static bool has_item(const json_t *list, const json_t *wanted)
{
	J_FOREACH(item, list)
		if (json_equal(item, wanted) || (startswith(j_str(item, ""), "no-new-privileges") &&
						 j_is(wanted, "", "no-new-privileges")))
			return true;
	return false;
}

/* Maps and lists are joined, with the kept items first. Any other kept value wins. */
static void merge(json_t *kept, const char *key, json_t *generated)
{
	json_t *own = json_object_get(kept, key), *member;
	const char *name;

	if (json_is_string(own) && json_is_array(generated))
		json_object_set_new(kept, key, own = json_pack("[O]", own));
	if (!own)
		json_object_set(kept, key, generated);
	J_FOREACH(item, generated)
		if (json_is_array(own) && !has_item(own, item))
			json_array_append(own, item);
	json_object_foreach(json_is_object(own) ? generated : NULL, name, member)
		merge(own, name, member);
}

static void add_setting(json_t *document, json_t *service, const json_t *setting)
{
	json_auto_t *value = json_deep_copy(json_object_get(setting, "value"));
	const char *section = j_show(setting, "section"), *key = j_show(setting, "key");
	json_t *parent = streq(section, SECTION_SERVICE) ? service : j_object(document, section);

	/* If a scalar key was kept twice, the later value wins. */
	if (!json_is_array(value) && !json_is_object(value))
		json_object_del(parent, key);
	merge(parent, key, value);
}

const char *kept_merge_compose(const char *generated, const json_t *kept)
{
	int64_t budget = YAML_NODES_MAX;
	const char *error, *key;
	json_t *value;
	struct buffer b;

	if (j_count(kept, "settings") == 0)
		return generated;

	json_auto_t *nodes =
		yaml_parse(generated, &(struct yaml_reader){ .budget = &budget }, &error);
	json_auto_t *document = yaml_as_written(json_array_get(nodes, 0)), *service = json_object();
	json_t *own = json_object_iter_value(json_object_iter(j_get(document, "services")));

	if (!own)
		die("cannot merge the kept settings: %s", error);
	J_FOREACH(setting, j_get(kept, "settings"))
		add_setting(document, service, setting);
	json_object_foreach(own, key, value)
		if (!in_words("command entrypoint", key) || !json_object_get(service, key))
			merge(service, key, value);
	/* This keeps the generated keys in their usual order, with the others after them. */
	json_object_update(own, service);
	fprintf(buffer_begin(&b), "%.*s", (int)(strstr(generated, "\nname: ") + 1 - generated),
		generated);
	yaml_print(b.f, document);
	return buffer_end(&b);
}
