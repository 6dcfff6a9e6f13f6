#include "lib/formats/yaml.h"

#include <errno.h>
#include <yaml.h>

#define BYTES_IN_A_NODE 64

struct loader {
	const struct yaml_reader *reader;
	yaml_parser_t parser;
	yaml_event_t event;
	json_t *anchors;
	const char *error;
};

const char *yaml_error(const json_t *node, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	const char *cause = vtext(format, ap);
	va_end(ap);
	return text("%s:%s: %s", j_show(node, "file"), j_show(node, "line"), cause);
}

const char *yaml_spend(int64_t *budget, int64_t nodes, const json_t *place)
{
	*budget -= nodes;
	if (*budget >= 0)
		return NULL;
	return yaml_error(place,
			  "the project has over %d values once aliases and extends are expanded",
			  YAML_NODES_MAX);
}

json_t *yaml_node_at(const json_t *place, const char *type, const char *value)
{
	static const char *const kept[] = { "file",    "directory", "line", "index",
					    "written", "unset",	    "uses" };
	json_t *node = json_pack("{ss si}", "type", type, "size", 1);

	FOREACH_ROW(key, kept)
		if (j_get(place, *key))
			j_set(node, *key, j_get(place, *key));
	if (value)
		j_set_str(node, "value", value);
	return node;
}

static json_t *node_at_mark(const struct loader *l, const char *type, yaml_mark_t mark)
{
	json_t *node = yaml_node_at(l->reader->stamp, type, NULL);

	j_set_int(node, "line", (int64_t)mark.line + 1);
	j_set_int(node, "index", (int64_t)mark.index);
	return node;
}

/*
 * Records libyaml's syntax error. Tabs get a separate message, because libyaml only reports a
 * character that cannot start any token.
 */
static void note_syntax_error(struct loader *l)
{
	const yaml_parser_t *p = &l->parser;
	json_auto_t *place = node_at_mark(l, "null", p->problem_mark);
	const char *problem = either(p->problem, "out of memory");

	if (p->error == YAML_READER_ERROR)
		l->error =
			text("%s: byte %zu: %s", j_show(place, "file"), p->problem_offset, problem);
	else if (p->error == YAML_SCANNER_ERROR && *p->buffer.pointer == '\t')
		l->error = yaml_error(place, "found a tab, but YAML must be indented with spaces");
	else if (p->context && p->context_mark.line != p->problem_mark.line)
		l->error = yaml_error(place, "%s, %s that starts on line %zu", problem, p->context,
				      p->context_mark.line + 1);
	else
		l->error = yaml_error(place, "%s", problem);
}

/* Reads the next event. Returns false on an error or if the event is of type `end`. */
static bool next_event(struct loader *l, yaml_event_type_t end)
{
	if (l->error)
		return false;
	yaml_event_delete(&l->event);
	if (!yaml_parser_parse(&l->parser, &l->event))
		note_syntax_error(l);
	return !l->error && l->event.type != end;
}

/*
 * Normalizes a number as Compose does: 010 becomes 8, and 1.10 becomes 1.1. Returns NULL if the
 * text is not a number.
 */
static const char *number_in(const char *plain)
{
	char *end;

	if (!strchr("+-.0123456789", *plain) || !strpbrk(plain, "0123456789"))
		return NULL;
	errno = 0;

	long long whole =
		startswith(plain, "0o") ? strtoll(plain + 2, &end, 8) : strtoll(plain, &end, 0);
	if (!*end && errno == 0)
		return text("%lld", whole);

	double real = strtod(plain, &end);
	return *end || strpbrk(plain, "xX") ? NULL : text("%.15g", real);
}

static json_t *load_scalar(struct loader *l, bool is_key)
{
	const struct yaml_reader *reader = l->reader;
	const char *written = (const char *)l->event.data.scalar.value, *value = written;
	const char *tag = (const char *)l->event.data.scalar.tag, *type = "string", *problem = NULL;
	bool plain = l->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !is_key &&
		     !streq(tag, YAML_STR_TAG);

	if (plain && (!*written || in_words("~ null Null NULL", written)))
		return node_at_mark(l, "null", l->event.start_mark);
	if (plain && in_words("true True TRUE false False FALSE", written)) {
		type = "bool";
		value = lower_case(written);
	} else if (plain && number_in(written)) {
		type = "number";
		value = number_in(written);
	}

	json_t *node = node_at_mark(l, type, l->event.start_mark);
	if (!is_key && reader->substitute && strchr(value, '$'))
		value = reader->substitute(value, node, reader->data, &problem);
	if (!value)
		l->error = yaml_error(node, "%s", problem);
	j_set_str(node, "written", written);
	j_set_str(node, "value", either(value, ""));
	j_set_int(node, "size", 1 + (int64_t)strlen(either(value, "")) / BYTES_IN_A_NODE);
	return node;
}

static json_t *load_node(struct loader *l, int depth, bool is_key);

static void add_size(json_t *node, const json_t *child)
{
	j_set_int(node, "size", add_known(j_int(node, "size"), j_int(child, "size")));
}

static json_t *load_list(struct loader *l, int depth)
{
	json_t *node = node_at_mark(l, "list", l->event.start_mark);
	json_t *items = j_array(node, "items");

	while (next_event(l, YAML_SEQUENCE_END_EVENT)) {
		json_t *item = load_node(l, depth + 1, false);

		add_size(node, item);
		json_array_append_new(items, item);
	}
	return node;
}

