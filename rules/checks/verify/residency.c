/* Checks where the engine really computes: on the intended device, on another, or on the CPU. */
#include <inttypes.h>

#include "lib/census/describe.h"
#include "lib/census/footprint.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/checks/verify/verify.h"
#include "rules/plan/profile.h"

/* Device time below this fraction of the CPU time is only the driver's housekeeping. */
#define HOUSEKEEPING_SHARE 0.01

/* CPU time that an engine must use before we conclude that it computes on the CPU. */
#define CPU_SECONDS_MIN 1.0

#define BUSY_CORES 0.5

/* NVML samples about once a second, so it can miss shorter work. */
#define NVML_PERIOD_SECONDS 1.0

/* The engine's measured use of one device. */
struct use {
	const json_t *device, *figures;
	/* Description of the evidence that the device did work, or NULL if there is none. */
	const char *work;
};

static const json_t *watched(const struct plan *plan)
{
	return j_get(plan->observations, "residency");
}

static double cpu_seconds(const struct plan *plan)
{
	return j_real(watched(plan), "engine.cpu_us.rise") / 1e6;
}

static int64_t peak(const struct use *use, const char *figure)
{
	return j_int(j_get(use->figures, figure), "peak");
}

static int64_t rise(const struct use *use, const char *figure)
{
	return j_int(j_get(use->figures, figure), "rise");
}

static const char *busy_time(double seconds)
{
	return seconds < 1 ? text("%.3g ms", seconds * 1000) : text("%.1f s", seconds);
}

static bool is_housekeeping(const struct plan *plan, const struct use *use)
{
	return rise(use, "engine_ns") > 0 &&
	       (double)rise(use, "engine_ns") / 1e9 < cpu_seconds(plan) * HOUSEKEEPING_SHARE;
}

static bool watched_long_enough(const struct plan *plan)
{
	return cpu_seconds(plan) >= CPU_SECONDS_MIN ||
	       (verify_got_audio(plan) && j_real(watched(plan), "seconds") >= RESIDENCY_SECONDS);
}

static const char *proof_of_work(const struct plan *plan, const struct use *use)
{
	double engine = (double)rise(use, "engine_ns") / 1e9;

	if (engine > 0 && !(is_housekeeping(plan, use) && watched_long_enough(plan)))
		return text("%s of engine time", busy_time(engine));
	if (rise(use, "engine_cycles") > 0)
		return text("%" PRId64 " engine cycles", rise(use, "engine_cycles"));
	if (peak(use, "busy_percent") > 0)
		return text("up to %" PRId64 "%% busy", peak(use, "busy_percent"));
	if (rise(use, "completions") > 0)
		return text("%" PRId64 " commands completed", rise(use, "completions"));
	/*
	 * The counters below are device-wide, so they count only if no other process uses the
	 * device.
	 */
	if (peak(use, "open") <= 0 || peak(use, "others") > 0)
		return NULL;
	if (rise(use, "busy_us") > 0)
		return text("%s busy", busy_time((double)rise(use, "busy_us") / 1e6));
	if (rise(use, "mem_usage_bytes") > 0 && peak(use, "contexts") <= 0)
		return text("mem_usage rose by %s", format_size(rise(use, "mem_usage_bytes")));
	return NULL;
}

static struct use use_of(const struct plan *plan, const json_t *device)
{
	struct use use = { device,
			   json_object_get(j_get(watched(plan), "devices"), device_id(device)) };

	use.work = proof_of_work(plan, &use);
	return use;
}

static bool is_wanted(const struct plan *plan, const json_t *device)
{
	const struct backend *asked = backend_by_name(plan->request->backend);

	if (verify_device(plan))
		return device == verify_device(plan);
	return !asked || backend_suits(asked, device);
}

static bool files_hidden(const struct plan *plan)
{
	return j_int(watched(plan), "engine.unseen.peak") != 0;
}

static bool holds_device(const struct use *use)
{
	return peak(use, "open") > 0 || peak(use, "contexts") > 0;
}

