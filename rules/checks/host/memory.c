/*
 * Checks that the engine fits in memory, and that the host's GTT settings, memory limits and swap
 * work as intended.
 */
#include <inttypes.h>

#include "lib/census/describe.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/checks/host/device.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"

#define SWAP_USED_MIN GIB

static const char *describe_need(const struct plan *plan)
{
	const struct need *need = &plan->need;
	const char *s = format_size(need->bytes);

	if (streq(need->source, "typical"))
		s = text("%s (typical for %s)", s, plan_engine(plan));
	else if (streq(need->source, "models"))
		s = text("%s (weights %s, KV cache %s, allowance for compute buffers %s%s)", s,
			 format_size(need->weight_bytes), format_size(need->kv_cache_bytes),
			 format_size(need->compute_bytes),
			 need->runtime_bytes > 0 ? text(", %s itself %s", plan->backend->title,
							format_size(need->runtime_bytes)) :
						   "");
	return plan_reserve(plan) ?
		       text("%s and a reserve of %s", s, format_size(plan_reserve(plan))) :
		       s;
}

static bool is_limited_by_carve_out(const struct plan *plan)
{
	return j_true(plan->device, "integrated") && streq(plan->room.limited_by, "vram");
}

static const char *describe_limit(const struct plan *plan)
{
	static const struct {
		const char *id, *words;
	} limits[] = {
		{ "host-ram", "host RAM" },
		{ "gtt", "GTT" },
		{ "vram", "VRAM" },
		{ "cgroup", "the service's cgroup" },
		{ "vulkan-budget", "the Vulkan budget" },
	};
	const struct headroom *room = &plan->room;
	const char *s = "";

	FOREACH_ROW(limit, limits)
		if (streq(limit->id, room->limited_by))
			s = text("%s is the limit", limit->words);
	if (room->mig_instance)
		s = text("the MIG instance %s is the limit", j_show(room->mig_instance, "uuid"));
	else if (is_partitioned(plan->device))
		s = "the GPU's first partition is the limit";
	else if (is_limited_by_carve_out(plan))
		s = "the VRAM carve-out is the limit, as HIP uses no GTT on this host";
	if (plan_uses(plan, "vulkan") && streq(room->limited_by, "host-ram") &&
	    room->budget_bytes > room->bytes)
		s = text("%s, not the %s Vulkan budget", s, format_size(room->budget_bytes));
	if (room->own_bytes > 0)
		s = text("%s; the %s that %s holds now counts as free", s,
			 format_size(room->own_bytes), plan->unit);
	return s;
}

static const char *describe_tenants(const struct plan *plan)
{
	const char *holders = describe_holders(plan->device);

	return text("%s%s%s", holders ? "; held by " : "", either(holders, ""),
		    plan->device && j_false(plan->host.census, "tenants.complete") ?
			    "; other users' processes could not be seen" :
			    "");
}

static int64_t page_size(const json_t *census)
{
	return max64(min64(j_int(census, "host.page_size_bytes"), GIB), 4 * KIB);
}

static void fix_gtt(const struct plan *plan, json_t *finding, int64_t lacking)
{
	int64_t used = j_int(plan->device, "memory.gtt_used_bytes");
	int64_t ceiling =
		(max64(gtt_ceiling(plan->host.census, plan->device), used) + lacking + GIB - 1) /
		GIB * GIB;
	int64_t pages = ceiling / page_size(plan->host.census);
	const char *module =
		j_is(plan->host.census, "host.ttm.module", "amdttm") ? "amdttm" : "ttm";

	j_set_int(evidence(finding), "pages_limit", pages);
	fix(finding, "root reboot",
	    "raise GTT to %s: put %s.pages_limit=%" PRId64
	    " on the kernel command line%s, and reboot",
	    format_size(ceiling), module, pages,
	    kernel_option(plan->host.census, "amdgpu.gttsize") ? ", drop amdgpu.gttsize" : "");
}

static int64_t wanted_bytes(const struct plan *plan)
{
	return plan->need.bytes + plan_reserve(plan);
}

static bool exceeds_capacity(const struct plan *plan)
{
	return plan->room.capacity_bytes >= 0 && wanted_bytes(plan) > plan->room.capacity_bytes;
}

/* Names the memory pool that the engine allocates from, as the subject of a sentence. */
static const char *describe_pool(const struct plan *plan)
{
	if (plan->room.mig_instance)
		return "the MIG instance";
	if (is_partitioned(plan->device))
		return "the partition";
	if (is_limited_by_carve_out(plan))
		return "the VRAM carve-out";
	return j_false(plan->device, "integrated") ? "the card" : "this host's memory";
}