/*
 * Applies a << merge key. A map's own keys override merged keys, and an earlier merged map
 * overrides a later one.
 */
static void merge_into(struct loader *l, json_t *members, json_t *source)
{
	json_auto_t *alone = json_pack("[O]", source);

	J_FOREACH(map, j_get(source, "items") ?: alone)
		if (j_is(map, "type", "map"))
			json_object_update_missing(members, j_get(map, "members"));
		else
			l->error = either(l->error, yaml_error(map, "<< takes only maps"));
}

static void load_member(struct loader *l, json_t *node, json_t *own, int depth)
{
	json_auto_t *key = load_node(l, depth + 1, true);
	const char *name = j_str(key, "written");

	if (!l->error && !name)
		l->error = yaml_error(key, "a key must be plain text");
	if (!l->error && json_object_get(own, name))
		l->error = yaml_error(key, "the key %s appears twice", name);
	if (!next_event(l, YAML_NO_EVENT))
		return;

	bool is_alias = l->event.type == YAML_ALIAS_EVENT;
	json_t *value = load_node(l, depth + 1, false);

	/* Report a nested map or list at the line of its key, which is where users look for it. */
	if (!is_alias && !j_get(value, "value"))
		j_set(value, "line", j_get(key, "line"));
	add_size(node, value);
	json_object_set_new(own, name, value);
}

static json_t *load_map(struct loader *l, int depth)
{
	json_t *node = node_at_mark(l, "map", l->event.start_mark);
	json_t *members = j_object(node, "members");

	while (next_event(l, YAML_MAPPING_END_EVENT))
		load_member(l, node, members, depth);

	json_auto_t *merged = json_incref(json_object_get(members, "<<"));
	json_object_del(members, "<<");
	if (merged)
		merge_into(l, members, merged);
	return node;
}

static json_t *load_alias(struct loader *l)
{
	const char *name = (const char *)l->event.data.alias.anchor;
	json_t *anchored = json_object_get(l->anchors, name);
	json_auto_t *place = node_at_mark(l, "null", l->event.start_mark);

	if (anchored)
		l->error = yaml_spend(l->reader->budget, j_int(anchored, "size"), place);
	else
		l->error =
			yaml_error(place, "the anchor &%s is not defined before this alias", name);
	return json_incref(anchored ?: place);
}

/* Loads the node at the current event. Always returns a new reference, even after an error. */
static json_t *load_node(struct loader *l, int depth, bool is_key)
{
	const yaml_event_t *e = &l->event;
	bool scalar = e->type == YAML_SCALAR_EVENT, list = e->type == YAML_SEQUENCE_START_EVENT;
	json_t *node;

	if (e->type == YAML_ALIAS_EVENT)
		return load_alias(l);

	/* Scalar, sequence and mapping events all have the anchor and tag at the same offsets. */
	json_auto_t *anchor = j_string((const char *)e->data.scalar.anchor);
	json_auto_t *tag = j_string((const char *)e->data.scalar.tag);

	if (depth > YAML_DEPTH_MAX) {
		node = node_at_mark(l, "null", e->start_mark);
		l->error = yaml_error(node, "the YAML is nested more than %d levels deep",
				      YAML_DEPTH_MAX);
	} else if (scalar) {
		node = load_scalar(l, is_key);
	} else {
		node = list ? load_list(l, depth) : load_map(l, depth);
	}
	if (startswith(j_str(tag, ""), "!"))
		j_set(node, "tag", tag);
	if (j_str(anchor, ""))
		j_set(l->anchors, j_str(anchor, ""), node);
	if (!l->error && !is_key)
		l->error = yaml_spend(l->reader->budget, scalar ? j_int(node, "size") : 1, node);
	return node;
}

json_t *yaml_parse(const char *content, const struct yaml_reader *reader, const char **ret_error)
{
	json_auto_t *anchors = json_object(), *documents = json_array();
	struct loader l = { reader, .anchors = anchors };

	if (!yaml_parser_initialize(&l.parser))
		must(NULL);
	/* No encoding is set, so that libyaml detects a byte order mark itself. */
	yaml_parser_set_input_string(&l.parser, (const unsigned char *)content, strlen(content));
	while (next_event(&l, YAML_STREAM_END_EVENT))
		if (l.event.type == YAML_DOCUMENT_START_EVENT && next_event(&l, YAML_NO_EVENT))
			json_array_append_new(documents, load_node(&l, 0, false));
	yaml_event_delete(&l.event);
	yaml_parser_delete(&l.parser);
	*ret_error = l.error;
	return l.error ? NULL : json_incref(documents);
}

json_t *yaml_get(const json_t *node, const char *path)
{
	while (*path) {
		size_t n = strcspn(path, ".");

		node = json_object_getn(j_get(node, "members"), path, n);
		path += n + (path[n] == '.');
	}
	return j_is(node, "type", "null") ? NULL : (json_t *)node;
}

const char *yaml_value(const json_t *node, const char *path)
{
	return j_str(yaml_get(node, path), "value");
}

json_t *yaml_items(const json_t *node, const char *path)
{
	return j_get(yaml_get(node, path), "items");
}

json_t *yaml_members(const json_t *node, const char *path)
{
	return j_get(yaml_get(node, path), "members");
}