static enum footprint footprint(const struct use *use)
{
	return footprint_on(use->device, peak(use, "open") > 0, peak(use, "contexts"),
			    peak(use, "memory_bytes"));
}

/* Returns why work on this device could have gone undetected, or NULL if it would have shown. */
static const char *why_unseen(const struct plan *plan, const struct use *use)
{
	const char *driver = j_show(use->device, "driver");
	bool listed = peak(use, "contexts") > 0;
	bool counted = peak(use, "busy_percent") >= 0 || peak(use, "completions") >= 0;

	if (listed && counted)
		return NULL;
	if (files_hidden(plan))
		return "its open files are hidden from this account";
	if (!holds_device(use))
		return NULL;
	if (streq(driver, "amdgpu") && j_get(watched(plan), "engine.kfd"))
		return "ROCm submits work through /dev/kfd, where the kernel does not count it";
	if (peak(use, "engine_ns") >= 0 || peak(use, "engine_cycles") >= 0)
		return NULL;
	if (!listed && peak(use, "foreign") > 0)
		return "the driver lists PIDs from another PID namespace; run this on the host itself";
	if (peak(use, "contexts") == 0 || rise(use, "busy_us") == 0 ||
	    peak(use, "mem_usage_bytes") == 0)
		return NULL;
	if (rise(use, "busy_us") > 0 || rise(use, "mem_usage_bytes") > 0)
		return "the device was busy, but other processes have it open too";
	if (j_count(watched(plan), "problems") > 0)
		return j_join(j_get(watched(plan), "problems"), "; ");
	return text("the %s driver has no per-process usage counters", driver);
}

/*
 * Names the engine after its process that uses the most RAM, with a count of the other processes.
 */
static const char *engine_label(const struct plan *plan)
{
	const json_t *processes = j_get(watched(plan), "processes");
	const json_t *largest = json_array_get(processes, 0);
	size_t n = json_array_size(processes);

	J_FOREACH(process, processes)
		if (j_int(process, "host_bytes") > j_int(largest, "host_bytes"))
			largest = process;
	return n > 1 ? text("%s with %zu more", describe_process(largest), n - 1) :
		       describe_process(largest);
}

static void add_evidence(json_t *to, const struct plan *plan, const struct use *use)
{
	static const char *const rises[] = { "engine_ns", "engine_cycles", "completions",
					     "busy_us" };
	static const char *const peaks[] = { "memory_bytes", "busy_percent", "contexts" };

	FOREACH_ROW(name, rises)
		j_set_int(to, *name, rise(use, *name));
	FOREACH_ROW(name, peaks)
		j_set_int(to, *name, peak(use, *name));
	j_set_int(to, "mem_usage_rise_bytes", rise(use, "mem_usage_bytes"));
	j_set_real(to, "cpu_seconds", cpu_seconds(plan));
	j_set(to, "window_seconds", j_get(watched(plan), "seconds"));
	j_set_bool(to, "spoke", verify_got_audio(plan));
	j_set(to, "processes", j_get(watched(plan), "processes"));
}

static json_t *conclude(const struct plan *plan, struct findings *out, const struct use *use,
			const char *status, const char *state, const char *what)
{
	json_auto_t *figures = json_array();

	j_add_str(figures, use->work);
	if (!use->work && rise(use, "engine_ns") > 0)
		j_add_str(figures, text("only %s of engine time",
					busy_time((double)rise(use, "engine_ns") / 1e9)));
	if (peak(use, "memory_bytes") >= 0)
		j_add_str(figures,
			  text("%s of device memory", format_size(peak(use, "memory_bytes"))));
	j_add_str(figures, cpu_seconds(plan) < 0 ? "unknown CPU time" :
						   text("%.1f s of CPU time", cpu_seconds(plan)));
	out->device = use->device;

	json_t *finding =
		found(out, status, "%s %s; over %.1f s%s: %s", engine_label(plan), what,
		      j_real(watched(plan), "seconds"),
		      verify_got_audio(plan) ? " of synthesis" : "", j_join(figures, ", "));
	j_set_str(evidence(finding), "state", state);
	add_evidence(evidence(finding), plan, use);
	return finding;
}

