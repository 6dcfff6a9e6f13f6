#include "rules/fixes/ignore.h"

#include "lib/edit/source.h"
#include "lib/edit/yaml-syntax.h"
#include "lib/pattern.h"
#include "rules/finding.h"
#include "rules/judge.h"

#define MARKER "tts-preflight:"
#define COMMENT "[#;][ \t]*" MARKER "[ \t]*ignore[ \t:]+(.*)"

/* Scope of an ignore comment: one Compose service, or else all findings in a range of the file. */
struct coverage {
	const char *service;
	struct range range;
};

struct candidate_finding {
	const json_t *finding;
	const struct container *container;
};

/*
 * Returns the member of a YAML block map that contains the comment at `offset`, or that the comment
 * is directly above.
 */
static const struct syntax_node *member_around(const struct syntax_node *map, size_t offset)
{
	const char *content = map->file->text;
	size_t column = offset - start_of_line(content, offset);
	const struct syntax_node *previous = NULL;
	bool indented = column > map->range.start - start_of_line(content, map->range.start);

	FOREACH_ITEM(member, map->children) {
		if (member->range.end > offset)
			return previous && indented && member->key_range.start > offset ? previous :
											  member;
		previous = member;
	}
	return indented ? previous : NULL;
}

static struct coverage coverage_in_yaml(const struct syntax_file *file, size_t offset)
{
	const struct syntax_node *root = file->documents.items[0], *entry;

	FOREACH_ITEM(document, file->documents)
		root = document->range.start < offset ? document : root;
	entry = root->type == SYNTAX_MAP && offset > root->range.start ?
			member_around(root, offset) :
			NULL;
	if (!entry || (streq(entry->key, "services") && offset < entry->key_range.start))
		return (struct coverage){ .range = { 0, strlen(file->text) } };
	if (streq(entry->key, "services") && entry->type == SYNTAX_MAP &&
	    member_around(entry, offset))
		return (struct coverage){ member_around(entry, offset)->key };
	return (struct coverage){ .range = { entry->key_range.start, entry->range.end } };
}

/*
 * True if an ignore comment at the end of a line applies to a finding. It covers its own line and,
 * after a YAML key, the block below that key.
 */
static bool trailing_comment_covers(const struct candidate_finding *c, const char *file,
				    const struct syntax_file *yaml, size_t offset)
{
	const char *content = source_text(file);
	int64_t first = line_number(content, offset), last = first,
		line = j_int(c->finding, "line");
	size_t start = start_of_line(content, offset);

	if (yaml)
		FOREACH_ITEM(node, yaml->nodes) {
			if (!node->key || node->key_range.start < start ||
			    node->key_range.start > offset)
				continue;
			if (streq(node->parent->key, "services") && c->container)
				return streq(node->key, c->container->source.compose_service);
			last = max64(last, line_number(content, node->range.end));
		}
	return source_named(j_str(c->finding, "file")) == source_named(file) && first <= line &&
	       line <= last;
}

/* True if the ignore comment at `offset` in `file` applies to a finding. */
static bool covers(const struct candidate_finding *c, const char *file, size_t offset)
{
	const char *content = source_text(file), *own = j_str(c->finding, "file");
	bool in_this_file = source_named(own) == source_named(file);
	bool in_project = c->container && c->container->source.project;
	const struct syntax_file *yaml = in_globs("*.yaml,*.yml", file) ? syntax_of(file) : NULL;

	if (yaml && syntax_is_in_scalar(yaml, offset))
		return false;
	if (!line_is_blank_before(content, offset))
		return trailing_comment_covers(c, file, yaml, offset);
	if (!yaml || !in_project)
		return in_this_file || !in_project;

	const struct coverage coverage = coverage_in_yaml(yaml, offset);
	size_t place = end_of_line(content, line_offset(content, j_int(c->finding, "line")));

	if (coverage.service)
		return streq(coverage.service, c->container->source.compose_service);
	return coverage.range.start == 0 || (in_this_file && coverage.range.start <= place &&
					     start_of_line(content, place) <= coverage.range.end);
}

/*
 * Finds the next ignore comment at or after `*offset`, and stores its position there. Returns a
 * pooled array of the words after "ignore", or NULL.
 */
static json_t *next_comment(const char *content, size_t *offset)
{
	for (const char *s = content ? content + *offset : NULL; s && (s = strstr(s, MARKER));
	     s++) {
		size_t start = (size_t)(s - content), end = end_of_line(content, start);

		while (start > 0 && strchr(" \t", content[start - 1]))
			start--;
		start -= start > 0;

		const char *words = pattern_capture(
			"^" COMMENT, text_in_range(content, (struct range){ start, end }));

		if (words) {
			*offset = start;
			return pool_json(j_split(words, ", \t"));
		}
	}
	return NULL;
}

static bool file_ignores(const struct candidate_finding *c, const char *file)
{
	const char *content = source_text(file);
	size_t offset = 0;

	for (const json_t *words; (words = next_comment(content, &offset));
	     offset = line_after(content, offset))
		if (j_has(words, j_str(c->finding, "rule")) && covers(c, file, offset))
			return true;
	return false;
}

const char *ignore_comment_fault(const char *file)
{
	const char *content = source_text(file);
	size_t offset = 0;

	for (const json_t *words; (words = next_comment(content, &offset));
	     offset = line_after(content, offset))
		J_FOREACH_STR(word, words)
			if ((J_INDEX(word) == 0 || matches_pattern("[a-z]+\\.[a-z-]+", word)) &&
			    !rule_by_id(word))
				return text("%s:%lld: there is no rule \"%s\" to ignore", file,
					    (long long)line_number(content, offset), word);
	return NULL;
}

static bool is_ignored(const struct candidate_finding *c, const json_t *rules)
{
	if (j_has(rules, j_str(c->finding, "rule")) || file_ignores(c, j_str(c->finding, "file")))
		return true;
	J_FOREACH_STR(file, c->container ? source_files(&c->container->source) : NULL)
		if (file_ignores(c, file))
			return true;
	return false;
}

static void mark_ignored(json_t *finding)
{
	if (!j_is(finding, "status", "warn"))
		leaves_open(finding);
	j_set(finding, "ignored", j_get(finding, "status"));
	j_set_str(finding, "status", "skip");
	j_set_str(finding, "message", text("ignored: %s", j_str(finding, "message")));
	decides(finding, BASIS_NONE);
}

static bool is_trouble(const json_t *finding)
{
	return in_words("fail warn unknown", j_str(finding, "status"));
}

void findings_ignore(const json_t *findings, const struct container *container, const json_t *rules)
{
	json_auto_t *silenced = json_array();

	J_FOREACH(finding, findings)
		if (is_trouble(finding) &&
		    is_ignored(&(struct candidate_finding){ finding, container }, rules)) {
			j_add_once(silenced, j_str(finding, "rule"));
			mark_ignored(finding);
		}
	/*
	 * A finding that an ignored finding made obsolete is not shown, so it must not fail the
	 * audit either.
	 */
	J_FOREACH(finding, findings)
		if (is_trouble(finding) && j_has(silenced, j_str(finding, "obsoleted_by")))
			mark_ignored(finding);
}