/*
 * Adds a fix that asks to free `lacking` bytes. If that amount includes a safety margin that the
 * pool is too small for, the fix asks only for the shortfall.
 */
static void fix_free(const struct plan *plan, json_t *finding, int64_t lacking)
{
	const struct headroom *room = &plan->room;
	int64_t shortfall = wanted_bytes(plan) - room->bytes;
	bool on_device = j_false(plan->device, "integrated") || is_limited_by_carve_out(plan);

	if (room->capacity_bytes >= 0 && room->bytes + lacking > room->capacity_bytes)
		lacking = shortfall;
	if (exceeds_capacity(plan) || lacking <= 0)
		fix(finding, "", "use a smaller model: %s has only %s in all", describe_pool(plan),
		    format_size(room->capacity_bytes));
	else
		fix(finding, "", "free %s %s, or use a smaller model", format_size(lacking),
		    on_device ? "on the device" : "of RAM (swap does not count)");
}

static void fix_other_place(const struct plan *plan, json_t *finding)
{
	if (is_limited_by_carve_out(plan)) {
		if (profile_backend(plan->profile, "vulkan"))
			fix(finding, "rebuild", "use --backend vulkan, which can use GTT as well");
		fix(finding, "reboot",
		    "enlarge the VRAM carve-out (the UMA frame buffer) in the firmware setup");
	}
	FOREACH_CANDIDATE(c, plan)
		if (!c->obstacle && c->device != plan->device && plan_fits(plan, c))
			fix(finding, "", "use --device %s, which has %s", device_id(c->device),
			    format_size(c->room.bytes));
	if (plan->device && exceeds_capacity(plan) && profile_backend(plan->profile, "cpu") &&
	    wanted_bytes(plan) < plan->room.host_bytes)
		fix(finding, "", "use --backend cpu, which is slower");
}

static void fix_fit(const struct plan *plan, json_t *finding)
{
	const char *limit = plan->room.limited_by;
	int64_t wanted = wanted_bytes(plan);
	/* Include a margin, so that the fix also clears the low-memory warning. */
	int64_t lacking = wanted + max64(GIB, wanted / 9 + 1) - plan->room.bytes;
	int64_t carve_out = plan_uses(plan, "hip") ?
				    0 :
				    max64(j_int(plan->device, "memory.vram_total_bytes"), 0);
	bool more_gtt_helps = streq(limit, "gtt") && !exceeds_capacity(plan);

	if (plan->need.avoidable_bytes > 0 &&
	    wanted - plan->need.avoidable_bytes <= plan->room.bytes)
		fix(finding, "restart",
		    "give the engine %s %s, which lowers its peak by %s, if its build has that option",
		    j_str(plan->profile, "peak_option.name"),
		    j_str(plan->profile, "peak_option.value"),
		    format_size(plan->need.avoidable_bytes));
	if (more_gtt_helps && plan->room.host_bytes >= wanted - carve_out) {
		fix_gtt(plan, finding, lacking);
	} else if (streq(limit, "cgroup") && !exceeds_capacity(plan)) {
		fix(finding, "", "raise MemoryMax= of the unit or its slice by %s",
		    format_size(lacking));
	} else {
		fix_free(plan, finding, lacking);
		if (more_gtt_helps)
			fix_gtt(plan, finding, lacking);
	}
	fix_other_place(plan, finding);
}

static json_t *report_no_room(const struct plan *plan, struct findings *out, const char *summary)
{
	const struct headroom *room = &plan->room;
	bool certain = room->hard_limit_bytes >= 0 && wanted_bytes(plan) > room->hard_limit_bytes;
	const char *message = text("not enough memory: %s%s", summary, describe_tenants(plan));
	json_t *finding;

	if (exceeds_capacity(plan) && (room->bytes < 0 || streq(room->limited_by, "vram")))
		message = text("not enough memory: needs %s, and %s is too small, with %s in all",
			       describe_need(plan), describe_pool(plan),
			       format_size(room->capacity_bytes));
	if (plan->host.starting && !certain)
		finding = warn(out, "%s; the engine may still run, so it is allowed to start",
			       message);
	else if (plan->running && !exceeds_capacity(plan))
		finding = leaves_open(warn(
			out, "the engine is running, but at its peak usage there is %s", message));
	else
		finding = fail(out, "%s", message);
	fix_fit(plan, finding);
	return finding;
}

