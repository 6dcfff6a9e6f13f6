/*
 * Parses YAML as Compose does, resolving anchors and merge keys. Every node records its line.
 *
 *   node  {type, line, index, size, tag}, the members of the reader's `stamp`, and by type:
 *         "string", "number", "bool"   value, and written (the text before substitution)
 *         "list"                       items[]
 *         "map"                        members{}
 *         "null"                       nothing
 *
 * An alias shares its anchor's node, so nodes must not be modified. `size` is the number of nodes
 * that a deep copy would have, with long text counting as several. `index` identifies a node within
 * its file, for lib/edit/yaml-syntax.h.
 */
#pragma once

#include "lib/json.h"

#define YAML_DEPTH_MAX 64
#define YAML_NODES_MAX 100000

struct yaml_reader {
	/* "file" and "directory" to copy into every node. Errors name the "file". */
	const json_t *stamp;
	int64_t *budget; /* number of nodes that may still be created or repeated by an alias */
	/* Optional. Expands the variables in a string, or returns NULL and sets `ret_problem`. */
	const char *(*substitute)(const char *written, json_t *node, void *data,
				  const char **ret_problem);
	void *data;
};

/* Returns a new array of documents, or NULL with "FILE:LINE: CAUSE" in `ret_error`. */
json_t *yaml_parse(const char *content, const struct yaml_reader *reader, const char **ret_error);

/* Returns the node at a dot-separated path of keys, or NULL if it is missing or null. */
json_t *yaml_get(const json_t *node, const char *path);
const char *yaml_value(const json_t *node, const char *path);
json_t *yaml_items(const json_t *node, const char *path);
json_t *yaml_members(const json_t *node, const char *path);

/* Returns a new node with the file and line of `place`. `value` is NULL except for a scalar. */
json_t *yaml_node_at(const json_t *place, const char *type, const char *value);

/* Formats an error message about a node as "FILE:LINE: CAUSE". */
const char *yaml_error(const json_t *node, const char *format, ...) _printf_(2, 3);

/* Subtracts `nodes` from a budget. Returns NULL, or an error message if the budget is exceeded. */
const char *yaml_spend(int64_t *budget, int64_t nodes, const json_t *place);
