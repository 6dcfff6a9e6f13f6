/*
 * The syntax tree of a YAML file: the position and style of each node, and the aliases that refer
 * to it. For the resolved values, use lib/formats/yaml.h instead. All results are pooled.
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
	LIST(struct syntax_node) nodes; /* all value nodes, in file order */
	/* Number of spaces by which the file indents a map, and a list, below its key. */
	size_t map_indent, list_indent;
};

struct syntax_node {
	enum syntax_type type;
	const char *key;   /* Set for a member of a map. */
	const char *value; /* text of a scalar, or the anchor name of an alias */
	/* A scalar's quote character, | or >; a flow collection's opening bracket; otherwise 0. */
	char style;
	bool literal; /* A plain scalar that must not be quoted, such as a number. */
	const char *anchor, *tag;
	LIST(struct syntax_node) children;
	struct syntax_node *target;	  /* for an alias, the node that it refers to */
	LIST(struct syntax_node) aliases; /* aliases that refer to this node */

	/* The remaining members are not set in nodes that an edit has created. */
	const struct syntax_file *file;
	struct syntax_node *parent;
	json_t *positions;  /* For a map, the position of each key among the children. */
	struct range range; /* position in the file, excluding the anchor and tag */
	struct range key_range;
	int64_t index; /* equals the node's "index" in lib/formats/yaml.h */
};

/*
 * Parses the current text of a file from lib/edit/source.h. Returns NULL if the file is unknown or
 * cannot be parsed.
 */
const struct syntax_file *syntax_of(const char *file);

/* Returns the outermost node whose `index` member matches, or NULL. */
struct syntax_node *syntax_at(const struct syntax_file *file, int64_t index);

/* Returns the target of an alias, or the node itself if it is not an alias. */
struct syntax_node *syntax_resolve(struct syntax_node *node);

/* Returns the member with that key, ignoring members merged in with <<, or NULL. */
struct syntax_node *syntax_own_member(const struct syntax_node *map, const char *key);

/* Like syntax_own_member(), but also finds members merged in with <<. */
struct syntax_node *syntax_member(struct syntax_node *map, const char *key);

/* Returns the map into which an alias is merged with <<, or NULL. */
struct syntax_node *syntax_merged_into(const struct syntax_node *alias);

/* True if `offset` is inside a scalar, where # does not start a comment. */
bool syntax_is_in_scalar(const struct syntax_file *file, size_t offset);