static json_t *report_unknown_room(const struct plan *plan, struct findings *out)
{
	bool unprobed = device_asleep(plan->device) && !plan->named && !plan->request->wake;
	const char *why = "";

	if (plan->room.needs_root)
		why = ", since only root can see what other users hold on the device";
	else if (unprobed)
		why = ", since the device is asleep and was not probed";

	/*
	 * If the user gave no size for an existing service, skip the check, so that it does not
	 * make --strict fail.
	 */
	json_t *finding = found(out, plan->implied && !plan->size_given ? "skip" : "unknown",
				"needs %s; the amount of free %s is unknown%s", describe_need(plan),
				plan->room.bytes < 0 ? "memory" : "host RAM", why);
	if (*why)
		settled_by(finding, recheck_command(plan, plan->room.needs_root));
	return leaves_open(finding);
}

static void judge_fit(const struct plan *plan, struct findings *out)
{
	const struct headroom *room = &plan->room;
	int64_t left = room->bytes - wanted_bytes(plan), host_need = 0;
	const char *summary = text("needs %s, has %s; %s", describe_need(plan),
				   format_size(room->bytes), describe_limit(plan));
	json_t *finding;

	if (!plan->backend || (plan->implied && !plan_knows_need(plan)))
		return;
	if (j_false(plan->device, "integrated"))
		host_need = plan_host_need(plan);
	if (room->bytes >= 0 ? left < 0 : exceeds_capacity(plan)) {
		finding = report_no_room(plan, out, summary);
	} else if (room->host_bytes >= 0 && room->host_bytes < host_need && !plan->running) {
		/* This is a rough estimate, so the gate only warns about it. */
		finding = found(
			out, plan->host.starting ? "warn" : "fail",
			"the engine also needs about %s of host RAM, but only %s is available",
			format_size(host_need), format_size(room->host_bytes));
		fix(finding, "", "free %s of RAM (swap does not count)",
		    format_size(host_need - room->host_bytes));
	} else if (room->bytes < 0 || room->host_bytes < 0) {
		finding = report_unknown_room(plan, out);
	} else if (left < max64(GIB, room->bytes / 10)) {
		finding = warn(out, "only %s would be left: %s%s", format_size(left), summary,
			       describe_tenants(plan));
		fix_fit(plan, decides(finding, BASIS_INFERRED));
	} else {
		finding = pass(out, "%s", summary);
	}
	if (!plan_knows_need(plan) && !j_is(finding, "status", "fail"))
		decides(finding, BASIS_NONE);
	j_set_int(evidence(finding), "need_bytes", plan->need.bytes);
	j_set_int(evidence(finding), "headroom_bytes", room->bytes);
	j_set_str(evidence(finding), "limited_by", room->limited_by);
	j_set_int(evidence(finding), "vulkan_budget_bytes", room->budget_bytes);
	j_set_int(evidence(finding), "own_bytes", room->own_bytes);
	j_set_str(evidence(finding), "summary", room->bytes < 0 ? NULL : summary);
}

/*
 * Warns about GTT parameters that are misspelt or name the wrong module. Returns true if there are
 * none.
 */
static bool judge_spelling(const struct plan *plan, struct findings *out, const char *module)
{
	const char *other = streq(module, "ttm") ? "amdttm" : "ttm", *name;
	bool correct = true;
	json_t *option;

	json_object_foreach(j_get(plan->host.census, "host.kernel_options"), name, option) {
		bool misspelt =
			in_globs("amdgpu.gtt*,*ttm.page*", name) &&
			!in_globs("amdgpu.gttsize,*ttm.pages_limit,*ttm.page_pool_size", name);
		bool misplaced = streq(name, text("%s.pages_limit", other)) &&
				 !kernel_option(plan->host.census, text("%s.pages_limit", module));
		int64_t value = parse_number(j_str(option, "value"), 10);

		if (!misspelt && !misplaced)
			continue;
		if (startswith(name, "amdgpu.") && value >= 0)
			value = min64(value, NUMBER_MAX / MIB) * MIB / page_size(plan->host.census);
		fix(warn(out, "%s=%s in %s has no effect: %s; the GTT ceiling is %s", name,
			 j_show(option, "value"), j_show(option, "source"),
			 misspelt ? "there is no such parameter" :
				    text("this host's module is %s", module),
			 format_size(gtt_ceiling(plan->host.census, plan->device))),
		    "root reboot", "write %s.pages_limit=%s in its place, and reboot", module,
		    value < 0 ? "PAGES" : text("%" PRId64, value));
		correct = false;
	}
	return correct;
}