static const char *wanted_label(const struct plan *plan)
{
	const struct backend *asked = backend_by_name(plan->request->backend);

	if (verify_device(plan))
		return device_label(verify_device(plan));
	if (!asked)
		return "any GPU or NPU";
	return asked->kind ? text("a device for %s", asked->title) : "the CPU";
}

static void found_elsewhere(const struct plan *plan, struct findings *out, const struct use *use,
			    const char *status)
{
	json_t *finding = conclude(
		plan, out, use, status, "elsewhere",
		text("%s on %s%s %s", use->work ? "works" : "is loaded", device_label(use->device),
		     streq(status, "fail") ? ", not on" : " as well as on", wanted_label(plan)));

	fix_command(
		fix(finding, "restart",
		    "pass only the intended device to the container; audit shows the line to change"),
		"tts-preflight audit%s%s", verify_device(plan) ? " --device " : "",
		verify_device(plan) ? shell_quote(device_id(verify_device(plan))) : "");
}

static void found_unseen(const struct plan *plan, struct findings *out, const struct use *use)
{
	json_t *finding =
		conclude(plan, out, use, "unknown", "unseen",
			 text("may or may not be using %s: %s",
			      holds_device(use) ? device_label(use->device) : wanted_label(plan),
			      why_unseen(plan, use)));

	if (!files_hidden(plan)) {
		fix_read_log(fix(finding, "", "see which device the engine's log names"), plan);
		return;
	}
	/*
	 * Other users in a rootless container are subordinate UIDs, whose processes can be
	 * inspected under `podman unshare`.
	 */
	if (plan->host.user && plan->systemd_unit && (plan->host.runtime->rules & RULE_PODMAN) &&
	    !j_find_int(j_get(watched(plan), "processes"), "uid", j_int(plan->host.service, "uid")))
		fix_command(fix(finding, "", "as %s, run this in Podman's user namespace",
				plan->host.user),
			    "podman unshare tts-preflight verify --user %s --unit %s%s",
			    shell_quote(plan->host.user), shell_quote(plan->unit),
			    plan->request->backend ? text(" --backend %s", plan->request->backend) :
						     "");
	fix(finding, "root", "run this as root%s",
	    plan->host.user ? text(", with --user %s", plan->host.user) : "");
}

static const char *describe_disuse(const struct plan *plan, const struct use *use)
{
	if (!holds_device(use))
		return text("it does not have %s open", wanted_label(plan));
	if (footprint(use) == FOOTPRINT_NONE)
		return text("it opened %s but loaded nothing onto it", device_label(use->device));
	return text("it has %s open but gave it no work", device_label(use->device));
}

static void found_on_cpu(const struct plan *plan, struct findings *out, const struct use *use)
{
	const char *why = describe_disuse(plan, use);
	json_t *finding = conclude(plan, out, use, "fail", "cpu", text("runs on the CPU: %s", why));

	fix_read_log(
		fix(finding, "",
		    "check the engine's log for why it did not use the device: a build without the backend, no driver in the image, or a model graph that the runtime does not support"),
		plan);
	if (!verify_got_audio(plan))
		fix(finding, "",
		    "if it loads its model only when asked, give --url so that it speaks");
}

static void found_idle(const struct plan *plan, struct findings *out, const struct use *use)
{
	const char *label = device_label(use->device);
	const char *what = text("is loaded but idle on %s", label);

	/*
	 * A copy with an unsupported API cannot be given work, so being loaded is enough to pass.
	 */
	if (footprint(use) == FOOTPRINT_LOADED && j_true(plan->observations, "copy.other_api")) {
		conclude(plan, out, use, "pass", "idle", what);
		return;
	}
	if (footprint(use) != FOOTPRINT_LOADED)
		what = text(
			"is idle, with too little memory on %s to tell whether it is loaded there",
			label);

	json_t *finding = conclude(plan, out, use, "unknown", "idle", what);
	if (verify_got_audio(plan))
		fix(finding, "", "NVML can miss work this short; give more --runs");
	else
		fix(finding, "",
		    "make the engine speak during the check: give --url, or send it work during a longer --window");
}

