/* Finds Quadlet lines that cannot be parsed, are dropped, or do not mean what they seem to. */
#include "lib/edit/unit-edit.h"
#include "lib/number.h"
#include "rules/checks/quadlet/quadlet.h"
#include "rules/container/quadlet/keys.h"
#include "rules/user-files.h"

/*
 * Keys for which a trailing comment does not prevent the start: its words become environment
 * variables, labels or arguments.
 */
#define FREE_TEXT_KEYS "Environment Label Exec HealthCmd HealthStartupCmd"
#define BOOLEAN_KEYS                                                                       \
	"EnvironmentHost HttpProxy NoNewPrivileges Notify ReadOnly ReadOnlyTmpfs RunInit " \
	"SecurityLabelDisable SecurityLabelNested StartWithPod VolatileTmp"
#define DEVICE_KEYS "AddDevice GroupAdd PodmanArgs Mount"

static void judge_faults(const json_t *unit, struct findings *out)
{
	const char *file = NULL;

	J_FOREACH(fault, j_get(unit, "faults")) {
		if (j_is(fault, "file", file)) /* Quadlet stops at a file's first error. */
			continue;
		file = j_str(fault, "file");
		fix(fail(at(out, fault), "%s%s",
			 j_is(unit, "file", file) ? NO_SERVICE : "Quadlet skips this drop-in: ",
			 j_str(fault, "message")),
		    "", "%s", j_str(fault, "remedy"));
	}
}

static void fix_value(json_t *finding, const json_t *entry, const char *value)
{
	automatic(fix_line_in_place(finding, "", text("%s=%s", j_str(entry, "key"), value)));
}

/* Adds a fix that moves a trailing comment to its own line above the entry. */
static void fix_comment(json_t *finding, const json_t *entry)
{
	const char *file = j_str(entry, "file"), *value = j_str(entry, "value"),
		   *comment = unit_comment(value);
	const char *kept = strip(text("%.*s", (int)(comment - value), value));
	struct patch patch = { 0 };
	const struct range whole = unit_value_range(&patch, file, j_int(entry, "line"));
	const char *content = patch_source(&patch, file);
	size_t start = start_of_line(content, whole.start);

	patch_insert(
		&patch, file, start,
		text("%s%s%s", line_indent(content, start), comment, line_break(content, start)));
	patch_substitute(&patch, file, whole, value + strlen(kept), "");
	automatic(fix_patch(fix_line(finding, "", text("%s=%s", j_str(entry, "key"), kept),
				     "with the comment on a line of its own"),
			    &patch));
}

static void found_comment(struct findings *out, const json_t *entry, const char *status,
			  const char *effect)
{
	fix_comment(found(at(out, entry), status, "a comment cannot follow a value: %s", effect),
		    entry);
}

static void judge_comment(struct findings *out, const json_t *entry)
{
	const char *key = j_str(entry, "key"), *comment = unit_comment(j_str(entry, "value"));

	if (in_words(BOOLEAN_KEYS, key))
		found_comment(out, entry, "fail",
			      "Quadlet reads the value and the comment together as \"false\"");
	else if (!in_words(FREE_TEXT_KEYS, key))
		found_comment(out, entry, "fail", "Podman gets it as part of the value");
	else if (in_globs("#,# *", comment))
		found_comment(out, entry, "warn", "its words are passed to the container");
}

/*
 * Returns the value with every backslash doubled, except those that escape a backslash or a quote.
 */
static const char *with_literal_backslashes(const char *value)
{
	struct buffer b;
	FILE *f = buffer_begin(&b);

	for (const char *s = value; *s; s++) {
		if (*s == '\\' && s[1] && strchr("\\\"'", s[1]))
			fputc(*s++, f);
		else if (*s == '\\')
			fputc('\\', f);
		fputc(*s, f);
	}
	return buffer_end(&b);
}

static void judge_splitting(struct findings *out, const json_t *entry, enum unit_syntax syntax)
{
	json_auto_t *words = unit_split(entry, syntax);

	if (words)
		return;
	if (syntax == UNIT_LIST)
		fix(fail(at(out, entry),
			 "Quadlet drops this whole line, because it has an unclosed quote"),
		    "", "close the quote");
	else
		fix_value(fail(at(out, entry),
			       "Quadlet drops this whole line, because it has an unknown escape"),
			  entry, with_literal_backslashes(j_str(entry, "value")));
}

static const char *without_quotes(const char *value)
{
	json_auto_t *parts = j_split(value, "\"");

	return j_join(parts, "");
}

