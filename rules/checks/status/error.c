/*
 * Explains the log error that ended a run or a request. The error's "shape", its category in
 * rules/data/errors.json, selects the function that explains it.
 */
#include "rules/checks/status/error.h"

#include "rules/checks/files/entrypoint.h"
#include "rules/judge.h"

#define QUOTED_MAX 300

json_t *found_error(const struct service *service, struct findings *out, const char *format, ...)
{
	const char *line = log_quote(service->error.statement, QUOTED_MAX);
	/*
	 * If the service is still running, the error may come from one bad request, so it is only a
	 * warning. In a copy that "try" started, the requests were ours, so it is a failure.
	 */
	bool survived = service->binding && service_runs(service) && !service->instance.trial;
	va_list ap;

	va_start(ap, format);

	const char *cause = vtext(format, ap);

	va_end(ap);
	out->device = NULL;

	json_t *finding = found(at_log_line(out, &service->log, service->error.at),
				survived ? "warn" : "fail", "%s: \"%s\"", printable(cause), line);

	j_set_str(evidence(finding), "text", line);
	if (service->binding && service_runs(service) &&
	    rule_by_id(out->rule)->question == &question_starts)
		about_question(finding, &question_speaks);
	return survived ? leaves_open(finding) : finding;
}

static void explain_by_table(const struct service *service, struct findings *out)
{
	json_t *finding = found_error(service, out, "%s", j_show(service->error.shape, "cause"));

	J_FOREACH_STR(remedy, j_get(service->error.shape, "fixes"))
		fix(finding, "", "%s", remedy);
}

/*
 * If the service is down and its entrypoint files have a fault, reports that fault as the cause,
 * whatever error the shell printed. Returns true if it added a finding.
 */
static bool blame_entrypoint(const struct service *service, struct findings *out)
{
	json_auto_t *list = json_array();
	const json_t *fault =
		service->binding && !service_runs(service) ?
			found_entrypoint_fault(service->binding,
					       &(struct findings){ list, out->rule }) :
			NULL;

	if (fault)
		j_set(found_error(service, out, "%s", j_show(fault, "message")), "fix",
		      j_get(fault, "fix"));
	return fault;
}

static void explain_exec(const struct service *service, struct findings *out)
{
	const char *statement = service->error.statement;

	if (blame_entrypoint(service, out))
		return;
	if (contains(statement, "xec format error"))
		fix(found_error(
			    service, out,
			    "the service's program is built for a different CPU architecture, or is a script without a #! line"),
		    "", "use the image for this host's architecture, or add the #! line");
	else if (contains(lower_case(statement), "permission denied"))
		fix(found_error(service, out, "the service's program is not executable"), "",
		    "run chmod +x on that file");
	else if (contains(statement, "not found in $PATH"))
		fix(found_error(service, out,
				"the service's program is not in the container's PATH"),
		    "", "give the program's full path, or correct its name");
	else
		fix(found_error(
			    service, out,
			    "the service's program, or the interpreter on its #! line, was not found"),
		    "",
		    "if the file exists, convert its line endings from CR LF to LF and check its #! line; otherwise correct the path");
}

static const struct {
	const char *shape;
	void (*explain)(const struct service *service, struct findings *out);
} explanations[] = {
	{ "advice", explain_by_table },	    { "damaged-library", explain_damaged_library },
	{ "denied", explain_denied },	    { "directory", explain_directory },
	{ "exec", explain_exec },	    { "full", explain_full },
	{ "library", explain_library },	    { "library-version", explain_library_version },
	{ "missing", explain_missing },	    { "module", explain_module },
	{ "name", explain_name },	    { "numpy", explain_numpy },
	{ "read-only", explain_read_only }, { "symbol", explain_symbol },
	{ "temporary", explain_temporary },
};

/*
 * Explains the error by its shape, unless a more specific row of log-lines.json matches that line.
 */
static void judge_shape(const struct service *service, struct findings *out)
{
	if (!j_is(service->error.shape, "rule", out->rule) ||
	    log_has_fault(service, service->error.at))
		return;
	FOREACH_ROW(row, explanations)
		if (j_is(service->error.shape, "shape", row->shape))
			row->explain(service, out);
}

static void judge_unexplained(const struct service *service, struct findings *out)
{
	if (!service->error.at || service->error.shape || log_has_fault(service, NULL) ||
	    blame_entrypoint(service, out))
		return;

	json_t *finding = found_error(service, out,
				      "the log has an error that tts-preflight does not recognize");
	json_t *remedy = fix(
		finding, "",
		"read the log lines before the error, and search the engine's issue tracker for it");

	if (service->binding && !service->instance.trial)
		fix_show_log(remedy, service);
}

const struct rule error_rules[] = {
	{ "log.entrypoint", &question_starts, RULE_LIVE, { .service = judge_shape } },
	{ "log.library", &question_code, RULE_LIVE, { .service = judge_shape } },
	{ "log.package", &question_code, RULE_LIVE, { .service = judge_shape } },
	{ "log.path", &question_data, RULE_LIVE, { .service = judge_shape } },
	{ "log.download", &question_data, RULE_LIVE, { .service = judge_shape } },
	{ "log.setting", &question_code, RULE_LIVE, { .service = judge_shape } },
	{ "log.crash", &question_starts, RULE_LIVE, { .service = judge_shape } },
	{ "log.error", &question_starts, RULE_LIVE, { .service = judge_unexplained } },
	{},
};
