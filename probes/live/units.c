#include "probes/live/units.h"

#include <signal.h>
#include <time.h>

#include "lib/file.h"
#include "lib/number.h"
#include "lib/pool.h"
#include "probes/census/podman.h"
#include "probes/runtime-client.h"

#define PROPERTIES \
	"Id,LoadState,ActiveState,SubState,Result,ExecMainCode,ExecMainStatus,ExecStartPre,NRestarts,ControlGroup,InactiveExitTimestamp,ActiveEnterTimestamp,NeedDaemonReload"

struct child *units_query_start(const json_t *account, const json_t *names, double timeout,
				const char **ret_problem)
{
	json_t *env = pool_json(json_pack("{ss ss}", "TZ", "UTC", "LC_ALL", "C"));
	struct podman_caller caller =
		account ? podman_caller_for(account, env) : (struct podman_caller){ 0 };
	struct client client = { "systemctl", find_in_path("systemctl"), .account = caller.account,
				 .env = env };
	json_auto_t *words = j_split(
		text("show %s --property=" PROPERTIES " --", account ? "--user" : "--system"), " ");

	/* "systemctl --user" needs XDG_RUNTIME_DIR, which is not set under su or cron. */
	if (account)
		j_set_str(env, "XDG_RUNTIME_DIR", text("/run/user/%s", j_show(account, "uid")));
	json_array_extend(words, (json_t *)names);
	*ret_problem = client.program ? caller.problem : "systemctl is not installed";
	return *ret_problem ?
		       NULL :
		       client_start(&client, words, (struct child_spec){ .timeout = timeout });
}

static const char *property(const char *block, const char *name)
{
	const char *at = strstr(text("\n%s", block), text("\n%s=", name));

	at = at ? at + strlen(name) + 2 : "";
	return text("%.*s", (int)strcspn(at, "\n"), at);
}

static int64_t time_of(const char *block, const char *name)
{
	struct tm parts = { 0 };
	const char *date = strchr(property(block, name), ' ');

	return date && strptime(date, " %Y-%m-%d %H:%M:%S", &parts) ? timegm(&parts) : UNKNOWN;
}

static void read_unit(json_t *unit, const char *block)
{
	int64_t code = parse_number(property(block, "ExecMainCode"), 10),
		status = parse_number(property(block, "ExecMainStatus"), 10);
	const char *gate = strstr(block, " --gate "),
		   *outcome = gate ? strstr(gate, "; status=") : NULL;

	j_set_bool(unit, "loaded", streq(property(block, "LoadState"), "loaded"));
	j_set_str(unit, "active", property(block, "ActiveState"));
	j_set_str(unit, "sub", property(block, "SubState"));
	j_set_str(unit, "result", property(block, "Result"));
	j_set_int(unit, "status", code == CLD_EXITED ? status : UNKNOWN);
	j_set_int(unit, "signal", code == CLD_KILLED || code == CLD_DUMPED ? status : UNKNOWN);
	j_set_bool(unit, "gate_failed", leading_number(startswith(outcome, "; status=")) > 0);
	j_set_int(unit, "restarts", parse_number(property(block, "NRestarts"), 10));
	j_set_str(unit, "cgroup",
		  *property(block, "ControlGroup") ? property(block, "ControlGroup") : NULL);
	j_set_int(unit, "started",
		  max64(time_of(block, "InactiveExitTimestamp"),
			time_of(block, "ActiveEnterTimestamp")));
	j_set_bool(unit, "needs_reload", streq(property(block, "NeedDaemonReload"), "yes"));
}

json_t *units_query_finish(struct child *child, const char **ret_problem)
{
	json_t *units = json_object();

	*ret_problem = child_wait(child);
	for (char *block = child->out.data, *end; *block;
	     block = end ? end + 2 : strchr(block, '\0')) {
		end = strstr(block, "\n\n");
		if (end)
			*end = '\0';
		read_unit(j_object(units, printable(property(block, "Id"))), block);
	}
	return units;
}
