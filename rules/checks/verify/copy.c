/*
 * Checks that the temporary copy of a service that "try" starts came up, and that it listens where
 * the service's clients would connect.
 */
#include "lib/secret.h"
#include "rules/checks/status/shared.h"
#include "rules/judge.h"
#include "rules/user-files.h"

static void found_ended(const struct service *service, struct findings *out)
{
	const json_t *trial = service->instance.trial;
	bool listened = j_get(trial, "port");
	const char *how = secret_hide_quoted(service_exit_reason(service));
	json_t *finding =
		fail(out, "the copy %s%s",
		     j_get(service->instance.container, "error") ? "could not be started" :
		     listened ? "exited during a speech request" :
				"exited before it listened on a port",
		     how);

	if (listened)
		about_question(finding, &question_speaks);
	if (j_true(service->instance.container, "oom_killed"))
		fix(about_question(finding, &question_fits), "",
		    "raise its memory limit, or use a smaller model");
	else if (!service->error.at && !log_has_fault(service, NULL))
		fix(finding, "",
		    "its log has no error; check its settings, and that its command starts a server in the foreground");
	else
		fix(finding, "", "fix the error that its log shows");
	j_set(evidence(finding), "exit_status", j_get(service->instance.container, "exit_code"));
}

static void judge_start(const struct service *service, struct findings *out)
{
	const json_t *trial = service->instance.trial;

	out->device = NULL;
	out->file = NULL;
	if (j_get(trial, "not_started")) {
		json_t *finding = unknown(out, "no copy was started: %s",
					  j_show(trial, "not_started.reason"));

		if (j_get(trial, "not_started.fix"))
			fix(finding, "", "%s", j_str(trial, "not_started.fix"));
	} else if (trial && !service_runs(service)) {
		found_ended(service, out);
	} else if (j_get(trial, "gave_up_after")) {
		fix(found(out, service->error.at ? "fail" : "unknown",
			  "the copy was still not listening on any port after %.0f s",
			  j_real(trial, "gave_up_after")),
		    "", "if it is still loading or downloading its model, give a longer --wait");
	}
	if (j_get(trial, "left_out") && !j_get(trial, "not_started"))
		j_set_bool(
			leaves_open(warn(
				out,
				"the copy ran without %s, so the service itself may behave differently",
				j_join(j_get(trial, "left_out"), ", "))),
			"contradicted", true);
}

static bool is_published(const struct container *container, int64_t number)
{
	FOREACH_ITEM(port, container->ports)
		if (!port->protocol && number >= port->container_port &&
		    number <=
			    port->container_port + max64(port->last_host_port - port->host_port, 0))
			return true;
	return false;
}

static void judge_port(const struct service *service, struct findings *out)
{
	const json_t *trial = service->instance.trial;
	const struct container *container =
		j_get(trial, "port") ? service_definition(service) : NULL;
	const struct port *published = container ? LIST_FIRST(container->ports) : NULL;

	out->device = NULL;
	if (container && j_true(trial, "loopback"))
		fix(fail(out,
			 "the engine listens on port %s of the container's own loopback interface, which no client can reach",
			 j_show(trial, "port")),
		    "",
		    "make the engine listen on 0.0.0.0; to restrict access, set the host address in the port mapping");
	else if (published && container->runtime->containers &&
		 !streq(container->network.value, "host") &&
		 !is_published(container, j_int(trial, "port")))
		fix(found(at_origin(out, &published->origin),
			  container->ports.n == 1 ? "fail" : "warn",
			  "the engine listens on port %s, but the service publishes the container's port %lld",
			  j_show(trial, "port"), (long long)published->container_port),
		    "", "publish the container's port %s", j_show(trial, "port"));
}

const struct rule trial_rules[] = {
	{ "try.start", &question_starts, RULE_LIVE, { .service = judge_start } },
	{ "try.port", &question_starts, RULE_LIVE, { .service = judge_port } },
	{},
};
