#include "src/output/repair-text.h"

#include "lib/secret.h"
#include "rules/fixes/edits.h"
#include "src/output/output.h"

void repair_print_changes(FILE *f, const json_t *report)
{
	const json_t *repair = j_get(report, "repair");
	json_auto_t *command_lines = j_split(j_str(repair, "command"), "\r\n");

	if (j_count(repair, "fixes") == 0)
		return;
	J_FOREACH(fix, j_get(repair, "fixes"))
		put_line(f, "FIXED %s%s%s [%s]", j_join(j_get(fix, "services"), ", "),
			 j_count(fix, "services") > 0 ? ": " : "", j_show(fix, "summary"),
			 j_show(fix, "rule"));
	J_FOREACH(file, j_get(repair, "files"))
		put_line(f, "Changed %s. The old version is %s.", j_show(file, "file"),
			 j_show(file, "backup"));
	if (j_get(repair, "command"))
		put_line(f, "The corrected command:");
	J_FOREACH_STR(line, command_lines) {
		fprintf(f, "%.*s", (int)strspn(line, "\t"), line);
		put_line(f, "%s", line + strspn(line, "\t"));
	}
	if (j_get(repair, "command") && contains(j_str(repair, "command"), SECRET_MARK))
		put_line(f, "Put your own value back in place of " SECRET_MARK ".");
	fputc('\n', f);
}

static void put_hint(FILE *f, const json_t *report)
{
	size_t fixable = 0;

	J_FOREACH(finding, j_get(report, "findings"))
		fixable += finding_automatic_fix(finding) != NULL;
	if (fixable > 0)
		put_line(f,
			 "To repair %zu of these, add --fix. To see the changes first, add --diff.",
			 fixable);
}

void repair_print_next_steps(FILE *f, const json_t *report)
{
	const json_t *repair = j_get(report, "repair");

	if (!repair && j_get(report, "files"))
		put_hint(f, report);
	if (j_get(repair, "refused"))
		put_line(f, "Nothing was changed: %s", j_str(repair, "refused"));
	else if (repair && j_count(repair, "fixes") == 0)
		put_line(f, "Nothing was changed.");
	if (j_count(repair, "steps") > 0)
		put_line(f, "Left for you to do:");
	J_FOREACH(step, j_get(repair, "steps")) {
		put_line(f, "  %zu. %s", J_INDEX(step) + 1, j_show(step, "summary"));
		J_FOREACH_STR(command, j_get(step, "commands"))
			put_line(f, "       %s", command);
	}
}
