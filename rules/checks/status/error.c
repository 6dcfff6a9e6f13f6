/* The error that ended a run or a request, explained by its shape. */
#include "rules/checks/status/error.h"

#include "rules/checks/files/entrypoint.h"
#include "rules/judge.h"

#define QUOTED_MAX 300

json_t *found_error(const struct service *service, struct findings *out, const char *format, ...)
{
	const char *line = log_quote(service->error.statement, QUOTED_MAX);
	/* A service that still runs may have failed only one odd request. A trial has seen more. */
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

	J_FOREACH_STR(way, j_get(service->error.shape, "fixes"))
		fix(finding, "", "%s", way);
}

/* If the files of its command show a fault, that is the cause of whatever a shell has printed. */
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
			    "its program is for another processor, or is a script without a #! line"),
		    "", "use the image for this host's architecture, or add the #! line");
	else if (contains(lower_case(statement), "permission denied"))
		fix(found_error(service, out, "its program is not executable"), "",
		    "run chmod +x on that file");
	else if (contains(statement, "not found in $PATH"))
		fix(found_error(service, out, "its program is not in the container's PATH"), "",
		    "give the program's whole path, or correct its name");
	else
		fix(found_error(
			    service, out,
			    "its program, or the interpreter in the first line of its script, is not found"),
		    "",
		    "if the file is there, convert its lines from CR LF to LF and check its #! line; otherwise correct the path");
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

/* A row of log-lines.json knows more about its line than a shape does. */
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

	json_t *finding =
		found_error(service, out, "its log has an error whose cause is not known here");
	json_t *way =
		fix(finding, "", "read the lines before it, and search the engine's issues for it");

	if (service->binding && !service->instance.trial)
		fix_show_log(way, service);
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
