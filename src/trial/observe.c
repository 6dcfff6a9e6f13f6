#include "src/trial/observe.h"

#include "lib/file.h"
#include "lib/net/url.h"
#include "lib/number.h"
#include "probes/census/host.h"
#include "probes/proc/process.h"
#include "rules/checks/verify/verify.h"
#include "rules/container/files.h"
#include "src/services/companion.h"

#define DEFAULT_WINDOW 3

bool request_names_processes(const struct request *request)
{
	return request->pid || request->unit || request->container;
}

bool trial_find_engine(const struct plan *plan, struct process_tree *tree)
{
	json_t *seen = j_object(plan->observations, "residency");
	bool here = request_names_processes(plan->request) && !plan->request->census;
	json_auto_t *pids = here ? process_tree_pids(tree) : NULL;

	json_decref(tree->parents);
	tree->parents = NULL;
	if (json_array_size(pids) > 0 || j_get(seen, "unseen"))
		return json_array_size(pids) > 0;
	if (!request_names_processes(plan->request))
		j_set_str(seen, "skipped",
			  "no --unit, --container or --pid names the engine's processes");
	else if (!here)
		j_set_str(seen, "unseen", "a saved census has no data on their activity");
	else if (processes_hidden() && (tree->cgroup || json_array_size(tree->roots) > 0))
		j_set_str(seen, "unseen",
			  "/proc hides other accounts' processes; run this as root");
	else
		j_set_str(seen, "stopped",
			  text("%s is not running",
			       either(either(plan->systemd_unit, plan->request->container),
				      "the engine")));
	return false;
}

static const char *why_no_speech(const struct plan *plan, const struct servers *servers)
{
	if (plan->request->passive)
		return "--passive sends no request";
	if (in_words("stt llm other", j_str(plan->observations, "task")) && !plan->request->url &&
	    streq(plan_engine(plan), "generic"))
		return "the service is not a text-to-speech engine";
	if (!j_get(plan->profile, "speech"))
		return text("%s has no speech endpoint", plan_engine(plan));
	if (!servers->engine.server.url && (plan->systemd_unit || plan->request->container))
		return text("the %s does not show which published port is the engine's; give --url",
			    plan->systemd_unit ? "unit" : "container");
	if (!servers->engine.server.url)
		return "no --url was given";
	/* If the engine has stopped, whatever answers on its port now is another program. */
	return j_get(plan->observations, "residency.stopped") ? "the engine is not running" : NULL;
}

bool trial_prepare_speech(const struct plan *plan, struct servers *servers)
{
	const char *skipped = why_no_speech(plan, servers);
	const char *library = skipped ? NULL : servers_load(servers);
	struct neighbor *neighbor = &servers->neighbor;

	if (skipped || library) {
		j_set_str(j_object(plan->observations, "speech"), skipped ? "skipped" : "library",
			  either(skipped, library));
		return false;
	}
	if (neighbor->server.url) {
		json_t *seen = j_object(plan->observations, "neighbor");

		j_set_str(seen, "url", neighbor->server.url);
		j_set_str(seen, "error", neighbor_choose_model(neighbor));
		j_set_str(seen, "model", neighbor->model);
	}
	json_object_set_new(plan->observations, "speech", speech_prepare(&servers->engine));
	return !j_get(plan->observations, "speech.error");
}

static void wait_out_window(const struct plan *plan)
{
	double seconds = given_or(plan->request->window, DEFAULT_WINDOW);

	if (seconds > 1)
		notice("watching the engine for %g s", seconds);
	sleep((unsigned)seconds);
	usleep((useconds_t)((seconds - (unsigned)seconds) * 1e6));
}

static void read_load_afterwards(const struct plan *plan, const char *url)
{
	json_t *after = j_object(plan->observations, "after");

	j_set_bool(plan->observations, "local",
		   !plan->request->census &&
			   (request_names_processes(plan->request) ||
			    j_get(plan->observations, "copy") || url_is_loopback(url)));
	if (!j_true(plan->observations, "local"))
		return;
	host_read_load(j_object(after, "host"));
	json_object_set_new(after, "device", json_deep_copy(verify_device(plan)));
	device_read_temperature(j_get(after, "device"));
}

/*
 * Repeats the monitoring with longer speech, since an engine can finish before any counter changes.
 */
static void watch_longer_speech(const struct plan *plan, const struct speech *engine,
				struct watch *watch)
{
	watch_start(watch);

	bool sustained =
		speech_sustain(engine, RESIDENCY_SECONDS, j_get(plan->observations, "speech"));
	json_auto_t *residency = watch_finish(watch);

