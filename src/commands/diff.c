/* tts-preflight diff: compares two saved censuses. */
#include "rules/diff/diff.h"
#include "lib/census/census.h"
#include "probes/census/saved.h"
#include "src/commands/commands.h"
#include "src/output/output.h"

static const char *subject(const json_t *entry)
{
	return text("%s: %s", either(j_str(entry, "device"), "host"), j_str(entry, "what"));
}

static const char *advice(const json_t *change)
{
	const char *action = j_str(change, "action");

	return streq(action, "none")	   ? "note" :
	       streq(action, "regenerate") ? action :
					     text("run %s", action);
}

static void diff_print(FILE *f, const json_t *diff, const struct request *request)
{
	size_t n = j_count(diff, "changes");

	J_FOREACH(change, j_get(diff, "changes")) {
		put_line(f, "%s: %s -> %s", subject(change), either(j_str(change, "old"), "none"),
			 either(j_str(change, "new"), "none"));
		put_line(f, "    %s: %s", advice(change), j_str(change, "meaning"));
	}
	J_FOREACH(entry, j_get(diff, "uncompared"))
		put_line(f, "%s: not compared, as only one census has it", subject(entry));
	if (n + j_count(diff, "uncompared") > 0)
		fputc('\n', f);
	if (n == 0)
		put_line(f, "No change.");
	else
		put_line(f, "%zu change%s.", n, n == 1 ? "" : "s");
}

static int run_diff(struct request *request)
{
	static const struct printer printer = { .text = diff_print };
	const json_t *files = request->operands;

	if (json_array_size(files) != 2)
		die("diff needs two census files, the older one first");
	if (streq(j_at(files, 0), "-") && streq(j_at(files, 1), "-"))
		die("only one of the two files can be - (standard input)");

	json_auto_t *old = census_load(j_at(files, 0));
	json_auto_t *new = census_load(j_at(files, 1));
	if (j_true(old, "redacted") != j_true(new, "redacted"))
		die("only one census is redacted; pass the other through \"census --redact --census FILE\"");
	if (!streq(j_show(old, "host.name"), j_show(new, "host.name")))
		notice("the censuses are from different hosts, %s and %s", j_show(old, "host.name"),
		       j_show(new, "host.name"));

	json_auto_t *diff = census_diff(old, new);
	output_document(request, &printer, diff);
	return j_count(diff, "changes") > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Say what changed between two censuses, and what that means",
	.operands = "OLD.json NEW.json",
	.options = { output_options },
	.run = run_diff,
};
