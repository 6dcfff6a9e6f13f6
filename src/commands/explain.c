/* tts-preflight explain: describes rules, engine profiles and data tables. */
#include "lib/embedded.h"
#include "lib/file.h"
#include "lib/spelling.h"
#include "rules/judge.h"
#include "src/commands/commands.h"
#include "src/data.h"
#include "src/output/data-text.h"
#include "src/output/output.h"
#include "src/profile.h"

#define DEFAULT_WIDTH 80
#define RULE_INDENT 12

/* Prints `label`, and beside it a paragraph that starts at column `indent`. */
static void put_paragraph(FILE *f, int width, const char *label, int indent, const char *paragraph)
{
	fprintf(f, "%-*s", indent, label);
	put_wrapped(f, indent, width, paragraph + strspn(paragraph, " "));
}

static int page_width(const struct request *request)
{
	return output_width(request) ?: DEFAULT_WIDTH;
}

static int compare_ids(const json_t *a, const json_t *b)
{
	return strcmp(json_string_value(a), json_string_value(b));
}

static void put_rule_ids(FILE *f, int width, const json_t *rules, const struct question *question)
{
	json_auto_t *ids = json_array();

	J_FOREACH(rule, rules)
		if (j_is(rule, "question", question->key))
			json_array_append(ids, j_get(rule, "id"));
	j_sort(ids, compare_ids);
	put_line(f, "%s (%s)", question->text, question->key);
	put_paragraph(f, width, "", 2, j_join(ids, " "));
}

static void print_index(FILE *f, const json_t *index, const struct request *request)
{
	json_auto_t *engines = json_array();

	J_FOREACH(engine, j_get(index, "engines"))
		table_row(engines, j_show(engine, "name"), j_show(engine, "summary"), NULL);
	put_table(f, "ENGINE, ", engines);
	fputs("\nRULES\n", f);
	FOREACH_QUESTION(question)
		put_rule_ids(f, page_width(request), j_get(index, "rules"), question);
	data_print(f, index);
	fputs("\nFor more, name an engine, a rule, a family of rules or a table.\n", f);
}

static void put_rule(FILE *f, int width, const json_t *rule)
{
	put_line(f, "%s", j_show(rule, "id"));
	put_paragraph(f, width, "  Question", RULE_INDENT, j_show(rule, "question_text"));
	put_paragraph(f, width, "  Gate", RULE_INDENT,
		      j_true(rule, "gate") ?
			      "Yes: part of the ExecStartPre= check of a generated unit." :
			      "No: not part of the ExecStartPre= check of a generated unit.");
	put_paragraph(f, width, "  Check", RULE_INDENT, j_show(rule, "about"));
	put_paragraph(f, width, "  Problem", RULE_INDENT, j_show(rule, "problem"));
	put_paragraph(f, width, "  Example", RULE_INDENT, j_show(rule, "example"));
	/* These lines are quoted from a file or a log, so wrapping would change their meaning. */
	J_FOREACH_STR(line, j_get(rule, "example_lines"))
		put_line(f, "%*s%s", RULE_INDENT + 2, "", line);
	put_paragraph(f, width, "  Fix", RULE_INDENT, j_show(rule, "fix"));
}

static void print_rules(FILE *f, const json_t *document, const struct request *request)
{
	J_FOREACH(rule, j_get(document, "rules")) {
		if (J_INDEX(rule) > 0)
			fputc('\n', f);
		put_rule(f, page_width(request), rule);
	}
}

static void put_fault(FILE *f, int width, const json_t *fault)
{
	const json_t *backends = j_get(fault, "when.backends");

	fputc('\n', f);
	put_line(f, "%s (%s%s%s%s)", j_show(fault, "id"), j_show(fault, "status"),
		 j_true(fault, "confirmed") ? "" : ", unconfirmed", backends ? "; " : "",
		 j_join(backends, ", "));
	put_paragraph(f, width, "  fault", 11, j_show(fault, "message"));
	put_paragraph(f, width, "  fix", 11, j_show(fault, "fix"));
	put_paragraph(f, width, "  source", 11, j_show(fault, "source"));
	put_paragraph(f, width, "  seen in", 11, j_show(fault, "seen_in"));
}

