/*
 * Helpers for reading and building JSON trees. A saved census is untrusted, so the getters accept
 * any tree or NULL, and return NULL, UNKNOWN or false for a value that is missing, of the wrong
 * type or out of range. A path is a list of keys joined by dots, and "" means the root itself.
 */
#pragma once

#include <jansson.h>

#include "lib/util.h"

#define J_FOREACH(item, array)                                                                \
	for (struct j_cursor item##_at = { (array), 0 }; item##_at.all; item##_at.all = NULL) \
		for (json_t * item; (item = json_array_get(item##_at.all, item##_at.next++));)

#define J_FOREACH_STR(s, array)                                                      \
	for (struct j_cursor s##_at = { (array), 0 }; s##_at.all; s##_at.all = NULL) \
		for (const char *s; (s = j_next_str(&s##_at));)

/* Index of the current item inside J_FOREACH or J_FOREACH_STR. */
#define J_INDEX(item) (item##_at.next - 1)

struct j_cursor {
	const json_t *all;
	size_t next;
};
const char *j_next_str(struct j_cursor *cursor);

json_t *j_get(const json_t *root, const char *path); /* returns NULL for a JSON null too */
const char *j_str(const json_t *root, const char *path);
const char *j_show(const json_t *root, const char *path); /* any scalar as text, or "unknown" */
int64_t j_int(const json_t *root, const char *path);
double j_real(const json_t *root, const char *path); /* negative when unknown */
bool j_true(const json_t *root, const char *path);
bool j_false(const json_t *root, const char *path);
bool j_is(const json_t *root, const char *path, const char *value);
size_t j_count(const json_t *root, const char *path);

json_t *j_find(const json_t *array, const char *path, const char *value);
json_t *j_find_int(const json_t *array, const char *path, int64_t value);
bool j_has(const json_t *strings, const char *value);
const char *j_at(const json_t *strings, size_t index);
const char *j_join(const json_t *strings, const char *separator);
json_t *j_split(const char *s, const char *separators); /* a new array; empty fields are dropped */
void j_sort(json_t *array, int (*compare)(const json_t *, const json_t *));

/* The following functions store NULL and negative numbers as JSON null. */
json_t *j_string(const char *s);
void j_set_str(json_t *object, const char *key, const char *value);
void j_set_int(json_t *object, const char *key, int64_t value);
void j_set_real(json_t *object, const char *key, double value);
void j_set_bool(json_t *object, const char *key, bool value);
void j_set_null(json_t *object, const char *key);
void j_set(json_t *object, const char *key, json_t *shared);
void j_add_str(json_t *array, const char *value); /* does nothing if `value` is NULL */
void j_add_once(json_t *array, const char *value);

/* The functions below return a borrowed reference to an object or array, creating it if necessary.
 */
json_t *j_object(json_t *object, const char *key);
json_t *j_array(json_t *object, const char *key);
json_t *j_add_object(json_t *array);

void j_print(FILE *f, const json_t *root);