static void found_no_work(const struct plan *plan, struct findings *out, const struct use *use)
{
	double seconds = j_real(watched(plan), "seconds");
	bool too_short_for_nvml = peak(use, "busy_percent") == 0 && seconds < NVML_PERIOD_SECONDS;
	/*
	 * A copy with an unsupported API is monitored during its startup, when the CPU is busy
	 * anyway, so CPU time is no evidence of synthesis there.
	 */
	bool worked = verify_got_audio(plan) || (cpu_seconds(plan) > seconds * BUSY_CORES &&
						 !j_true(plan->observations, "copy.other_api"));

	if (footprint(use) == FOOTPRINT_NONE || (worked && !too_short_for_nvml))
		found_on_cpu(plan, out, use);
	else
		found_idle(plan, out, use);
}

/*
 * True if the engine is expected to run on the CPU: the CPU backend was requested, or the engine
 * prefers the CPU and nothing suggests that it should use a device.
 */
static bool belongs_on_cpu(const struct plan *plan, const struct use *use)
{
	if (plan->request->backend)
		return streq(plan->request->backend, "cpu");
	return profile_prefers_cpu(plan->profile) && !verify_device(plan) &&
	       !j_true(plan->observations, "unit_passes_devices") && !holds_device(use) &&
	       !why_unseen(plan, use);
}

static void found_cpu_as_expected(const struct plan *plan, struct findings *out)
{
	const char *reason =
		plan->request->backend ? "as asked" : text("as %s usually does", plan_engine(plan));

	if (cpu_seconds(plan) > 0)
		conclude(plan, out, &(struct use){ 0 }, "pass", "working",
			 text("works on the CPU, %s", reason));
	else
		fix(conclude(plan, out, &(struct use){ 0 }, "unknown", "idle", "was idle"), "",
		    "make the engine speak during the check; if it did, name the process that does the work");
}

static int64_t level_of_use(const struct plan *plan, const struct use *use)
{
	if (use->work)
		return 4;
	if (why_unseen(plan, use))
		return 3;
	if (footprint(use) != FOOTPRINT_NONE)
		return 2;
	return holds_device(use);
}

/* Ranks a device by the engine's level of use, and then by the engine's memory on that device. */
static int64_t rank(const struct plan *plan, const struct use *use)
{
	return level_of_use(plan, use) * NUMBER_MAX + max64(peak(use, "memory_bytes"), 0);
}

/*
 * Returns the most used of the requested devices if `wanted` is true, or else of all other devices.
 */
static struct use most_used(const struct plan *plan, bool wanted)
{
	struct use best = { 0 };

	J_FOREACH(device, census_devices(plan->host.census)) {
		struct use use = use_of(plan, device);

		if (is_wanted(plan, device) == wanted &&
		    (!best.device || rank(plan, &use) > rank(plan, &best)))
			best = use;
	}
	if (!best.work && !holds_device(&best) && best.device != verify_device(plan))
		best.device = NULL;
	return best;
}

static bool has_measured_model(const struct use *use)
{
	return peak(use, "memory_bytes") > 0 && footprint(use) == FOOTPRINT_LOADED;
}

static void judge_uses(const struct plan *plan, struct findings *out)
{
	struct use here = most_used(plan, true), other = most_used(plan, false);
	bool moved = has_measured_model(&other) && !files_hidden(plan) &&
		     !has_measured_model(&here) && peak(&here, "contexts") <= 0;

	if (here.work) {
		conclude(plan, out, &here, "pass", "working",
			 text("works on %s", device_label(here.device)));
		if (other.work)
			found_elsewhere(plan, out, &other, "warn");
	} else if (other.work || (moved && !(holds_device(&here) && why_unseen(plan, &here)))) {
		found_elsewhere(plan, out, &other, "fail");
	} else if (belongs_on_cpu(plan, &here)) {
		found_cpu_as_expected(plan, out);
	} else if (why_unseen(plan, &here)) {
		found_unseen(plan, out, &here);
	} else {
		found_no_work(plan, out, &here);
	}
}

