#include "lib/edit/yaml-edit.h"

#include "lib/edit/yaml-print.h"
#include "lib/pattern.h"

#define INTEGER "0|[1-9][0-9]*"
#define BLANKS " \t\r\n"

struct syntax_node *yaml_new(enum syntax_type type, const char *key, const char *value)
{
	return POOL_NEW(struct syntax_node, type, key, value);
}

struct syntax_node *yaml_copy(const char *key, struct syntax_node *node)
{
	const struct syntax_node *original = syntax_resolve(node);
	struct syntax_node *copy = yaml_new(original->type, key, original->value);

	copy->style = original->style;
	copy->literal = original->literal;
	copy->tag = original->tag;
	FOREACH_ITEM(child, original->children)
		LIST_APPEND(copy->children, child);
	return copy;
}

static struct yaml_change *change_of(const struct yaml_editor *editor,
				     const struct syntax_node *node)
{
	FOREACH_ITEM(change, editor->changes)
		if (node && (change->old == node || change->new == node))
			return change;
	return NULL;
}

struct syntax_node *yaml_own_member(const struct yaml_editor *editor, const struct syntax_node *map,
				    const char *key)
{
	FOREACH_ITEM(change, editor->changes)
		if (change->parent == map && streq((change->new ?: change->old)->key, key))
			return change->new;
	return syntax_own_member(map, key);
}

static void change_immediately(struct syntax_node *parent, const struct syntax_node *old,
			       struct syntax_node *new)
{
	__typeof__(parent->children) children = { 0 };

	FOREACH_ITEM(child, parent->children)
		if (child != old || new)
			LIST_APPEND(children, child == old ? new : child);
	if (!old)
		LIST_APPEND(children, new);
	parent->children = children;
}

/* Quotes a new scalar like the scalar that it replaces, or else like the last item of its list. */
static void adopt_quotes(struct syntax_node *new, const struct syntax_node *parent,
			 const struct syntax_node *old)
{
	if (!old && parent->type == SYNTAX_LIST && parent->children.n > 0)
		old = parent->children.items[parent->children.n - 1];
	if (!new || new->type != SYNTAX_SCALAR || new->style || new->literal || !old)
		return;
	if (old->style == '"' || old->style == '\'')
		new->style = old->style;
	else
		new->literal = old->literal &&matches_pattern(INTEGER, old->value) &&
			       matches_pattern(INTEGER, new->value);
}

void yaml_change(struct yaml_editor *editor, struct syntax_node *parent, struct syntax_node *old,
		 struct syntax_node *new)
{
	struct yaml_change *earlier = parent->file ? change_of(editor, old) : NULL;

	adopt_quotes(new, parent, old);
	if (!parent->file)
		change_immediately(parent, old, new);
	else if (earlier && (earlier->old || new))
		earlier->new = new;
	else
		LIST_APPEND(editor->changes, POOL_NEW(struct yaml_change, parent, old, new));
}

static size_t column_of(const struct syntax_node *node, size_t offset)
{
	return offset - start_of_line(node->file->text, offset);
}

static bool is_in_flow(const struct syntax_node *node)
{
	return node->parent && node->parent->style;
}

/*
 * Returns the offset at which an entry starts: the key of a map member, the dash of a block list
 * item, or the value of a flow list item.
 */
static size_t entry_start(const struct syntax_node *node)
{
	const char *content = node->file->text;
	size_t start = node->range.start;

	if (node->key)
		return node->key_range.start;
	while (!is_in_flow(node) && start > node->parent->range.start &&
	       !(content[--start] == '-' && strchr(BLANKS, content[start + 1]) &&
		 column_of(node, start) == column_of(node, node->parent->range.start)))
		continue;
	return start;
}

/* Returns the comments within a range, each on its own line and indented to `column`. */
static const char *comments_in(const struct syntax_file *file, struct range range, size_t column)
{
	const char *content = file->text;
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (size_t at = range.start; at < range.end; at++)
		if (content[at] == '#' && (at == 0 || strchr(BLANKS, content[at - 1])) &&
		    !syntax_is_in_scalar(file, at)) {
			const struct range comment = { at, end_of_line(content, at) };

			fprintf(f, "%*s%s%s", (int)column, "", text_in_range(content, comment),
				line_break(content, at));
			at = comment.end;
		}
	return buffer_end(&b);
}

