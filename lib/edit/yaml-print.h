/* The text of the YAML nodes that an edit adds. */
#pragma once

#include "lib/edit/yaml-syntax.h"

/* A node on one line. `in_flow` says that it will stand inside brackets. */
const char *yaml_inline_text(const struct syntax_node *node, bool in_flow);

/* An item or a member, with its key, inside brackets. */
const char *yaml_flow_entry(const struct syntax_node *node);

/* The lines of an item or a member in block style, indented as `file` does it, from a column on. */
const char *yaml_block_entry(const struct syntax_node *node, const struct syntax_file *file,
			     size_t column);

/* The lines of a collection's children, below a key that starts in a column. */
const char *yaml_block_children(const struct syntax_node *node, const struct syntax_file *file,
				size_t column);

/* Whether a node needs lines of its own in block style. */
bool yaml_is_block(const struct syntax_node *node);
