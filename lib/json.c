#include "lib/json.h"

const char *j_next_str(struct j_cursor *cursor)
{
	while (cursor->next < json_array_size(cursor->all)) {
		const char *s = j_at(cursor->all, cursor->next++);

		if (s)
			return s;
	}
	return NULL;
}

json_t *j_get(const json_t *root, const char *path)
{
	json_t *value = (json_t *)root;

	while (value && *path) {
		size_t n = strcspn(path, ".");

		value = json_object_getn(value, path, n);
		path += n + (path[n] != '\0');
	}
	return json_is_null(value) ? NULL : value;
}

const char *j_str(const json_t *root, const char *path)
{
	return json_string_value(j_get(root, path));
}

const char *j_show(const json_t *root, const char *path)
{
	const json_t *value = j_get(root, path);

	if (json_is_integer(value))
		return text("%" JSON_INTEGER_FORMAT, json_integer_value(value));
	if (json_is_real(value))
		return text("%g", json_real_value(value));
	if (json_is_boolean(value))
		return json_is_true(value) ? "yes" : "no";
	return either(json_string_value(value), "unknown");
}

int64_t j_int(const json_t *root, const char *path)
{
	const json_t *value = j_get(root, path);
	int64_t n = json_is_integer(value) ? json_integer_value(value) : UNKNOWN;

	return n < 0 || n > NUMBER_MAX ? UNKNOWN : n;
}

double j_real(const json_t *root, const char *path)
{
	const json_t *value = j_get(root, path);

	return json_is_number(value) ? json_number_value(value) : -1;
}

bool j_true(const json_t *root, const char *path)
{
	const json_t *value = j_get(root, path);

	return json_is_true(value);
}

bool j_false(const json_t *root, const char *path)
{
	const json_t *value = j_get(root, path);

	return json_is_false(value);
}

bool j_is(const json_t *root, const char *path, const char *value)
{
	return streq(j_str(root, path), value);
}

size_t j_count(const json_t *root, const char *path)
{
	return json_array_size(j_get(root, path));
}

json_t *j_find(const json_t *array, const char *path, const char *value)
{
	J_FOREACH(item, array)
		if (j_is(item, path, value))
			return item;
	return NULL;
}

json_t *j_find_int(const json_t *array, const char *path, int64_t value)
{
	J_FOREACH(item, array)
		if (value >= 0 && j_int(item, path) == value)
			return item;
	return NULL;
}

bool j_has(const json_t *strings, const char *value)
{
	return j_find(strings, "", value);
}

const char *j_at(const json_t *strings, size_t index)
{
	return json_string_value(json_array_get(strings, index));
}

const char *j_join(const json_t *strings, const char *separator)
{
	struct buffer b;
	FILE *f = buffer_begin(&b);
	const char *before = "";

	J_FOREACH_STR(s, strings) {
		fprintf(f, "%s%s", before, s);
		before = separator;
	}
	return buffer_end(&b);
}

json_t *j_split(const char *s, const char *separators)
{
	_cleanup_free_ char *copy = must(strdup(either(s, "")));
	json_t *fields = json_array();
	char *rest = NULL;

	for (char *f = strtok_r(copy, separators, &rest); f; f = strtok_r(NULL, separators, &rest))
		j_add_str(fields, f);
	return fields;
}

struct order {
	int (*compare)(const json_t *, const json_t *);
};

static int compare_items(const void *a, const void *b, void *order)
{
	return ((struct order *)order)->compare(*(json_t *const *)a, *(json_t *const *)b);
}

void j_sort(json_t *array, int (*compare)(const json_t *, const json_t *))
{
	size_t n = json_array_size(array);
	_cleanup_free_ json_t **items = must(calloc(n + 1, sizeof(json_t *)));

	for (size_t i = 0; i < n; i++)
		items[i] = json_incref(json_array_get(array, i));
	qsort_r(items, n, sizeof(json_t *), compare_items, &(struct order){ compare });
	for (size_t i = 0; i < n; i++)
		json_array_set_new(array, i, items[i]);
}

json_t *j_string(const char *s)
{
	if (!s)
		return json_null();

	json_t *value = json_string(s);
	return value ? value : json_string(printable(s));
}

void j_set_str(json_t *object, const char *key, const char *value)
{
	json_object_set_new(object, key, j_string(value));
}

void j_set_int(json_t *object, const char *key, int64_t value)
{
	json_object_set_new(object, key, value < 0 ? json_null() : json_integer(value));
}

void j_set_real(json_t *object, const char *key, double value)
{
	json_t *number = value < 0 ? NULL : json_real(value); /* NULL when not finite */

	json_object_set_new(object, key, number ? number : json_null());
}

void j_set_bool(json_t *object, const char *key, bool value)
{
	json_object_set_new(object, key, json_boolean(value));
}

void j_set_null(json_t *object, const char *key)
{
	json_object_set_new(object, key, json_null());
}

void j_set(json_t *object, const char *key, json_t *shared)
{
	json_object_set(object, key, shared ? shared : json_null());
}

void j_add_str(json_t *array, const char *value)
{
	if (value)
		json_array_append_new(array, j_string(value));
}

void j_add_once(json_t *array, const char *value)
{
	if (!j_has(array, value))
		j_add_str(array, value);
}

json_t *j_object(json_t *object, const char *key)
{
	if (!json_is_object(json_object_get(object, key)))
		json_object_set_new(object, key, json_object());
	return json_object_get(object, key);
}

json_t *j_array(json_t *object, const char *key)
{
	if (!json_is_array(json_object_get(object, key)))
		json_object_set_new(object, key, json_array());
	return json_object_get(object, key);
}

json_t *j_add_object(json_t *array)
{
	json_t *object = json_object();

	return json_array_append_new(array, object) == 0 ? object : NULL;
}

void j_print(FILE *f, const json_t *root)
{
	json_dumpf(root, f, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	fputc('\n', f);
}