/* True if an alias that is not itself being changed refers to the node or to a descendant. */
static bool is_referred_to(const struct yaml_editor *editor, const struct syntax_node *node)
{
	FOREACH_ITEM(alias, node->aliases)
		if (!change_of(editor, alias))
			return true;
	FOREACH_ITEM(child, node->children)
		if (is_referred_to(editor, child))
			return true;
	return false;
}

/* Replaces or removes an entry of a block collection. Its comments are kept above the new lines. */
static void replace_block_entry(struct yaml_editor *editor, const struct syntax_node *old,
				const struct syntax_node *new)
{
	const struct syntax_file *file = old->file;
	size_t start = entry_start(old), column = column_of(old, start);
	const struct range lines = { start_of_line(file->text, start),
				     line_after(file->text, old->range.end) };
	const char *ending = line_break(file->text, start);
	json_auto_t *added = j_split(new ? yaml_block_entry(new, file, column) : NULL, "\n");

	/*
	 * Fail if the entry shares its line with a list item's dash, or if an alias refers to it.
	 */
	editor->patch->failed |=
		!line_is_blank_before(file->text, start) || is_referred_to(editor, old);
	patch_replace(editor->patch, file->name, lines,
		      text("%s%s%s", comments_in(file, lines, column), j_join(added, ending),
			   new ? ending : ""));
}

static size_t skip_comma(const char *content, size_t offset)
{
	size_t next = offset;

	while (content[next += strspn(content + next, BLANKS)] == '#')
		next = line_after(content, next);
	return content[next] == ',' ? next + 1 : offset;
}

static bool is_removed(const struct yaml_editor *editor, const struct syntax_node *node)
{
	return change_of(editor, node) && !change_of(editor, node)->new;
}

static const struct syntax_node *last_kept(const struct yaml_editor *editor,
					   const struct syntax_node *collection)
{
	const struct syntax_node *last = NULL;

	FOREACH_ITEM(child, collection->children)
		last = is_removed(editor, child) ? last : child;
	return last;
}

/*
 * Removes an entry of a flow collection with the comma after it. The last entry is removed with the
 * comma before it, unless a comment is in between.
 */
static void remove_flow_entry(struct yaml_editor *editor, const struct syntax_node *old)
{
	const struct syntax_file *file = old->file;
	const struct syntax_node *kept = last_kept(editor, old->parent);
	struct range range = { entry_start(old), skip_comma(file->text, old->range.end) };
	const struct range with_gap = { kept ? kept->range.end : range.start, range.end };

	if (range.end > old->range.end)
		range.end += strspn(file->text + range.end, " \t");
	else if (with_gap.start < range.start && !*comments_in(file, with_gap, 0))
		range = with_gap;
	editor->patch->failed |= *comments_in(file, range, 0) || is_referred_to(editor, old) ||
				 old->anchor || old->tag;
	if (line_is_blank_before(file->text, range.start) &&
	    range.end == end_of_line(file->text, range.end))
		patch_remove_lines(editor->patch, file->name, range);
	else
		patch_replace(editor->patch, file->name, range, "");
}

static void replace_node(struct yaml_editor *editor, const struct syntax_node *old,
			 const struct syntax_node *new)
{
	const struct syntax_file *file = old->file;
	struct range range = old->range;
	bool simple = old->children.n == 0 && old->style != '|' && old->style != '>';

	if (is_in_flow(old) || (simple && !yaml_is_block(new))) {
		editor->patch->failed |= *comments_in(file, range, 0) != '\0';
		patch_replace(editor->patch, file->name, range,
			      text("%s%s", range.start == range.end ? " " : "",
				   yaml_inline_text(new, is_in_flow(old))));
	} else if (simple && old->key && !new->tag) {
		/* Leave the key in place, with any comment that follows it. */
		while (strchr(" \t", file->text[range.start - 1]))
			range.start--;
		patch_replace(editor->patch, file->name, range, "");
		patch_add_lines(editor->patch, file->name, range.end,
				yaml_block_children(new, file, column_of(old, entry_start(old))));
	} else {
		replace_block_entry(editor, old, new);
	}
}

