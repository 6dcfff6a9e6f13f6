/*
 * YAML as Compose reads it, with anchors and merge keys resolved. Every node knows its line.
 *
 *   node  {type, line, index, size, tag}, all that the reader's `stamp` has, and by its type:
 *         "string", "number", "bool"   value, and written: the text before any substitution
 *         "list"                       items[]
 *         "map"                        members{}
 *         "null"                       nothing
 *
 * An alias shares its anchor's node, so nodes must not be changed. `size` is the number of nodes
 * that a copy would have, in which long text counts for more than one. `index` identifies a
 * node within its file, for lib/edit/yaml-syntax.h.
 */
#pragma once

#include "lib/json.h"

#define YAML_DEPTH_MAX 64
#define YAML_NODES_MAX 100000

struct yaml_reader {
	const json_t *stamp; /* Its "file" is named in errors. */
	int64_t *budget;     /* The nodes that may yet be made or repeated. */
	/* Returns a string's value, or NULL and what is wrong with it. May be NULL. */
	const char *(*substitute)(const char *written, json_t *node, void *data,
				  const char **ret_problem);
	void *data;
};

/* A new array of the documents, or NULL and "FILE:LINE: CAUSE". */
json_t *yaml_parse(const char *content, const struct yaml_reader *reader, const char **ret_error);

/* The node at a path of keys that are joined by dots; NULL when it is absent or null. */
json_t *yaml_get(const json_t *node, const char *path);
const char *yaml_value(const json_t *node, const char *path);
json_t *yaml_items(const json_t *node, const char *path);
json_t *yaml_members(const json_t *node, const char *path);

/* A new node of a type, at the place of another. `value` is for a scalar. */
json_t *yaml_node_at(const json_t *place, const char *type, const char *value);

/* "FILE:LINE: CAUSE" for a node. */
const char *yaml_error(const json_t *node, const char *format, ...) _printf_(2, 3);

/* Takes nodes out of a budget. Returns NULL, or the error once it is spent. */
const char *yaml_spend(int64_t *budget, int64_t nodes, const json_t *place);
