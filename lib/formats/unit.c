#include "lib/formats/unit.h"

#include <limits.h>

#include "lib/formats/shell/script.h"
#include "lib/number.h"

#define BLANKS " \t\n\r"

/* Quadlet also trims Unicode spaces, which a unit pasted from a web page may have. */
static const char *const spaces[] = {
	" ", "\t", "\r", "\v", "\f", "\u00a0", "\u2002", "\u2003", "\u2009", "\u202f", "\u3000",
};

static char *trim(char *s)
{
	char *end = s + strlen(s);

	for (size_t before = SIZE_MAX; before != (size_t)(end - s);) {
		before = (size_t)(end - s);
		FOREACH_ROW(space, spaces) {
			size_t n = strlen(*space);

			if ((size_t)(end - s) >= n && memcmp(s, *space, n) == 0)
				s += n;
			if ((size_t)(end - s) >= n && memcmp(end - n, *space, n) == 0)
				end -= n;
		}
	}
	*end = '\0';
	return s;
}

struct parser {
	json_t *unit;
	json_t *file, *section; /* strings that all entries share */
	char *joined;		/* the logical line so far */
	size_t length;
	json_t *folds; /* {offset, line} for each physical line in `joined` */
};

static void add_fault(struct parser *p, int64_t line, const char *message, const char *remedy)
{
	json_array_append_new(j_array(p->unit, "faults"),
			      json_pack("{ss ss sO sI}", "message", message, "remedy", remedy,
					"file", p->file, "line", (json_int_t)line));
}

static void add_entry(struct parser *p, char *equals, int64_t line)
{
	const char *value = trim(equals + 1);
	json_t *entry = j_add_object(j_array(p->unit, "entries"));

	*equals = '\0';
	j_set(entry, "section", p->section);
	j_set_str(entry, "key", trim(p->joined));
	j_set_str(entry, "value", value);
	j_set(entry, "file", p->file);
	j_set_int(entry, "line", line);
	if (json_array_size(p->folds) < 2)
		return;
	J_FOREACH(fold, p->folds) {
		j_set_int(fold, "offset", max64(j_int(fold, "offset") - (value - p->joined), 0));
		json_array_append(j_array(entry, "folds"), fold);
	}
}

static void parse_logical_line(struct parser *p)
{
	int64_t line = j_int(json_array_get(p->folds, 0), "line");
	char *s = p->joined, *equals = strchr(s, '=');

	if (s[0] == '[' && p->length > 2 && strcspn(s + 1, "[]") == p->length - 2 &&
	    endswith(s, "]")) {
		json_decref(p->section);
		p->section = j_string(text("%.*s", (int)p->length - 2, s + 1));
	} else if (!equals || equals == s) {
		add_fault(p, line, "this line is not a [section], a key=value or a comment",
			  "remove it, or end the line before it with a backslash");
	} else if (!p->section) {
		add_fault(p, line, "this key comes before any [section]",
			  "put its section's heading, such as [Container], above it");
	} else {
		add_entry(p, equals, line);
	}
	p->length = 0;
	json_array_clear(p->folds);
}

/*
 * Adds a physical line to the current logical line. Comments and empty lines do not end a
 * continuation, and the parts are joined without a space.
 */
static void parse_physical_line(struct parser *p, const char *s, int64_t line)
{
	if (!*s || *s == '#' || *s == ';')
		return;

	bool continued = endswith(s, "\\");
	json_t *fold = j_add_object(p->folds);

	j_set_int(fold, "offset", (int64_t)p->length);
	j_set_int(fold, "line", line);
	p->length = (size_t)(stpcpy(p->joined + p->length, s) - p->joined) - continued;
	p->joined[p->length] = '\0';
	if (!continued)
		parse_logical_line(p);
}

void unit_parse(json_t *unit, const char *content, const char *file)
{
	const char *past_mark = startswith(content, "\ufeff");
	_cleanup_free_ char *copy = must(strdup(either(past_mark, content)));
	_cleanup_free_ char *joined = must(malloc(strlen(copy) + 1));
	json_auto_t *folds = json_array(), *name = j_string(file);
	struct parser p = { .unit = unit, .file = name, .joined = joined, .folds = folds };
	int64_t line = 1;

	j_array(unit, "entries");
	j_array(unit, "faults");
	if (past_mark)
		add_fault(&p, 1, "the file starts with a byte order mark",
			  "save it as UTF-8 without one");
	for (char *rest = copy; rest; line++)
		parse_physical_line(&p, trim(strsep(&rest, "\n")), line);
	if (p.length > 0)
		parse_logical_line(&p);
	json_decref(p.section);
}

static bool is_key(const json_t *entry, const char *section, const char *key)
{
	return j_is(entry, "key", key) && j_is(entry, "section", section);
}

