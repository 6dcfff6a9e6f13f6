#include "lib/edit/yaml-syntax.h"

#include <yaml.h>

#include "lib/edit/source.h"
#include "lib/formats/yaml.h"

#define BLANKS " \t\r\n"
#define USUAL_INDENT 2

struct syntax_parser {
	struct syntax_file *file;
	yaml_parser_t parser;
	yaml_event_t event;
	json_t *anchors; /* maps each anchor name to its node's index in file->nodes */
	bool failed, knows_map_indent, knows_list_indent;
	size_t line, column, offset; /* The last mark that was converted to an offset. */
};

/*
 * Converts a libyaml mark, which counts characters, to a byte offset. Marks mostly move forward, so
 * each search starts from the previous mark.
 */
static size_t offset_of(struct syntax_parser *p, yaml_mark_t mark)
{
	const char *content = p->file->text;

	for (; p->line > mark.line; p->line--, p->column = 0)
		p->offset = start_of_line(content, start_of_line(content, p->offset) - 1);
	for (; p->line < mark.line && strchr(content + p->offset, '\n'); p->line++, p->column = 0)
		p->offset = line_after(content, p->offset);
	if (p->column > mark.column) {
		p->offset = start_of_line(content, p->offset);
		p->column = 0;
	}
	if (p->offset == 0 && startswith(content, "\ufeff"))
		p->offset = strlen("\ufeff");
	for (; p->column < mark.column && content[p->offset]; p->column++)
		while ((content[++p->offset] & 0xc0) == 0x80)
			continue;
	return p->offset;
}

static bool next_event(struct syntax_parser *p, yaml_event_type_t end)
{
	yaml_event_delete(&p->event);
	p->failed = p->failed || !yaml_parser_parse(&p->parser, &p->event);
	return !p->failed && p->event.type != end;
}

/* Skips the anchor and the tag before a node, with the blanks and comments that follow them. */
static size_t skip_properties(const char *content, size_t offset, int properties)
{
	while (properties-- > 0) {
		offset += strcspn(content + offset, BLANKS);
		while (content[offset += strspn(content + offset, BLANKS)] == '#')
			offset = line_after(content, offset);
	}
	return offset;
}

static void read_scalar(const struct syntax_parser *p, struct syntax_node *node)
{
	const char *content = p->file->text;

	node->value = pool_string((const char *)p->event.data.scalar.value);
	node->range.start = (size_t)min64((int64_t)node->range.start, (int64_t)node->range.end);
	node->literal = p->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
	if (!node->literal)
		node->style = content[node->range.start];
	/* libyaml includes trailing blank lines in a block scalar; exclude them from the range. */
	while (node->range.end > node->range.start && strchr(BLANKS, content[node->range.end - 1]))
		node->range.end--;
}

static size_t column_of(const struct syntax_parser *p, size_t offset)
{
	return offset - start_of_line(p->file->text, offset);
}

static void note_indent(struct syntax_parser *p, const struct syntax_node *member)
{
	if (member->style || member->children.n == 0)
		return;

	size_t own = column_of(p, member->range.start), key = column_of(p, member->key_range.start);

	if (member->type == SYNTAX_MAP && !p->knows_map_indent && own > key) {
		p->file->map_indent = own - key;
		p->knows_map_indent = true;
	} else if (member->type == SYNTAX_LIST && !p->knows_list_indent && own >= key) {
		p->file->list_indent = own - key;
		p->knows_list_indent = true;
	}
}

static struct syntax_node *read_node(struct syntax_parser *p, struct syntax_node *parent,
				     int depth);

static struct syntax_node *read_member(struct syntax_parser *p, struct syntax_node *map, int depth)
{
	const struct range place = { offset_of(p, p->event.start_mark),
				     offset_of(p, p->event.end_mark) };
	const char *key = p->event.type == YAML_SCALAR_EVENT ?
				  pool_string((const char *)p->event.data.scalar.value) :
				  NULL;

	p->failed |= !key;
	if (!next_event(p, YAML_NO_EVENT))
		return NULL;

	struct syntax_node *member = read_node(p, map, depth);

	member->key = key;
	member->key_range = place;
	j_set_int(map->positions, key, (int64_t)map->children.n);
	note_indent(p, member);
	return member;
}

