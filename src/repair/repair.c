#include "src/repair/repair.h"

#include "probes/live/definition-check.h"
#include "rules/fixes/edits.h"
#include "src/output/output.h"
#include "src/output/report.h"
#include "src/repair/diff.h"
#include "src/repair/save.h"
#include "src/repair/steps.h"

#define PASSES_MAX 100

struct repair_state {
	const struct request *request;
	struct probe_options options;
	audit_function *audit;
	json_t *applied;     /* The applied fixes, in the format of "fixes" in the report. */
	json_t *ineffective; /* Set of finding_identity() keys whose fix did not help. */
};

/*
 * Returns a key that identifies a finding across audits. The line number is left out, because edits
 * can change it.
 */
static const char *finding_identity(const json_t *finding, const json_t *fix)
{
	return text("%s\n%s\n%s\n%s", j_show(finding, "file"),
		    j_join(j_get(finding, "services"), " "), j_show(finding, "message"),
		    j_show(fix, "summary"));
}

/* Returns a pooled object that counts a report's automatically fixable findings by identity. */
static json_t *count_fixable(const json_t *report)
{
	json_t *counts = pool_json(json_object());

	J_FOREACH(finding, j_get(report, "findings")) {
		const json_t *fix = finding_automatic_fix(finding);
		const char *identity = fix ? finding_identity(finding, fix) : NULL;

		if (identity)
			j_set_int(counts, identity,
				  add_known(j_int(json_object_get(counts, identity), ""), 1));
	}
	return counts;
}

static void record_fix(json_t *applied, const json_t *finding, const json_t *fix)
{
	json_t *entry = j_add_object(applied);

	j_set(entry, "rule", j_get(finding, "rule"));
	j_set(entry, "summary", j_get(fix, "summary"));
	j_set(entry, "needs", j_get(fix, "needs"));
	json_array_extend(j_array(entry, "services"), j_get(finding, "services"));
}

/*
 * Applies the automatic fixes of a report, and returns a pooled array with the identities of their
 * findings. A fix that overlaps an earlier one is left for the next pass.
 */
static json_t *apply_fixes(struct repair_state *repair, const json_t *report)
{
	json_t *identities = pool_json(json_array());
	json_auto_t *edits = json_array();

	J_FOREACH(finding, j_get(report, "findings")) {
		const json_t *fix = finding_automatic_fix(finding);

		if (!fix || json_object_get(repair->ineffective, finding_identity(finding, fix)) ||
		    !edits_accept(edits, j_get(fix, "edits")))
			continue;
		record_fix(repair->applied, finding, fix);
		j_add_str(identities, finding_identity(finding, fix));
	}
	edits_apply(edits);
	return identities;
}

/* Records each applied fix whose finding is still reported. Returns true if it found a new one. */
static bool find_ineffective(struct repair_state *repair, const json_t *identities,
			     const json_t *before, const json_t *after)
{
	const json_t *old = count_fixable(before), *new = count_fixable(after);
	size_t known = json_object_size(repair->ineffective);

	J_FOREACH_STR(identity, identities)
		if (j_int(json_object_get(new, identity), "") >=
		    j_int(json_object_get(old, identity), ""))
			j_set_bool(repair->ineffective, identity, true);
	return json_object_size(repair->ineffective) > known;
}

/*
 * Applies fixes and audits again until no automatic fix is left. If a fix does not remove its
 * finding, all edits are reverted and the repair starts over without that fix.
 */
static struct audit_result settle(struct repair_state *repair, struct audit_result first)
{
	struct audit_result last = first;

	for (int pass = 0; pass < PASSES_MAX; pass++) {
		const json_t *before = last.report, *identities = apply_fixes(repair, before);

		if (json_array_size(identities) == 0)
			return last;
		last = repair->audit(repair->request, repair->options);
		if (find_ineffective(repair, identities, before, last.report)) {
			sources_revert();
			json_array_clear(repair->applied);
			last = first;
		}
	}
	die("fixes are still being applied after %d audits, so the repair was abandoned and nothing was changed",
	    PASSES_MAX);
}

static const char *refusal_in(const json_t *verdict)
{
	return j_false(verdict, "accepted") ?
		       text("%s refuses the result: %s", either(j_str(verdict, "by"), "Quadlet"),
			    j_show(verdict, "reason")) :
		       NULL;
}

/*
 * Returns why Compose or Quadlet rejects the edited service, or NULL. If Compose could not be run,
 * our copy of its schema decides.
 */
static const char *refusal_of_service(const struct service *service)
{
	const struct container *container = service_definition(service);
	const json_t *verdict = j_get(service->binding->surroundings.seen, "verdict");

	FOREACH_ITEM(fault, container->faults)
		if (fault->by_schema && !j_get(verdict, "accepted"))
			return fault->message;
	return refusal_in(verdict) ?: refusal_in(j_get(container->source.document, "generator"));
}

static const char *find_refusal(const struct audit_result *result, const struct request *request,
				double timeout)
{
	const struct source_files edited = sources_edited();
	const char *refusal = NULL;

	FOREACH_ITEM(service, result->services.list)
		if (!refusal && definition_is_edited(service))
			refusal = refusal_of_service(service);
	FOREACH_ITEM(file, edited.list)
		if (!refusal && !request->census)
			refusal = refusal_in(edited_file_verdict(file, timeout));
	return refusal;
}

static int output_diff(const struct request *request, json_t *report, const char *refusal)
{
	const char *diff = repair_diff(request);
	size_t left = report_count(report, "fail");

	if (streq(output_format(request), "text")) {
		output_text(request, diff);
	} else {
		j_set_str(j_get(report, "repair"), "diff", diff);
		report_output(request, report);
	}
	if (refusal)
		notice("--fix will not write this: %s", refusal);
	if (left > 0)
		notice("%zu %s no automatic fix; run the audit without --diff to see %s", left,
		       left == 1 ? "failure has" : "failures have", left == 1 ? "it" : "them");
	return *diff || left > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void save_changes(json_t *repair)
{
	const struct source_files edited = sources_edited();

	json_array_extend(j_array(repair, "files"), save_edited_files(edited));
	FOREACH_ITEM(file, edited.list)
		if (!file->path)
			j_set_str(repair, "command", file->text);
}

int repair_run(const struct request *request, struct probe_options options, audit_function *audit)
{
	const struct audit_result first = audit(request, options);
	json_t *applied = pool_json(json_array());
	const struct audit_result last =
		settle(&(struct repair_state){ request, options, audit, applied,
					       pool_json(json_object()) },
		       first);
	const char *refusal = find_refusal(&last, request, options.timeout);
	json_t *report = refusal && request->fix ? first.report : last.report;
	json_t *repair = j_object(report, "repair");

	j_set(repair, "fixes", refusal && request->fix ? pool_json(json_array()) : applied);
	j_set_str(repair, "refused", refusal);
	if (request->diff)
		return output_diff(request, report, refusal);
	if (refusal) {
		report_output(request, report);
		return EXIT_FAILURE;
	}
	save_changes(repair);
	j_set(repair, "steps", steps_left(&last, applied));
	return report_output(request, report);
}
