/*
 * Changes nodes of a YAML file, and leaves every other byte as it is. New text follows the style of
 * its neighbors, and no comment is removed.
 *
 * Changes to nodes of a file are recorded, and become a patch at the end. A node that was made
 * here is changed at once. So the same calls work on both kinds.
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

/* A new node with the same children, but no anchor. An alias is followed first. */
struct syntax_node *yaml_copy(const char *key, struct syntax_node *node);

/* A member of the map itself, as it will be after the changes so far; or NULL. */
struct syntax_node *yaml_own_member(const struct yaml_editor *editor, const struct syntax_node *map,
				    const char *key);

/* Adds, replaces or removes one child of a collection. One that is left empty goes too. */
void yaml_change(struct yaml_editor *editor, struct syntax_node *parent, struct syntax_node *old,
		 struct syntax_node *new);

/* Turns the recorded changes into replacements of the editor's patch. */
void yaml_editor_finish(struct yaml_editor *editor);
