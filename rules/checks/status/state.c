/* Checks whether a service is running, and whether its model is loaded on the intended device. */
#include <inttypes.h>
#include <signal.h>

#include "lib/census/describe.h"
#include "lib/number.h"
#include "rules/checks/status/shared.h"
#include "rules/judge.h"

#define SHELL_SIGNAL_BASE 128
#define UNSTEADY_SECONDS                                                         \
	30 /* A service that restarted this recently may be about to exit again. \
	    */
#define LOADING_SECONDS 120

static int64_t age_of(const struct service *service)
{
	return service_started(service) < 0 ?
		       NUMBER_MAX :
		       max64(j_int(service->census, "time") - service_started(service), 0);
}

static int64_t exit_status(const struct service *service)
{
	const json_t *unit = service->instance.unit;

	if (service->instance.container)
		return j_int(service->instance.container, "exit_code");
	return j_get(unit, "signal") ? SHELL_SIGNAL_BASE + j_int(unit, "signal") :
				       j_int(unit, "status");
}

static bool was_oom_killed(const struct service *service)
{
	return j_is(service->instance.unit, "result", "oom-kill") ||
	       j_true(service->instance.container, "oom_killed");
}

const char *service_exit_reason(const struct service *service)
{
	static const struct {
		int64_t status;
		const char *meaning;
	} meanings[] = {
		{ 125, "the runtime could not start the container" },
		{ 126, "its program cannot be executed" },
		{ 127, "its program was not found" },
		{ 200, "its WorkingDirectory= cannot be entered" },
		{ 203, "its program cannot be executed" },
		{ 216, "one of its groups does not exist" },
		{ 217, "systemd could not switch to its User=" },
		{ 226, "a path that it mounts is missing" },
		{ SHELL_SIGNAL_BASE + SIGILL,
		  "illegal instruction, so it was built for a newer CPU" },
		{ SHELL_SIGNAL_BASE + SIGABRT, "it aborted" },
		{ SHELL_SIGNAL_BASE + SIGKILL, "it was killed" },
		{ SHELL_SIGNAL_BASE + SIGSEGV, "it crashed" },
	};
	int64_t status = exit_status(service);

	if (was_oom_killed(service))
		return ": it ran out of memory, and the kernel's OOM killer ended it";
	if (j_true(service->instance.unit, "gate_failed"))
		return ": its ExecStartPre= check blocks the start";
	if (j_get(service->instance.container, "error"))
		return text(": %s", j_show(service->instance.container, "error"));
	if (j_is(service->instance.unit, "result", "timeout"))
		return ": it took too long to start or stop";
	if (j_false(service->instance.unit, "loaded"))
		return ": systemd has not loaded its unit";
	if (status <= 0 || streq(service_state(service), "stopped"))
		return "";
	FOREACH_ROW(row, meanings)
		if (row->status == status)
			return text(": %s (status %" PRId64 ")", row->meaning, status);
	return text(": it exited with status %" PRId64, status);
}

static void found_down(const struct service *service, struct findings *out, const char *state)
{
	bool stopped = streq(state, "stopped");
	const char *what = stopped		  ? "is stopped" :
			   streq(state, "failed") ? "has failed" :
						    "keeps restarting";
	json_t *finding = fail(out, "%s %s%s", service->name, what, service_exit_reason(service));

	/* A service that was stopped on purpose may still be able to start. */
	if (stopped)
		about_question(finding, &question_speaks);
	if (was_oom_killed(service))
		fix(finding, "", "raise its memory limit, free some RAM, or use a smaller model");
	fix_restart(
		fix(finding, "", stopped ? "start it" : "fix the cause, and restart the service"),
		service);
	if (!stopped)
		fix_show_log(fix(finding, "", "read its log"), service);
	j_set_int(evidence(finding), "exit_status", exit_status(service));
	j_set_bool(evidence(finding), "oom_killed", was_oom_killed(service));
}

