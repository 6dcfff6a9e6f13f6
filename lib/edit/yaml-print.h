/* Formats the YAML nodes that an edit adds. */
#pragma once

#include "lib/edit/yaml-syntax.h"

/* Formats a node on one line. `in_flow` is true if the text will go inside [] or {}. */
const char *yaml_inline_text(const struct syntax_node *node, bool in_flow);

/* Formats a list item, or a map member with its key, for use inside [] or {}. */
const char *yaml_flow_entry(const struct syntax_node *node);

/*
 * Formats a list item or map member in block style, starting at `column` and using the indentation
 * width of `file`.
 */
const char *yaml_block_entry(const struct syntax_node *node, const struct syntax_file *file,
			     size_t column);

/* Formats the children of a collection in block style, below a key that starts at `column`. */
const char *yaml_block_children(const struct syntax_node *node, const struct syntax_file *file,
				size_t column);

/* True if the node is a non-empty collection in block style. */
bool yaml_is_block(const struct syntax_node *node);
