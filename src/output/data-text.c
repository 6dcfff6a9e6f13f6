#include "src/output/data-text.h"

#include "lib/embedded.h"
#include "lib/pool.h"
#include "rules/plan/profile.h"
#include "src/data.h"
#include "src/output/output.h"

#define BUILT_IN "the built-in copy"

/* Returns the highest-priority data file that sets the value at the path `keys`, or NULL. */
static const char *file_setting(const json_t *layers, const json_t *keys)
{
	J_FOREACH(layer, layers) {
		const json_t *value = j_get(layer, "content");

		J_FOREACH_STR(key, keys)
			value = json_object_get(value, key);
		if (value)
			return j_str(layer, "file");
	}
	return NULL;
}

/*
 * Returns the data file that contributed row `index` of the merged array at the path `keys`, or
 * NULL for a built-in row.
 */
static const char *file_of_row(const json_t *layers, const json_t *keys, size_t index)
{
	J_FOREACH(layer, layers) {
		const json_t *rows = j_get(layer, "content");

		J_FOREACH_STR(key, keys)
			rows = json_object_get(rows, key);
		if (index < json_array_size(rows))
			return j_str(layer, "file");
		index -= json_array_size(rows);
	}
	return NULL;
}

static void add_entry(json_t *entries, const json_t *keys, json_t *value, const char *file)
{
	json_t *entry = j_add_object(entries);

	j_set_str(entry, "member", j_join(keys, "."));
	json_object_set_new(entry, "value", json_deep_copy(value));
	j_set_str(entry, "file", file);
}

static void add_entries(json_t *entries, const json_t *layers, json_t *keys, json_t *value)
{
	const char *key;
	json_t *member;

	J_FOREACH(row, value)
		add_entry(entries, keys, row, file_of_row(layers, keys, J_INDEX(row)));
	json_object_foreach(value, key, member) {
		j_add_str(keys, key);
		add_entries(entries, layers, keys, member);
		json_array_remove(keys, json_array_size(keys) - 1);
	}
	if (!json_is_array(value) && !json_is_object(value))
		add_entry(entries, keys, value, file_setting(layers, keys));
}

json_t *table_describe(const char *name)
{
	const char *path = text(TABLE_DIRECTORY "%s.json", name);
	json_t *document = json_pack("{ss s[]}", "table", name, "entries");
	json_auto_t *keys = json_array();

	add_entries(j_get(document, "entries"), json_object_get(embedded_layers(), path), keys,
		    embedded_json(path));
	return document;
}

void table_print(FILE *f, const json_t *document, const struct request *request)
{
	const char *heading = NULL;

	J_FOREACH(entry, j_get(document, "entries")) {
		const char *own = text("%s, from %s:", j_str(entry, "member"),
				       either(j_str(entry, "file"), BUILT_IN));

		if (!streq(own, heading))
			put_line(f, "%s", own);
		heading = own;
		put_line(f, "  %s",
			 pool(json_dumps(json_object_get(entry, "value"),
					 JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))));
	}
}

void data_describe(json_t *index)
{
	json_t *data = j_object(index, "data"), *layers;
	const char *path;

	j_set(data, "directories", data_directories());
	j_set(data, "tables", data_table_names());
	j_array(data, "files");
	json_object_foreach((json_t *)embedded_layers(), path, layers)
		J_FOREACH(layer, layers)
			j_add_str(j_array(data, "files"), j_str(layer, "file"));
	json_array_extend(j_array(data, "skipped"), (json_t *)data_skipped());
}

void data_print(FILE *f, const json_t *index)
{
	fputs("\nTABLES\n", f);
	put_wrapped(f, 0, 80, j_join(j_get(index, "data.tables"), " "));
	if (j_count(index, "data.files") + j_count(index, "data.skipped") > 0)
		fputs("\nDATA FILES\n", f);
	J_FOREACH_STR(file, j_get(index, "data.files"))
		put_line(f, "%s", file);
	J_FOREACH(entry, j_get(index, "data.skipped"))
		put_line(f, "skipped %s", j_str(entry, "problem"));
}

void engine_print_origins(FILE *f, const char *name)
{
	const char *path = text(PROFILE_DIRECTORY "%s.json", name), *label = "from", *key;
	const char *parent = j_str(profile_built_in(name), "extends");
	json_t *member;

	J_FOREACH(layer, json_object_get(embedded_layers(), path)) {
		json_auto_t *keys = json_array();

		json_object_foreach(j_get(layer, "content"), key, member)
			if (!in_words("$schema schema_version name", key))
				j_add_str(keys, key);
		put_line(f, "  %-10s%s (%s)", label, j_str(layer, "file"), j_join(keys, ", "));
		label = "";
	}
	if (embedded_text(path))
		put_line(f, "  %-10s" BUILT_IN, label);
	if (parent)
		put_line(f, "  %-10s%s", "extends", parent);
}
