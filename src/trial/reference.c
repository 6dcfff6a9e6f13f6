#include "src/trial/reference.h"

#include "lib/number.h"
#include "lib/secret.h"
#include "rules/checks/status/shared.h"
#include "rules/copy/cpu.h"
#include "rules/copy/memory.h"
#include "src/planning.h"
#include "src/trial/session.h"

/* In seconds. A CPU may be many times slower than real time, and runaway speech is long. */
#define CPU_REQUEST_TIMEOUT 900
/* GPU memory that a CPU copy may use. Merely enumerating the GPUs takes less than this. */
#define DEVICE_BYTES_MAX (64 * MIB)
#define LOG_LINE_MAX 200

static const char *last_log_line(const struct log *log)
{
	char *content = text("%s", either(log->text, ""));
	const char *last = NULL;

	FOREACH_LINE(line, content)
		last = line;
	return last ? text(", and its log ends with \"%s\"", log_quote(last, LOG_LINE_MAX)) : "";
}

/* Returns why the second copy cannot serve as a CPU reference, or NULL if it can. */
static const char *why_unusable(const struct side_copy *side, const json_t *observations)
{
	if (j_get(side->seen, "not_started"))
		return text("no copy was started on the CPU, since %s",
			    j_show(side->seen, "not_started.reason"));
	if (!service_runs(side->service))
		return text("the copy on the CPU exited%s%s",
			    secret_hide_quoted(service_exit_reason(side->service)),
			    last_log_line(&side->service->log));
	if (!j_get(observations, "speech.url"))
		return text("the copy on the CPU never listened on a port%s",
			    last_log_line(&side->service->log));
	if (j_int(side->seen, "peak_device_bytes") > DEVICE_BYTES_MAX)
		return text("the second copy took %s on a GPU, although it was told to use the CPU",
			    format_size(j_int(side->seen, "peak_device_bytes")));
	return NULL;
}

void trial_run_cpu_reference(const struct side_copy *first, const struct plan *plan,
			     struct servers servers)
{
	struct service *service = pool_copy(first->service, sizeof(*service));
	struct side_copy *side = side_copy_new(service, first->request);
	struct request *request = pool_copy(plan->request, sizeof(*request));

	request->device = NULL;
	request->backend = "cpu";

	_cleanup_plan_ struct plan on_cpu =
		deployment_plan_on(request, plan->host.census, plan->profile, NULL);

	side->site.on_cpu = true;
	side->site.ports = side->ports = first->ports;
	servers.engine.server.timeout = given_or(request->request_timeout, CPU_REQUEST_TIMEOUT);
	servers.engine.keep_prefix = servers.reference.keep_prefix;
	servers.engine.recordings = servers.reference.recordings;
	side_copy_refuse(side, copy_cannot_use_cpu(service->binding), NULL);
	side_copy_refuse(side, cpu_copy_memory_shortage(service, first->request), NULL);
	if (!j_get(side->seen, "not_started")) {
		notice("starting a second copy on the CPU");
		trial_run_copy(side, &on_cpu, &servers);
	}

	const char *problem = why_unusable(side, on_cpu.observations);

	if (problem) {
		j_set_str(j_object(plan->observations, "reference"), "unusable", problem);
		return;
	}
	j_set(plan->observations, "reference", j_get(on_cpu.observations, "speech"));
	j_set(plan->observations, "reference_transcriber",
	      j_get(on_cpu.observations, "transcriber"));
}