static void add_to_flow(struct yaml_editor *editor, const struct syntax_node *collection,
			const json_t *entries)
{
	const struct syntax_file *file = collection->file;
	const struct syntax_node *last = last_kept(editor, collection);

	if (!last) {
		patch_insert(editor->patch, file->name, collection->range.start + 1,
			     j_join(entries, ", "));
		return;
	}

	size_t end = last->range.end, start = entry_start(last);
	bool has_comma = skip_comma(file->text, end) > end;

	if (!line_is_blank_before(file->text, start) ||
	    end_of_line(file->text, end) >= collection->range.end ||
	    last != collection->children.items[collection->children.n - 1] ||
	    skip_comma(file->text, end) > end_of_line(file->text, end)) {
		patch_insert(editor->patch, file->name, end, text(", %s", j_join(entries, ", ")));
		return;
	}

	/* The existing entries are on separate lines, so add the new ones in the same way. */
	const char *indent = line_indent(file->text, start);

	patch_insert(editor->patch, file->name, end, has_comma ? "" : ",");
	patch_add_lines(editor->patch, file->name, end,
			text("%s%s%s", indent, j_join(entries, text(",\n%s", indent)),
			     has_comma ? "," : ""));
}

/* Returns a pooled array with the text of each entry that is being added to a collection. */
static json_t *added_entries(const struct yaml_editor *editor, const struct syntax_node *collection)
{
	json_t *entries = pool_json(json_array());
	size_t column = column_of(collection, collection->range.start);

	FOREACH_ITEM(change, editor->changes)
		if (change->parent == collection && !change->old)
			j_add_str(entries,
				  collection->style ?
					  yaml_flow_entry(change->new) :
					  yaml_block_entry(change->new, collection->file, column));
	return entries;
}

static bool is_left_empty(const struct yaml_editor *editor, const struct syntax_node *collection)
{
	return !last_kept(editor, collection) && !j_at(added_entries(editor, collection), 0);
}

/*
 * Removes the collections that the changes leave empty. An explicit empty collection is written
 * instead if removal would expose a merged or inherited value.
 */
static void drop_empty_collections(struct yaml_editor *editor)
{
	for (size_t i = 0; i < editor->changes.n; i++) {
		struct syntax_node *block = editor->changes.items[i]->parent;

		if (!block->parent || change_of(editor, block) || !is_left_empty(editor, block) ||
		    (block->style && (block->anchor || *comments_in(block->file, block->range, 0))))
			continue;

		struct syntax_node *empty = yaml_new(block->type, block->key, NULL);

		empty->tag = block->tag;
		yaml_change(editor, block->parent, block,
			    block->tag || syntax_own_member(block->parent, "<<") ? empty : NULL);
	}
}

static bool is_within_a_change(const struct yaml_editor *editor, const struct syntax_node *node)
{
	return node && (change_of(editor, node) || is_within_a_change(editor, node->parent));
}

static bool is_first_addition(const struct yaml_editor *editor, const struct yaml_change *addition)
{
	FOREACH_ITEM(change, editor->changes)
		if (change->parent == addition->parent && !change->old)
			return change == addition;
	return false;
}

static void finish_change(struct yaml_editor *editor, const struct yaml_change *change)
{
	const struct syntax_node *parent = change->parent;

	if (change->old && change->new)
		replace_node(editor, change->old, change->new);
	else if (change->old && parent->style)
		remove_flow_entry(editor, change->old);
	else if (change->old)
		replace_block_entry(editor, change->old, NULL);
	else if (!is_first_addition(editor, change))
		return;
	else if (parent->style)
		add_to_flow(editor, parent, added_entries(editor, parent));
	else
		patch_add_lines(editor->patch, parent->file->name,
				(last_kept(editor, parent) ?: parent)->range.end,
				j_join(added_entries(editor, parent), "\n"));
}

static int depth_of(const struct syntax_node *node)
{
	return node ? 1 + depth_of(node->parent) : 0;
}

void yaml_editor_finish(struct yaml_editor *editor)
{
	int deepest = 0;

	drop_empty_collections(editor);
	FOREACH_ITEM(change, editor->changes)
		deepest = (int)max64(deepest, depth_of(change->parent));
	/*
	 * Apply the deepest changes first. A block and its parent may end on the same line, and
	 * lines added to the inner block must come first.
	 */
	for (int depth = deepest; depth > 0; depth--)
		FOREACH_ITEM(change, editor->changes)
			if (depth_of(change->parent) == depth &&
			    !is_within_a_change(editor, change->parent))
				finish_change(editor, change);
}
