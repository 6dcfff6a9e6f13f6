/*
 * Edits nodes of a YAML file and preserves every other byte. New text follows the style of its
 * neighbors, and comments are never removed.
 *
 * Changes to nodes from a file are recorded, and yaml_editor_finish() turns them into a patch.
 * Nodes from yaml_new() or yaml_copy() are changed immediately. The same calls work on both kinds.
 */
#pragma once

#include "lib/edit/patch.h"
#include "lib/edit/yaml-syntax.h"

/* An addition has no `old`, and a removal has no `new`. */
struct yaml_change {
	struct syntax_node *parent, *old, *new;
};

struct yaml_editor {
	struct patch *patch;
	LIST(struct yaml_change) changes;
};

struct syntax_node *yaml_new(enum syntax_type type, const char *key, const char *value);

/* Returns a shallow copy of a node, without its anchor. An alias is resolved first. */
struct syntax_node *yaml_copy(const char *key, struct syntax_node *node);

/* Like syntax_own_member(), but takes the changes recorded so far into account. */
struct syntax_node *yaml_own_member(const struct yaml_editor *editor, const struct syntax_node *map,
				    const char *key);

/*
 * Adds, replaces or removes one child of a collection. A collection that ends up empty is removed
 * too.
 */
void yaml_change(struct yaml_editor *editor, struct syntax_node *parent, struct syntax_node *old,
		 struct syntax_node *new);

/* Turns the recorded changes into replacements of the editor's patch. */
void yaml_editor_finish(struct yaml_editor *editor);