bool residency_needs_more_speech(const struct plan *plan)
{
	if (!verify_got_audio(plan) || !j_true(watched(plan), "alive") ||
	    j_real(watched(plan), "seconds") >= RESIDENCY_SECONDS)
		return false;

	struct use here = most_used(plan, true), other = most_used(plan, false);
	bool little_cpu_time = cpu_seconds(plan) < CPU_SECONDS_MIN;

	if (here.work || other.work)
		return is_housekeeping(plan, here.work ? &here : &other) && little_cpu_time;
	/* The kernel counts CPU time in ticks, which are usually 10 ms. */
	if (belongs_on_cpu(plan, &here))
		return cpu_seconds(plan) == 0;
	if (why_unseen(plan, &here))
		return false;
	/*
	 * Short GPU work can fall between two samples. So the result is only inconclusive if the
	 * engine used too little CPU time to have done the work there, or has an idle GPU context.
	 */
	return little_cpu_time || (peak(&here, "contexts") > 0 && peak(&here, "busy_percent") == 0);
}

static void found_stopped(const struct plan *plan, struct findings *out, const char *message)
{
	json_t *finding = about_question(fail(out, "%s", message), &question_speaks);

	j_set_str(evidence(finding), "state", "stopped");
	fix_read_log(
		fix(finding, "restart", "start the service; if it stops again, its log says why"),
		plan);
}

void judge_residency(const struct plan *plan, struct findings *out)
{
	const json_t *seen = watched(plan);
	const char *selector = plan->request->device;

	out->device = verify_device(plan);
	/* If every request to the copy failed, the copy did no work that could be measured. */
	if (!seen || (j_get(plan->observations, "copy") &&
		      j_get(plan->observations, "speech.clips") && !verify_got_audio(plan)))
		return;
	if (j_get(seen, "skipped"))
		settled_by(skip(out, "%s", j_str(seen, "skipped")),
			   "tts-preflight verify --unit NAME");
	else if (selector && !plan->named)
		fix(fail(out, "no device matches \"%s\"; this host has %s", selector,
			 device_labels(census_devices(plan->host.census))),
		    "", "name a device that exists; if the card has moved, regenerate the unit");
	else if (j_get(seen, "stopped"))
		found_stopped(plan, out, j_str(seen, "stopped"));
	else if (!j_get(seen, "alive"))
		j_set_str(evidence(unknown(out, "the engine's processes cannot be seen: %s",
					   either(j_str(seen, "unseen"),
						  j_join(j_get(seen, "problems"), "; ")))),
			  "state", "unseen");
	else if (!j_true(seen, "alive"))
		found_stopped(plan, out, "the engine exited during verification");
	else
		judge_uses(plan, out);
}

void judge_companion(const struct plan *plan, struct findings *out)
{
	json_t *seen = j_get(plan->observations, "companion");
	const char *engine = j_str(plan->profile, "companion.engine");
	json_auto_t *observations = json_copy(plan->observations);
	struct request request = { .backend = plan_uses(plan, "cpu") ? "cpu" : NULL };
	struct plan own = *plan;

	out->device = NULL;
	if (!seen)
		return;
	if (json_object_size(seen) == 0) {
		fix(unknown(out, "%s has a second process, a %s server, which was not found",
			    plan_engine(plan), engine),
		    "", "name its unit, container or pid with --companion");
		return;
	}
	j_set(observations, "residency", seen);
	own.observations = observations;
	own.request = &request;
	own.profile = profile_built_in(engine) ?: profile_built_in("generic");
	own.named = NULL;
	own.systemd_unit = NULL;
	judge_residency(&own, out);
}