static void judge_lone_quote(struct findings *out, const json_t *entry, const char *podman)
{
	const char *value = j_str(entry, "value");
	const char *quote = strchr(value, '"');

	if (!quote || strchr(quote + 1, '"') || (quote != value && quote[1]))
		return;
	if (version_below(podman, PAIRED_QUOTES_SINCE) && !quadlet_key_repeats(j_str(entry, "key")))
		fix_value(warn(at(out, entry),
			       "this quote is unmatched, and from Podman " PAIRED_QUOTES_SINCE
			       " on it becomes part of the value"),
			  entry, without_quotes(value));
	else
		fix_value(fail(at(out, entry),
			       "this quote is unmatched, so Podman gets it as part of the value"),
			  entry, without_quotes(value));
}

/*
 * Warns about a stray trailing backslash that joins the next key or section header to this value.
 */
static void judge_continuation(struct findings *out, const json_t *entry)
{
	const char *value = j_str(entry, "value");

	J_FOREACH(fold, j_get(entry, "folds")) {
		const char *rest = value + min64(j_int(fold, "offset"), (int64_t)strlen(value));
		const char *word = text("%.*s", (int)strcspn(rest, "= "), rest);

		if (j_int(fold, "line") == j_int(entry, "line") ||
		    !(in_globs("[[][A-Z]*]", word) ||
		      (quadlet_key_since(word) && rest[strlen(word)] == '=')))
			continue;
		fix(warn(at(out, entry), "a backslash makes line %s a part of this value",
			 j_show(fold, "line")),
		    "", "remove the backslash that comes before that line");
		return;
	}
}

/*
 * Checks the characters in image, container and capability names, which Quadlet passes to Podman
 * unchecked. Values with a specifier or an environment variable are skipped, since they may expand
 * to a valid name.
 */
static void judge_name(struct findings *out, const json_t *entry)
{
	static const struct {
		const char *key, *punctuation, *what;
	} names[] = {
		{ "Image", "._-/:@+", "an image" },
		{ "ContainerName", "._-", "a container" },
		{ "AddCapability", "_ ,'", "a capability" },
		{ "DropCapability", "_ ,'", "a capability" },
	};
	const char *value = j_str(entry, "value");

	FOREACH_ROW(name, names)
		if (j_is(entry, "key", name->key) && *value && !strpbrk(value, "%$") &&
		    !made_of(value, text("%s\"", name->punctuation)))
			fix(fail(at(out, entry), "Podman refuses \"%s\" as the name of %s", value,
				 name->what),
			    "", "correct the name");
}

static void judge_entry(struct findings *out, const json_t *entry, const char *podman)
{
	const char *key = j_str(entry, "key");
	enum unit_syntax syntax = quadlet_key_syntax(key);

	if (!quadlet_key_since(key))
		return;
	if (unit_comment(j_str(entry, "value"))) {
		judge_comment(out, entry);
	} else {
		judge_continuation(out, entry);
		judge_name(out, entry);
		if (syntax == UNIT_WHOLE && !in_words(FREE_TEXT_KEYS " Entrypoint ReloadCmd", key))
			judge_lone_quote(out, entry, podman);
	}
	judge_splitting(out, entry, syntax);
}

/*
 * Adds a fix that moves an entry to [Container]. This is not automatic for PodmanArgs= and Mount=,
 * which have had no effect so far and could grant more than a device.
 */
static void fix_section(json_t *finding, const json_t *unit, const json_t *entry)
{
	const char *key = j_str(entry, "key");
	struct patch patch = { 0 };

	unit_replace_entry(&patch, j_str(entry, "file"), j_int(entry, "line"), NULL);
	unit_add_entry(&patch, unit, "Container", text("%s=%s", key, j_str(entry, "value")));
	automatic_if(in_words("AddDevice GroupAdd", key),
		     fix_patch(fix(finding, "", "move it under [Container]"), &patch));
}

static void judge_foreign_entry(struct findings *out, const json_t *unit, const json_t *entry)
{
	const char *key = j_str(entry, "key");

	if (in_words(DEVICE_KEYS, key))
		fix_section(fail(at(out, entry), "%s does nothing under [%s]", key,
				 j_str(entry, "section")),
			    unit, entry);
	else if (j_is(entry, "section", "Service") && !in_words("Type KillMode Environment", key) &&
		 in_globs("#,# *", unit_comment(j_str(entry, "value"))))
		found_comment(out, entry, "warn",
			      startswith(key, "Exec") ? "its words are passed to the command" :
							"systemd ignores the whole line");
}

void judge_lines(const struct binding *binding, struct findings *out)
{
	const json_t *unit = binding->container->source.document;
	json_auto_t *entries = quadlet_entries_in_effect(unit);

	judge_faults(unit, out);
	J_FOREACH(entry, entries)
		judge_entry(out, entry, host_runtime_version(binding->host));
	J_FOREACH(entry, j_get(unit, "entries"))
		if (!j_is(entry, "section", "Container"))
			judge_foreign_entry(out, unit, entry);
}
