#include "lib/formats/udev-rules.h"

#include <fnmatch.h>

#define BLANKS " \t\r"
#define MATCH_KEYS \
	"ACTION ATTRS CONST DEVPATH DRIVER DRIVERS KERNEL KERNELS RESULT SUBSYSTEM SUBSYSTEMS TAGS TEST"
#define ASSIGNED_KEYS "GOTO GROUP LABEL MODE OPTIONS OWNER RUN SECLABEL"
#define COMMAND_KEYS "IMPORT PROGRAM" /* keys that are matches with any operator */
#define OTHER_KEYS "ATTR ENV NAME SYMLINK SYSCTL TAG"

bool udev_is_match(const json_t *term)
{
	return in_words("== !=", j_str(term, "operator")) ||
	       in_words(COMMAND_KEYS, j_str(term, "key"));
}

bool udev_term_holds(const json_t *term, const char *value)
{
	_cleanup_free_ char *patterns = must(strdup(j_str(term, "value")));
	int flags = j_true(term, "any_case") ? FNM_CASEFOLD : 0;
	bool matched = false;

	for (char *rest = patterns; rest && !matched;)
		matched = fnmatch(strsep(&rest, "|"), value, flags) == 0;
	return matched != j_is(term, "operator", "!=");
}

const json_t *udev_assignment(const json_t *rule, const char *key)
{
	const json_t *last = NULL;

	J_FOREACH(term, j_get(rule, "terms"))
		if (j_is(term, "key", key) && !udev_is_match(term))
			last = term;
	return last;
}

const json_t *udev_condition(const json_t *rule, const char *key)
{
	J_FOREACH(term, j_get(rule, "terms"))
		if (j_is(term, "key", key) && udev_is_match(term))
			return term;
	return NULL;
}

const char *udev_term_text(const json_t *term)
{
	const char *attribute = j_str(term, "attribute");
	struct buffer b;
	FILE *f = buffer_begin(&b);

	fprintf(f, "%s%s%s\"", j_str(term, "key"), attribute ? text("{%s}", attribute) : "",
		j_str(term, "operator"));
	for (const char *s = j_str(term, "value"); *s; s++)
		fprintf(f, "%s%c", *s == '"' ? "\\" : "", *s);
	fputc('"', f);
	return buffer_end(&b);
}

static const char *key_fault(const json_t *term)
{
	const char *key = j_str(term, "key");

	if (in_words(MATCH_KEYS, key))
		return udev_is_match(term) ? NULL :
					     text("%s can only be matched, so it needs ==", key);
	if (in_words(ASSIGNED_KEYS, key))
		return udev_is_match(term) ? text("%s can only be assigned, so it needs =", key) :
					     NULL;
	return in_words(COMMAND_KEYS " " OTHER_KEYS, key) ? NULL :
							    text("\"%s\" is not a valid key", key);
}

/*
 * Parses the quoted value at `s`, unescaping it in place. Returns the position after it, or NULL.
 */
static char *parse_value(json_t *term, char *s)
{
	size_t prefix = strspn(s, "ei");
	char *value = s + prefix + 1, *out = value;

	if (s[prefix] != '"')
		return NULL;
	if (memchr(s, 'i', prefix))
		j_set_bool(term, "any_case", true);
	for (s = value; *s != '"'; s++) {
		if (!*s)
			return NULL;
		s += s[0] == '\\' && s[1] == '"';
		*out++ = *s;
	}
	*out = '\0';
	j_set_str(term, "value", value);
	return s + 1;
}

/* Parses one term and advances `at` past it. Returns NULL, or an error message. */
static const char *parse_term(json_t *term, char **at)
{
	char *s = *at;
	int n = (int)strcspn(s, BLANKS "={!+-:");

	if (*s == '#')
		return "a comment needs a line of its own";
	if (startswith(s, "\ufeff"))
		return "it starts with a byte order mark";
	j_set_str(term, "key", text("%.*s", n, s));
	s += n;
	if (*s == '{' && strchr(s, '}')) {
		n = (int)strcspn(++s, "}");
		j_set_str(term, "attribute", text("%.*s", n, s));
		s += n + 1;
	}
	s += strspn(s, BLANKS);
	if (*s && strchr("=!+-:", *s) && s[1] == '=')
		n = 2;
	else if (*s == '=')
		n = 1;
	else
		return text("\"%s\" has no operator", j_str(term, "key"));
	j_set_str(term, "operator", text("%.*s", n, s));
	*at = parse_value(term, s + n + strspn(s + n, BLANKS));
	if (!*at)
		return text("the value of %s is not in plain double quotes", j_str(term, "key"));
	return key_fault(term);
}

static void parse_rule(json_t *rule, char *s, int64_t line)
{
	json_t *terms = j_array(rule, "terms");
	const char *fault = NULL;

	j_set_int(rule, "line", line);
	j_set_str(rule, "text", s);
	while (!fault && *(s += strspn(s, BLANKS ",")))
		fault = parse_term(j_add_object(terms), &s);
	if (fault) {
		j_set_str(rule, "fault", fault);
		json_array_clear(terms);
	}
}

json_t *udev_parse(const char *content)
{
	_cleanup_free_ char *joined = must(malloc(strlen(content) + 1));
	json_t *rules = json_array();
	char *end = joined;
	int64_t first = 0, line = 0;

	for (const char *s = content, *next; *s; s = next) {
		next = s + strcspn(s, "\r\n");
		s += strspn(s, " \t");

		size_t length = (size_t)(next - s);
		if (*next)
			next += startswith(next, "\r\n") ? 2 : 1;
		line++;
		if (*s == '#' || (length == 0 && !first))
			continue;
		first = first ?: line;
		end = mempcpy(end, s, length);
		if (length > 0 && end[-1] == '\\') {
			end--;
			continue;
		}
		*end = '\0';
		parse_rule(j_add_object(rules), joined, first);
		end = joined;
		first = 0;
	}
	if (first) {
		json_t *rule = j_add_object(rules);

		*end = '\0';
		parse_rule(rule, joined, first);
		j_set_str(rule, "fault", "the file ends in a backslash");
		json_array_clear(j_array(rule, "terms"));
	}
	return rules;
}