static void judge_state(const struct service *service, struct findings *out)
{
	const char *state = service->instance.observed ? service_state(service) : NULL;

	if (!state)
		return;
	if (streq(state, "unknown"))
		unknown(out, "whether %s runs is unknown: %s", service->name,
			service->instance.problem);
	else if (j_is(service->instance.container, "status", "paused"))
		fix_restart(fix(about_question(fail(out, "%s is paused, so it answers no request",
						    service->name),
					       &question_speaks),
				"", "restart it"),
			    service);
	else if (service_runs(service) && j_true(service->instance.container, "unhealthy"))
		fix_show_log(
			fix(about_question(fail(out, "%s is running, but its health check fails",
						service->name),
					   &question_speaks),
			    "", "read its log"),
			service);
	else if (streq(state, "starting"))
		unknown(out, "%s is still starting", service->name);
	else if (streq(state, "stopped") && !service->binding->container->wanted_by.written)
		leaves_open(
			skip(out, "%s is stopped, and nothing starts it at boot", service->name));
	else if (!service_runs(service))
		found_down(service, out, state);
	else if (service_restarts(service) > 0 && age_of(service) < UNSTEADY_SECONDS)
		fix_show_log(
			fix(warn(out,
				 "%s was restarted %" PRId64 " s ago (restart count %" PRId64 ")",
				 service->name, age_of(service), service_restarts(service)),
			    "", "check again in a minute, or read its log"),
			service);
	else
		pass(out, "%s runs", service->name);
}

static bool is_meant_for(const struct service *service, const json_t *device)
{
	const struct binding *binding = service->binding;

	FOREACH_ITEM(target, binding->targets)
		if (target->device == device)
			return true;
	/* A service that is given a whole directory of devices may use any of them. */
	return !binding->absent && !binding->intended;
}

static void found_off_device(const struct service *service, struct findings *out)
{
	const char *label = service->device ? device_label(service->device) : "any GPU or NPU";

	if (j_true(service->instance.holdings, "hidden"))
		settled_by(unknown(out, "this account has no permission to see whether %s uses %s",
				   service->name, label),
			   "sudo tts-preflight status");
	else if (is_nvidia(service->device) && !device_asleep(service->device) &&
		 !j_get(service->device, "nvml_processes"))
		unknown(out, "whether %s uses %s is unknown, since NVML lists no processes",
			service->name, label);
	else if (!service->binding->speech || j_true(service->profile, "loads_on_request"))
		skip(out, "%s has nothing loaded on %s now, but may load its model on request",
		     service->name, label);
	else if (age_of(service) < LOADING_SECONDS)
		unknown(out, "%s has nothing loaded on %s yet, %" PRId64 " s after its start",
			service->name, label, age_of(service));
	else
		fix_show_log(fix(fail(out, "%s has nothing loaded on %s, so it runs on the CPU",
				      service->name, label),
				 "", "check its log for why it did not use the device"),
			     service);
}

static void judge_residency(const struct service *service, struct findings *out)
{
	int64_t bytes;

	if (!service->instance.pids || !service_wants_device(service))
		return;

	const json_t *device = service_loaded_on(service, &bytes);
	if (!device)
		found_off_device(service, out);
	else if (is_meant_for(service, device))
		pass(out, "%s is loaded on %s", service->name, device_label(device));
	else
		fix_restart(fix(fail(out, "%s is loaded on %s, but should be on %s", service->name,
				     device_label(device),
				     service->device ? device_label(service->device) :
						       service->binding->absent),
				"", "pass only the intended device to the service, and restart it"),
			    service);
}

const struct rule state_rules[] = {
	{ "unit.state", &question_starts, RULE_LIVE | RULE_OBSERVES, { .service = judge_state } },
	{ "unit.residency",
	  &question_device,
	  RULE_LIVE | RULE_OBSERVES,
	  { .service = judge_residency } },
	{},
};