const json_t *unit_last_written(const json_t *unit, const char *section, const char *key)
{
	const json_t *last = NULL;

	J_FOREACH(entry, j_get(unit, "entries"))
		if (is_key(entry, section, key))
			last = entry;
	return last;
}

const json_t *unit_last(const json_t *unit, const char *section, const char *key)
{
	const json_t *last = unit_last_written(unit, section, key);

	return j_is(last, "value", "") ? NULL : last;
}

const char *unit_unquote(const char *value)
{
	if (startswith(value, "\"") && endswith(value + 1, "\""))
		return text("%.*s", (int)strlen(value) - 2, value + 1);
	return value;
}

const char *unit_value(const json_t *unit, const char *section, const char *key)
{
	const char *value = unit_unquote(j_str(unit_last(unit, section, key), "value"));

	return streq(value, "") ? NULL : value;
}

json_t *unit_all(const json_t *unit, const char *section, const char *key)
{
	json_t *all = json_array();

	J_FOREACH(entry, j_get(unit, "entries")) {
		if (!is_key(entry, section, key))
			continue;
		if (j_is(entry, "value", ""))
			json_array_clear(all);
		else
			json_array_append(all, entry);
	}
	return all;
}

const char *unit_comment(const char *value)
{
	char quote = '\0';

	for (const char *s = value; *s; s++)
		if (*s == '\\' && s[1])
			s++;
		else if (*s == quote)
			quote = '\0';
		else if (!quote && (*s == '"' || *s == '\''))
			quote = *s;
		else if (!quote && (s == value || strchr(BLANKS, s[-1])) &&
			 (*s == '#' || (*s == ';' && s[1] && strchr(BLANKS, s[1]))))
			return s;
	return NULL;
}

static char *put_character(char *out, int64_t c)
{
	int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);

	*out++ = (char)(more ? 0xff80 >> more | c >> 6 * more : c);
	while (more-- > 0)
		*out++ = (char)(0x80 | (c >> 6 * more & 0x3f));
	return out;
}

static size_t escape_digits(char letter)
{
	switch (letter) {
	case 'x':
		return 2;
	case 'u':
		return 4;
	case 'U':
		return 8;
	default:
		return 3; /* octal */
	}
}

/*
 * Decodes the escape sequence after a backslash and advances `at` past it. Returns the character,
 * or UNKNOWN if the sequence is invalid.
 */
static int64_t unescape(const char **at)
{
	static const char letters[] = "abfnrtvs\\\"'", meanings[] = "\a\b\f\n\r\t\v \\\"'";
	const char *s = *at, *letter = strchr(letters, *s);
	bool hex = strchr("xuU", *s);
	size_t digits = escape_digits(*s);

	if (letter) {
		*at = s + 1;
		return meanings[letter - letters];
	}
	s += hex;
	if (strnlen(s, digits) < digits)
		return UNKNOWN;

	int64_t c = parse_number(text("%.*s", (int)digits, s), hex ? 16 : 8);
	*at = s + digits;
	return c > 0 && c <= (hex ? 0x10ffff : 0xff) ? c : UNKNOWN;
}

/* Copies the unquoted word at `s` to `out`. Returns the position after it, or NULL if malformed. */
static const char *extract_word(const char *s, char *out, enum unit_syntax syntax)
{
	char quote = '\0';

	while (*s && (quote || !strchr(BLANKS, *s))) {
		char c = *s++;

		if (c == quote) {
			quote = '\0';
		} else if (!quote && (c == '"' || c == '\'')) {
			quote = c;
		} else if (c != '\\' || syntax == UNIT_LIST) {
			*out++ = c;
		} else if (*s) {
			int64_t character = unescape(&s);

			if (character < 0)
				return NULL;
			out = put_character(out, character);
		}
	}
	*out = '\0';
	return quote && syntax == UNIT_LIST ? NULL : s;
}

json_t *unit_split(const json_t *entry, enum unit_syntax syntax)
{
	const char *value = either(j_str(entry, "value"), "");
	const json_t *folds = j_get(entry, "folds");
	json_t *words = json_array();
	size_t fold = 0;

	if (syntax == UNIT_WHOLE) {
		json_array_append(words, (json_t *)entry);
		return words;
	}

	_cleanup_free_ char *word = must(malloc(strlen(value) + 1));
	for (const char *s = value; *(s += strspn(s, BLANKS));) {
		while (fold + 1 < json_array_size(folds) &&
		       j_int(json_array_get(folds, fold + 1), "offset") <= s - value)
			fold++;
		s = extract_word(s, word, syntax);
		if (!s) {
			json_decref(words);
			return NULL;
		}
		if (!*word) /* Quadlet stops at an empty word. */
			break;

		json_t *item = json_copy((json_t *)entry);
		json_object_del(item, "folds");
		j_set_str(item, "value", word);
		if (folds)
			j_set(item, "line", j_get(json_array_get(folds, fold), "line"));
		json_array_append_new(words, item);
	}
	return words;
}

