/*
 * A YAML file as it is written: where each node stands, in which style, and which aliases refer to
 * it. lib/formats/yaml.h has the meaning instead. Everything here is pooled.
 */
#pragma once

#include "lib/edit/lines.h"
#include "lib/pool.h"

enum syntax_type {
	SYNTAX_SCALAR,
	SYNTAX_LIST,
	SYNTAX_MAP,
	SYNTAX_ALIAS,
};

struct syntax_file {
	const char *name, *text;
	LIST(struct syntax_node) documents;
	LIST(struct syntax_node) nodes; /* Every value, in the order of the file. */
	/* The spaces by which the file indents a map, and a list, below its key. */
	size_t map_indent, list_indent;
};

struct syntax_node {
	enum syntax_type type;
	const char *key;   /* Set for a member of a map. */
	const char *value; /* The text of a scalar, or the anchor that an alias names. */
	char style;   /* For a scalar, its quote, | or >; for a flow collection, its bracket. */
	bool literal; /* A plain scalar that must not be quoted, such as a number. */
	const char *anchor, *tag;
	LIST(struct syntax_node) children;
	struct syntax_node *target;	  /* The node that an alias stands for. */
	LIST(struct syntax_node) aliases; /* The aliases that stand for this node. */

	/* A node that an edit has made has none of the following. */
	const struct syntax_file *file;
	struct syntax_node *parent;
	json_t *positions;  /* For a map, the position of each key among the children. */
	struct range range; /* Without the anchor and the tag. */
	struct range key_range;
	int64_t index; /* The same number as the node has in lib/formats/yaml.h. */
};

/* Parses the current text of a file of lib/edit/source.h. NULL if that is not possible. */
const struct syntax_file *syntax_of(const char *file);

/* The outermost value with that index, or NULL. */
struct syntax_node *syntax_at(const struct syntax_file *file, int64_t index);

/* Follows an alias. */
struct syntax_node *syntax_resolve(struct syntax_node *node);

/* A member that is written in the map itself, or NULL. */
struct syntax_node *syntax_own_member(const struct syntax_node *map, const char *key);

/* The same, or else the member that a merge key brings in. */
struct syntax_node *syntax_member(struct syntax_node *map, const char *key);

/* The map into which an alias is merged by <<, or NULL. */
struct syntax_node *syntax_merged_into(const struct syntax_node *alias);

/* Whether an offset lies inside a scalar, where a # starts no comment. */
bool syntax_is_in_scalar(const struct syntax_file *file, size_t offset);