	if (sustained || j_false(residency, "alive"))
		j_set(plan->observations, "residency", residency);
}

void trial_watch_companion(const struct plan *plan, const struct service *service,
			   const struct speech *engine, double timeout)
{
	struct watch watch = { plan->host.census, .timeout = timeout };

	if (!j_get(plan->profile, "companion") || !j_get(plan->observations, "residency.alive") ||
	    !verify_got_audio(plan))
		return;
	j_object(plan->observations, "companion");
	watch.tree = companion_processes(plan, service, timeout);
	if (json_array_size(watch.tree.roots) == 0)
		return;
	watch_start(&watch);
	speech_sustain(engine, RESIDENCY_SECONDS, j_get(plan->observations, "speech"));
	json_object_set_new(plan->observations, "companion", watch_finish(&watch));
}

void trial_ask_other_servers(const struct plan *plan, struct servers *servers)
{
	json_t *seen = plan->observations;

	if (servers->reference.server.url) {
		json_object_set_new(seen, "reference", speech_prepare(&servers->reference));
		if (!j_get(seen, "reference.error"))
			speech_run(&servers->reference, j_get(seen, "reference"));
	}
	if (servers->transcriber.server.url && verify_got_audio(plan))
		json_object_set_new(
			seen, "transcriber",
			transcriber_run(&servers->transcriber, servers->engine.recordings));
	if (j_get(seen, "transcriber") && j_get(seen, "reference.clips"))
		json_object_set_new(
			seen, "reference_transcriber",
			transcriber_run(&servers->transcriber, servers->reference.recordings));
}

/*
 * Records the engine's environment variables that name a missing data path. An engine with such a
 * path may log no error and produce garbled speech.
 */
static void note_dead_paths(const struct plan *plan)
{
	int64_t pid =
		j_int(json_array_get(j_get(plan->observations, "residency.processes"), 0), "pid");

	J_FOREACH_STR(assignment, pool_json(process_environment(pid))) {
		const char *name = text("%.*s", (int)strcspn(assignment, "="), assignment);
		const char *path = startswith(assignment, text("%s=", name));

		if (path_variable_use(name) == PATH_READ && startswith(path, "/") &&
		    process_lacks_path(pid, path))
			j_add_str(j_array(plan->observations, "dead_paths"), assignment);
	}
}

void trial_measure(const struct plan *plan, struct servers *servers, struct watch *watch, bool warm)
{
	json_t *seen = plan->observations;
	bool answering = false;

	/* Monitoring starts after the warm-up, because loading a model also keeps a device busy. */
	if (watch)
		watch_start(watch);
	if (warm)
		answering = speech_run(&servers->engine, j_get(seen, "speech"));
	else if (watch)
		wait_out_window(plan);
	if (watch)
		json_object_set_new(seen, "residency", watch_finish(watch));
	if (!warm)
		return;
	if (watch && answering && residency_needs_more_speech(plan))
		watch_longer_speech(plan, &servers->engine, watch);
	if (j_get(seen, "neighbor") && !j_get(seen, "neighbor.error") && verify_got_audio(plan))
		neighbor_measure(&servers->neighbor, &servers->engine, j_get(seen, "neighbor"));
	read_load_afterwards(plan, servers->engine.server.url);
	note_dead_paths(plan);
}

static int64_t peak_on_devices(const json_t *watched)
{
	int64_t peak = UNKNOWN;
	const char *id;
	json_t *figures;

	json_object_foreach(j_get(watched, "devices"), id, figures)
		peak = add_known(peak, j_int(figures, "memory_bytes.peak"));
	return peak;
}

static int64_t status_bytes(const char *status, const char *field)
{
	int64_t kib = leading_number(field_of(status, field));

	return kib < 0 ? UNKNOWN : kib * KIB;
}

void trial_note_peaks(const struct plan *plan, const json_t *earlier)
{
	const json_t *watched = j_get(plan->observations, "residency");
	json_t *peaks = j_object(plan->observations, "peaks");
	int64_t resident = UNKNOWN, mapped = UNKNOWN;

	J_FOREACH(process, j_get(watched, "processes")) {
		const char *status = process_read(j_int(process, "pid"), "status");

		resident = add_known(resident, status_bytes(status, "VmHWM"));
		mapped = add_known(mapped, status_bytes(status, "RssFile"));
	}
	j_set_int(peaks, "host_bytes", resident);
	j_set_int(peaks, "mapped_bytes", mapped);
	j_set_int(peaks, "device_bytes", max64(peak_on_devices(earlier), peak_on_devices(watched)));
}