static void read_collection(struct syntax_parser *p, struct syntax_node *node, int depth)
{
	bool is_map = node->type == SYNTAX_MAP;
	bool flow = is_map ? p->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE :
			     p->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;

	if (flow)
		node->style = is_map ? '{' : '[';
	if (is_map)
		node->positions = pool_json(json_object());
	p->failed |= depth > YAML_DEPTH_MAX;
	while (next_event(p, is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
		struct syntax_node *child =
			is_map ? read_member(p, node, depth + 1) : read_node(p, node, depth + 1);

		if (child) {
			LIST_APPEND(node->children, child);
			node->range.end = child->range.end;
		}
	}
	if (flow && !p->failed)
		node->range.end = offset_of(p, p->event.end_mark);
}

static void read_alias(struct syntax_parser *p, struct syntax_node *node)
{
	node->type = SYNTAX_ALIAS;
	node->value = pool_string((const char *)p->event.data.alias.anchor);

	int64_t position = j_int(json_object_get(p->anchors, node->value), "");

	p->failed |= position < 0;
	if (p->failed)
		return;
	node->target = p->file->nodes.items[position];
	LIST_APPEND(node->target->aliases, node);
}

static struct syntax_node *read_node(struct syntax_parser *p, struct syntax_node *parent, int depth)
{
	const yaml_event_t *e = &p->event;
	size_t position = p->file->nodes.n, start = offset_of(p, e->start_mark);
	struct syntax_node *node = POOL_NEW(struct syntax_node, .file = p->file, .parent = parent,
					    .range = { start, offset_of(p, e->end_mark) },
					    .index = (int64_t)e->start_mark.index);

	LIST_APPEND(p->file->nodes, node);
	if (e->type == YAML_ALIAS_EVENT) {
		read_alias(p, node);
		return node;
	}
	/* Scalar, sequence and mapping events all have the anchor and tag at the same offsets. */
	node->anchor = pool_string((const char *)e->data.scalar.anchor);
	node->tag = pool_string((const char *)e->data.scalar.tag);
	node->range.start = skip_properties(p->file->text, start, !!node->anchor + !!node->tag);
	if (e->type == YAML_SCALAR_EVENT) {
		read_scalar(p, node);
	} else {
		node->type = e->type == YAML_MAPPING_START_EVENT ? SYNTAX_MAP : SYNTAX_LIST;
		read_collection(p, node, depth);
	}
	if (node->anchor)
		j_set_int(p->anchors, node->anchor, (int64_t)position);
	return node;
}

/*
 * True if the text has a lone CR, U+0085, U+2028 or U+2029. YAML treats these as line breaks but
 * lib/edit/lines.h does not, so line numbers would disagree.
 */
static bool has_unusual_line_breaks(const char *content)
{
	for (const char *s = content; (s = strchr(s, '\r')); s++)
		if (s[1] != '\n')
			return true;
	return contains(content, "\xc2\x85") || contains(content, "\u2028") ||
	       contains(content, "\u2029");
}

static bool parse(struct syntax_file *file)
{
	json_auto_t *anchors = json_object();
	struct syntax_parser p = { file, .anchors = anchors,
				   .failed = has_unusual_line_breaks(file->text) };

	if (!yaml_parser_initialize(&p.parser))
		must(NULL);
	yaml_parser_set_input_string(&p.parser, (const unsigned char *)file->text,
				     strlen(file->text));
	while (next_event(&p, YAML_STREAM_END_EVENT))
		if (p.event.type == YAML_DOCUMENT_START_EVENT && next_event(&p, YAML_NO_EVENT)) {
			struct syntax_node *document = read_node(&p, NULL, 0);

			LIST_APPEND(file->documents, document);
		}
	yaml_event_delete(&p.event);
	yaml_parser_delete(&p.parser);
	if (!p.knows_list_indent)
		file->list_indent = file->map_indent;
	return !p.failed;
}

static void forget(void *cached)
{
	((struct source_file *)cached)->syntax = NULL;
}

const struct syntax_file *syntax_of(const char *name)
{
	struct source_file *source = source_named(name);

	if (!source)
		return NULL;
	if (!source->syntax || source->syntax->text != source->text) {
		source->syntax = POOL_NEW(struct syntax_file, pool_string(name), source->text,
					  .map_indent = USUAL_INDENT);
		pool_with(source, forget);
		if (!parse(source->syntax))
			source->syntax->documents.n = 0;
	}
	return source->syntax->documents.n > 0 ? source->syntax : NULL;
}

struct syntax_node *syntax_at(const struct syntax_file *file, int64_t index)
{
	size_t low = 0, high = file ? file->nodes.n : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (file->nodes.items[middle]->index < index)
			low = middle + 1;
		else
			high = middle;
	}
	return file && low < file->nodes.n && file->nodes.items[low]->index == index ?
		       file->nodes.items[low] :
		       NULL;
}

struct syntax_node *syntax_resolve(struct syntax_node *node)
{
	return node && node->target ? node->target : node;
}

struct syntax_node *syntax_own_member(const struct syntax_node *map, const char *key)
{
	if (!map || map->type != SYNTAX_MAP)
		return NULL;
	if (map->positions) {
		int64_t position = j_int(json_object_get(map->positions, key), "");

		return position >= 0 ? map->children.items[position] : NULL;
	}
	FOREACH_ITEM(member, map->children)
		if (streq(member->key, key))
			return member;
	return NULL;
}

struct syntax_node *syntax_member(struct syntax_node *map, const char *key)
{
	struct syntax_node *member = syntax_own_member(syntax_resolve(map), key);
	struct syntax_node *merged = syntax_resolve(syntax_own_member(syntax_resolve(map), "<<"));

	if (member || !merged)
		return member;
	if (merged->type == SYNTAX_MAP)
		return syntax_member(merged, key);
	FOREACH_ITEM(part, merged->children)
		member = member ?: syntax_member(part, key);
	return member;
}

struct syntax_node *syntax_merged_into(const struct syntax_node *alias)
{
	const struct syntax_node *holder =
		alias->parent && alias->parent->type == SYNTAX_LIST ? alias->parent : alias;

	return streq(holder->key, "<<") ? holder->parent : NULL;
}

bool syntax_is_in_scalar(const struct syntax_file *file, size_t offset)
{
	FOREACH_ITEM(node, file->nodes)
		if (node->type == SYNTAX_SCALAR && node->range.start < offset &&
		    offset < node->range.end)
			return true;
	return false;
}
