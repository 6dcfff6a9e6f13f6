/*
 * Checks that the engine's Python modules and their native extensions could be imported when the
 * image or venv was probed.
 */
#include "rules/judge.h"
#include "rules/plan/container.h"
#include "rules/service/service.h"

/* Reports a failed import. The rules for errors in a service's log diagnose the traceback. */
static void found_import_error(const struct plan *plan, struct findings *out, const json_t *python)
{
	char *error_text = text(
		"%s\n", either(j_str(python, "import_signal"), j_show(python, "imports.error")));
	struct service service = { .census = plan->host.census, .log = { error_text, UNKNOWN } };
	json_auto_t *explained = json_array();

	log_clean(error_text, strlen(error_text));
	service.error = log_find_error(&service.log, true);
	for (const struct rule *rule = error_rules; rule->id; rule++)
		rule->judge.service(&service, &(struct findings){ explained, rule->id });

	const json_t *cause = json_array_get(explained, 0);
	json_t *finding = fail(out, "%s cannot be imported: %s", j_show(python, "imports.module"),
			       either(j_str(cause, "message"),
				      log_quote(either(service.error.statement, error_text), 300)));

	if (j_get(cause, "fix") && service.error.shape) {
		j_set(finding, "fix", j_get(cause, "fix"));
		if (j_get(cause, "alternatives"))
			j_set(finding, "alternatives", j_get(cause, "alternatives"));
	} else {
		fix(finding, "",
		    "reinstall that package; \"tts-preflight try\" gives a more detailed diagnosis");
	}
}

static void judge_imports(const struct plan *plan, struct findings *out)
{
	const json_t *seen = j_get(plan->observations, SURROUNDINGS_OBSERVATION ".framework");
	const json_t *python = j_get(seen, "python");

	out->device = NULL;
	if (j_get(python, "imports.error") && !j_get(seen, "cause"))
		found_import_error(plan, out, python);
	else if (j_count(python, "imports.loaded") > 0)
		pass(out, "these modules load: %s", j_join(j_get(python, "imports.loaded"), ", "));
}

const struct rule import_rules[] = {
	{ "image.imports", &question_code, 0, { .plan = judge_imports } },
	{},
};