static void print_engine(FILE *f, const json_t *profile, const struct request *request)
{
	json_auto_t *backends = json_array();
	int width = page_width(request);

	put_line(f, "%s: %s", j_show(profile, "name"), j_show(profile, "summary"));
	engine_print_origins(f, j_at(request->operands, 0));
	J_FOREACH(backend, j_get(profile, "backends"))
		j_add_str(backends, j_str(backend, "name"));
	put_paragraph(f, width, "  backends", 12,
		      text("%s (the best first)", j_join(backends, ", ")));
	J_FOREACH(backend, j_get(profile, "backends"))
		if (j_get(backend, "why"))
			put_paragraph(f, width, "", 12, j_show(backend, "why"));
	put_paragraph(f, width, "  need", 12, text("%s, typically", j_show(profile, "need")));
	put_paragraph(f, width, "  port", 12, j_show(profile, "port"));
	J_FOREACH(model, j_get(profile, "models"))
		put_paragraph(f, width, J_INDEX(model) ? "" : "  models", 12,
			      text("%s%s%s%s", j_show(model, "role"),
				   j_true(model, "optional") ? " (optional)" : "",
				   j_get(model, "example") ? ", such as " : "",
				   either(j_str(model, "example"), "")));
	J_FOREACH_STR(note, j_get(profile, "notes"))
		put_paragraph(f, width, J_INDEX(note) ? "" : "  notes", 12, note);
	J_FOREACH(fault, j_get(profile, "faults"))
		put_fault(f, width, fault);
}

/* Returns a new object with the rule's documentation from rules/manual/FAMILY.json. */
static json_t *describe_rule(const struct rule *rule)
{
	const char *path = text("rules/manual/%.*s.json", (int)strcspn(rule->id, "."), rule->id);
	json_t *description =
		json_pack("{ss ss ss sb}", "id", rule->id, "question", rule->question->key,
			  "question_text", rule->question->text, "gate", rule->flags & RULE_GATE);

	json_object_update(description, json_object_get(embedded_json(path), rule->id));
	return description;
}

/* Returns a new document with the rule or rule family `name`, or with all rules if it is NULL. */
static json_t *rules_named(const char *name)
{
	json_t *document = json_pack("{s[]}", "rules");

	FOREACH_RULE(rule)
		if (!name || streq(rule->id, name) || startswith(rule->id, text("%s.", name)))
			json_array_append_new(j_get(document, "rules"), describe_rule(rule));
	return document;
}

static void add_engines(json_t *index)
{
	json_auto_t *names = profile_names();

	J_FOREACH_STR(name, names) {
		json_auto_t *profile = profile_load(name);

		json_array_append_new(
			j_array(index, "engines"),
			json_pack("{ss ss}", "name", name, "summary", j_str(profile, "summary")));
	}
}

static void add_questions(json_t *index)
{
	FOREACH_QUESTION(question)
		json_array_append_new(
			j_array(index, "questions"),
			json_pack("{ss ss}", "key", question->key, "text", question->text));
}

static int run_explain(struct request *request)
{
	const char *name = j_at(request->operands, 0);
	json_auto_t *rules = rules_named(name);

	if (json_array_size(request->operands) > 1)
		die("explain takes one rule or engine");
	if (!name) {
		add_questions(rules);
		add_engines(rules);
		data_describe(rules);
		output_document(request, &(struct printer){ .text = print_index }, rules);
	} else if (j_count(rules, "rules") > 0) {
		output_document(request, &(struct printer){ .text = print_rules }, rules);
	} else if (j_has(data_table_names(), name) && !profile_built_in(name)) {
		json_auto_t *table = table_describe(name);

		output_document(request, &(struct printer){ .text = table_print }, table);
	} else if (profile_built_in(name) || data_skipped_engine(name) || path_exists(name)) {
		json_auto_t *profile = profile_load(name);

		output_document(request, &(struct printer){ .text = print_engine }, profile);
	} else {
		json_auto_t *names = profile_names();

		json_array_extend(names, data_table_names());
		FOREACH_RULE(rule)
			j_add_str(names, rule->id);
		die("\"%s\" is not a known rule, engine or profile%s", name,
		    either(did_you_mean(name, names), "; \"tts-preflight explain\" lists them"));
	}
	return EXIT_SUCCESS;
}

const struct command explain_command = {
	.name = "explain",
	.summary = "Describe a rule, an engine or a table, or list them all",
	.operands = "[RULE|ENGINE|TABLE]",
	.options = { output_options },
	.run = run_explain,
};