json_t *unit_words(const json_t *unit, const char *section, const char *key,
		   enum unit_syntax syntax)
{
	json_auto_t *entries = unit_all(unit, section, key);
	json_t *all = json_array();

	J_FOREACH(entry, entries) {
		json_auto_t *words = unit_split(entry, syntax);

		json_array_extend(all, words);
	}
	return all;
}

json_t *unit_argv(const json_t *entry)
{
	json_auto_t *words = unit_split(entry, UNIT_ARGS);
	json_t *argv = json_array();

	J_FOREACH(word, words)
		j_add_str(argv, j_str(word, "value"));
	return argv;
}

static const char *directory_specifier(const json_t *account, char letter)
{
	static const struct {
		char letter;
		const char *in_home, *of_system;
	} directories[] = {
		{ 'h', "", "/root" },
		{ 'C', "/.cache", "/var/cache" },
		{ 'E', "/.config", "/etc" },
		{ 'S', "/.local/state", "/var/lib" },
	};
	const char *home = j_str(account, "home");

	FOREACH_ROW(row, directories)
		if (row->letter == letter && j_true(account, "rootful"))
			return row->of_system;
		else if (row->letter == letter && home)
			return text("%s%s", home, row->in_home);
	return NULL;
}

static const char *specifier(const json_t *unit, const json_t *account, char letter)
{
	const char *name = either(j_str(unit, "name"), ""), *at = strchr(name, '@');
	const char *uid = j_get(account, "uid") ? j_show(account, "uid") : NULL;
	const char *gid = j_get(account, "gid") ? j_show(account, "gid") : NULL;
	bool rootful = j_true(account, "rootful"), template = streq(at, "@");

	switch (letter) {
	case '%':
		return "%";
	case 'N':
		return template ? NULL : name;
	case 'n':
		return template ? NULL : text("%s.service", name);
	case 'p':
		return text("%.*s", (int)strcspn(name, "@"), name);
	case 'i':
		return template ? NULL : either(startswith(at, "@"), "");
	case 'u':
		return rootful ? "root" : j_str(account, "user");
	case 'U':
		return rootful ? "0" : uid;
	case 'G':
		return rootful ? "0" : gid;
	case 't':
		if (rootful)
			return "/run";
		return uid ? text("/run/user/%s", uid) : NULL;
	default:
		return directory_specifier(account, letter);
	}
}

/*
 * Returns the value of an environment variable set in [Service] (not [Container]). Returns NULL if
 * it is unknown, as when an EnvironmentFile= that has not been read could override it.
 */
static const char *variable(const json_t *unit, const char *name)
{
	json_t *variables = j_get(unit, "variables");

	if (!variables) {
		json_auto_t *words = unit_words(unit, "Service", "Environment", UNIT_ARGS);

		variables = j_object((json_t *)unit, "variables"); /* a cache for later calls */
		if (!unit_last(unit, "Service", "EnvironmentFile") || j_get(unit, "file_variables"))
			J_FOREACH(word, words)
				script_assign(variables, word);
	}
	if (json_object_get(j_get(unit, "file_variables"), name))
		return j_str(json_object_get(j_get(unit, "file_variables"), name), "value");

	const char *value = json_string_value(json_object_get(variables, name));
	return contains(value, "%") ? NULL : value;
}

void unit_set_file_variables(json_t *unit, json_t *variables)
{
	j_set(unit, "file_variables", variables);
	json_object_del(unit, "variables");
}

const char *unit_expand(const json_t *unit, const json_t *account, const char *word)
{
	if (!word || !strpbrk(word, "%$"))
		return word;
	if (word[0] == '$' && made_of(word + 1, "_"))
		return variable(unit, word + 1);

	struct buffer b;
	FILE *f = buffer_begin(&b);
	const char *part = "";
	size_t added = 0;

	for (const char *s = word; *s && part; s++) {
		const char *end = startswith(s, "${") ? strchrnul(s, '}') : NULL;

		if (*s == '%' && s[1]) {
			part = specifier(unit, account, *++s);
		} else if (end) {
			part = *end ? variable(unit, text("%.*s", (int)(end - s) - 2, s + 2)) :
				      NULL;
			s = end - !*end;
		} else {
			s += s[0] == '$' && s[1] == '$';
			fputc(*s, f);
			continue;
		}
		if (!streq(part, "%") && part && (added += strnlen(part, PATH_MAX)) >= PATH_MAX)
			part = NULL;
		fputs(either(part, ""), f);
	}

	const char *expanded = buffer_end(&b);
	return part ? expanded : NULL;
}