static void judge_tuning(const struct plan *plan, struct findings *out)
{
	if (!j_is(plan->device, "driver", "amdgpu") ||
	    !j_get(plan->host.census, "host.kernel_options"))
		return;

	const char *module = either(j_str(plan->host.census, "host.ttm.module"), "ttm");
	const json_t *limit = kernel_option(plan->host.census, text("%s.pages_limit", module));
	const json_t *size = kernel_option(plan->host.census, "amdgpu.gttsize");
	int64_t asked = parse_number(j_str(limit, "value"), 10),
		live = j_int(plan->host.census, "host.ttm.pages_limit");
	int64_t page = page_size(plan->host.census),
		ceiling = gtt_ceiling(plan->host.census, plan->device);
	int64_t gtt = j_int(plan->device, "memory.gtt_total_bytes");

	if (!judge_spelling(plan, out, module))
		return;
	if (asked > 0 && live >= 0 && asked != live)
		fix(warn(out,
			 "%s.pages_limit=%" PRId64
			 " (%s) is set in %s, but the limit in effect is %" PRId64 " (%s)",
			 module, asked, format_size(min64(asked, NUMBER_MAX / page) * page),
			 j_show(limit, "source"), live,
			 format_size(j_int(plan->host.census, "host.ttm.limit_bytes"))),
		    "root reboot",
		    "rebuild the initramfs, from which the module is loaded, and reboot");
	else if (size && ceiling >= 0 && ceiling < gtt - gtt / 100)
		fix(warn(out,
			 "amdgpu.gttsize gives %s of GTT, but does not lift the TTM limit of %s",
			 format_size(gtt), format_size(ceiling)),
		    "root reboot", "set %s.pages_limit=%" PRId64 " too, and reboot", module,
		    gtt / page);
	else if ((asked > 0 && live >= 0) || (size && ceiling >= 0))
		pass(out, "the GTT settings are in effect: the ceiling is %s",
		     format_size(ceiling));
}

static void judge_gtt_limit(const struct plan *plan, struct findings *out)
{
	J_FOREACH(tenant, j_get(plan->device, "tenants")) {
		int64_t limit = j_int(tenant, "memory_max_bytes"), gtt = j_int(tenant, "gtt_bytes");

		if (limit >= 0 && gtt > 0 && add_known(gtt, j_int(tenant, "host_bytes")) > limit)
			fix(warn(out,
				 "a memory limit does not cover GTT: %s is limited to %s, yet holds %s of GTT, so the OOM killer may kill another process%s",
				 describe_process(tenant), format_size(limit), format_size(gtt),
				 describe_tenants(plan)),
			    "",
			    "limit that program's memory in its own settings, or limit the whole GPU with ttm.pages_limit");
	}
}

/*
 * An integrated GPU allocates its buffers in RAM and pins them, so the kernel has to swap out other
 * programs.
 */
static void judge_swap(const struct plan *plan, struct findings *out)
{
	int64_t total = j_int(plan->host.census, "host.memory.swap_total_bytes");
	int64_t unused = j_int(plan->host.census, "host.memory.swap_free_bytes"),
		used = total - unused;

	if (!j_true(plan->device, "integrated") || total <= 0 || unused < 0)
		return;
	/* Pages that were swapped out long ago do no harm while RAM has room for them all. */
	if (used <= total / 2 || used < SWAP_USED_MIN ||
	    add_known(used, plan->running ? 0 : plan->need.bytes) <=
		    j_int(plan->host.census, "host.memory.available_bytes")) {
		pass(out, "%s of %s of swap is in use", format_size(max64(used, 0)),
		     format_size(total));
		return;
	}
	fix(warn(out,
		 "%s of %s of swap is in use, so RAM is already short; this GPU takes its memory from that RAM, and will push more programs into swap",
		 format_size(used), format_size(total)),
	    "", "stop or limit the programs that use the most memory, or use a smaller model");
}

const struct rule memory_rules[] = {
	{ "memory.fit",
	  &question_fits,
	  RULE_GATE | RULE_PLAN | RULE_SIZE | RULE_INFERS,
	  { .plan = judge_fit },
	  .obsoletes = "memory.shared" },
	{ "memory.swap", &question_fits, RULE_SIZE, { .plan = judge_swap } },
	{ "memory.tuning", &question_fits, 0, { .plan = judge_tuning } },
	{ "memory.gtt-limit", &question_fits, 0, { .plan = judge_gtt_limit } },
	{},
};
