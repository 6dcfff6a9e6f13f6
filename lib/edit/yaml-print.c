#include "lib/edit/yaml-print.h"

#include "lib/formats/yaml-write.h"

static const char *single_quoted(const char *s)
{
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (; *s; s++)
		fprintf(f, *s == '\'' ? "'%c" : "%c", *s);
	return text("'%s'", buffer_end(&b));
}

/*
 * True if `s` can be written without quotes and read back unchanged, though possibly as another
 * type than string.
 */
static bool survives_plain(const char *s, bool in_flow)
{
	return is_printable(s) && !strchr("[]{},!&*?|>%@`'\"# ", *s) &&
	       !in_globs("-,- *,*: *,*:,* #*,* ", s) && !(in_flow && strpbrk(s, "[]{},:?"));
}

static const char *scalar_text(const struct syntax_node *node, bool in_flow)
{
	json_auto_t *string = j_string(node->value);

	if (node->literal && !*node->value)
		return "null";
	if (node->style == '\'' && is_printable(node->value))
		return single_quoted(node->value);
	if (!node->style && survives_plain(node->value, in_flow) &&
	    (node->literal || yaml_reads_as_string(node->value)))
		return node->value;
	return pool(json_dumps(string, JSON_ENCODE_ANY));
}

const char *yaml_inline_text(const struct syntax_node *node, bool in_flow)
{
	json_auto_t *entries = json_array();

	if (node->type == SYNTAX_ALIAS)
		return text("*%s", node->value);
	if (node->type == SYNTAX_SCALAR)
		return scalar_text(node, in_flow);
	FOREACH_ITEM(child, node->children)
		j_add_str(entries, yaml_flow_entry(child));
	return text(node->type == SYNTAX_MAP ? "{%s}" : "[%s]", j_join(entries, ", "));
}

static const char *key_text(const char *key)
{
	return streq(key, "<<") ? key : scalar_text(&(struct syntax_node){ .value = key }, true);
}

/*
 * Returns the node's tag if it is a local one such as !override, which affects how Compose merges.
 */
static const char *tag_text(const struct syntax_node *node)
{
	return startswith(node->tag, "!") ? text(" %s", node->tag) : "";
}

const char *yaml_flow_entry(const struct syntax_node *node)
{
	if (!node->key)
		return yaml_inline_text(node, true);
	return text("%s:%s %s", key_text(node->key), tag_text(node), yaml_inline_text(node, true));
}

bool yaml_is_block(const struct syntax_node *node)
{
	return node->children.n > 0 && !node->style;
}

static const char *entries_at(const struct syntax_node *node, const struct syntax_file *file,
			      size_t column)
{
	json_auto_t *entries = json_array();

	FOREACH_ITEM(child, node->children)
		j_add_str(entries, yaml_block_entry(child, file, column));
	return j_join(entries, "\n");
}

const char *yaml_block_children(const struct syntax_node *node, const struct syntax_file *file,
				size_t column)
{
	return entries_at(
		node, file,
		column + (node->type == SYNTAX_MAP ? file->map_indent : file->list_indent));
}

const char *yaml_block_entry(const struct syntax_node *node, const struct syntax_file *file,
			     size_t column)
{
	const size_t dash = strlen("- ");
	const char *start =
		node->key ? text("%*s%s:%s", (int)column, "", key_text(node->key), tag_text(node)) :
			    text("%*s-", (int)column, "");

	if (!yaml_is_block(node))
		return text("%s %s", start, yaml_inline_text(node, false));
	if (node->key)
		return text("%s\n%s", start, yaml_block_children(node, file, column));
	return text("%s %s", start, entries_at(node, file, column + dash) + column + dash);
}
