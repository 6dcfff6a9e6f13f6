/* Will the engine fit, and is the host's memory set up as its owner believes? */
#include <inttypes.h>

#include "lib/census/describe.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/checks/host/device.h"
#include "rules/judge.h"

#define DEFAULT_HOST_NEED "512MiB"

static const char *describe_need(const struct plan *plan)
{
	const struct need *need = &plan->need;
	const char *s = format_size(need->bytes);

	if (streq(need->source, "typical"))
		s = text("%s (typical for %s)", s, plan_engine(plan));
	else if (streq(need->source, "models"))
		s = text("%s (weights %s, KV cache %s, allowance for compute buffers %s)", s,
			 format_size(need->weight_bytes), format_size(need->kv_cache_bytes),
			 format_size(need->compute_bytes));
	return plan_reserve(plan) ?
		       text("%s and a reserve of %s", s, format_size(plan_reserve(plan))) :
		       s;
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
	if (streq(room->limited_by, "host-ram") && room->budget_bytes > room->bytes)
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

/* `lacking` brings the engine clear of the warning too. */
static void fix_fit(const struct plan *plan, json_t *finding, int64_t lacking)
{
	const char *limit = plan->room.limited_by;
	bool ram_would_do = plan->room.host_bytes >=
			    plan->need.bytes + plan_reserve(plan) -
				    max64(j_int(plan->device, "memory.vram_total_bytes"), 0);

	if (streq(limit, "gtt") && ram_would_do)
		fix_gtt(plan, finding, lacking);
	else if (streq(limit, "cgroup"))
		fix(finding, "", "raise MemoryMax= of the unit or its slice by %s",
		    format_size(lacking));
	else if (in_words("gtt host-ram", limit))
		fix(finding, "", "free %s of RAM (swap does not count), or use a smaller model",
		    format_size(lacking));
	else
		fix(finding, "", "free %s on the device, or use a smaller model",
		    format_size(lacking));
	if (streq(limit, "gtt") && !ram_would_do)
		fix_gtt(plan, finding, lacking);
	FOREACH_CANDIDATE(c, plan)
		if (!c->obstacle && c->device != plan->device && plan_fits(plan, c))
			fix(finding, "", "use --device %s, which has %s", device_id(c->device),
			    format_size(c->room.bytes));
}

static void judge_fit(const struct plan *plan, struct findings *out)
{
	const struct headroom *room = &plan->room;
	int64_t wanted = plan->need.bytes + plan_reserve(plan), left = room->bytes - wanted;
	int64_t host_need =
		j_false(plan->device, "integrated") ?
			parse_size(either(j_str(plan->profile, "host_need"), DEFAULT_HOST_NEED)) :
			0;
	const char *summary = text("%s of %s; %s", describe_need(plan), format_size(room->bytes),
				   describe_limit(plan));
	int64_t lacking = wanted + max64(GIB, wanted / 9 + 1) - room->bytes;
	json_t *finding;

	if (!plan->backend)
		return;
	if (room->bytes >= 0 && left < 0) {
		finding = fail(out, "no room: %s%s", summary, describe_tenants(plan));
		fix_fit(plan, finding, lacking);
	} else if (room->host_bytes >= 0 && room->host_bytes < host_need) {
		finding = fail(
			out,
			"the engine's host side needs about %s, and only %s of host RAM is available",
			format_size(host_need), format_size(room->host_bytes));
		fix(finding, "", "free %s of RAM (swap does not count)",
		    format_size(host_need - room->host_bytes));
	} else if (room->bytes < 0 || room->host_bytes < 0) {
		finding = unknown(out, "%s needed; how much %s is free is unknown%s",
				  describe_need(plan), room->bytes < 0 ? "memory" : "host RAM",
				  device_asleep(plan->device) && !plan->named ?
					  ", since the device is asleep and was not probed" :
					  "");
	} else if (left < max64(GIB, room->bytes / 10)) {
		finding = warn(out, "only %s would be left: %s%s", format_size(left), summary,
			       describe_tenants(plan));
		fix_fit(plan, finding, lacking);
	} else {
		finding = pass(out, "%s", summary);
	}
	j_set_int(evidence(finding), "need_bytes", plan->need.bytes);
	j_set_int(evidence(finding), "headroom_bytes", room->bytes);
	j_set_str(evidence(finding), "limited_by", room->limited_by);
	j_set_int(evidence(finding), "vulkan_budget_bytes", room->budget_bytes);
	j_set_int(evidence(finding), "own_bytes", room->own_bytes);
	j_set_str(evidence(finding), "summary", room->bytes < 0 ? NULL : summary);
}

static bool judge_spelling(const struct plan *plan, struct findings *out, const char *module)
{
	const char *other = streq(module, "ttm") ? "amdttm" : "ttm", *name;
	bool sound = true;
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
		sound = false;
	}
	return sound;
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
			 " (%s) is set in %s, but the live limit is %" PRId64 " (%s)",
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
		pass(out, "the GTT settings are live: the ceiling is %s", format_size(ceiling));
}

static void judge_gtt_limit(const struct plan *plan, struct findings *out)
{
	J_FOREACH(tenant, j_get(plan->device, "tenants")) {
		int64_t limit = j_int(tenant, "memory_max_bytes"), gtt = j_int(tenant, "gtt_bytes");

		if (limit >= 0 && gtt > 0 && add_known(gtt, j_int(tenant, "host_bytes")) > limit)
			fix(warn(out,
				 "a memory limit does not cover GTT: %s is limited to %s, yet holds %s of it, so the OOM killer may take another process%s",
				 describe_process(tenant), format_size(limit), format_size(gtt),
				 describe_tenants(plan)),
			    "",
			    "limit that program by its own settings, or the whole GPU by ttm.pages_limit");
	}
}

const struct rule memory_rules[] = {
	{ "memory.fit",
	  RULE_CHECK | RULE_GATE | RULE_PLAN,
	  { .plan = judge_fit },
	  "The engine's need, with any --reserve, is within the device's headroom; it warns when under 1 GiB or a tenth would be left. An AMD APU has the smaller of free GTT and available RAM, plus its free carve-out. Other integrated devices have the available RAM, a discrete card its free VRAM, and the CPU the available RAM or the service's memory limit. Vulkan's budgets win where they are less. Swap never counts, and what the unit's own running engine holds counts as free." },
	{ "memory.tuning",
	  RULE_CHECK,
	  { .plan = judge_tuning },
	  "What the kernel command line and modprobe.d ask for GTT is what is live. A misspelt parameter, the wrong one of ttm and amdttm, and a stale initramfs all fail silently." },
	{ "memory.gtt-limit",
	  RULE_CHECK,
	  { .plan = judge_gtt_limit },
	  "No process on the device is past its memory limit once GTT is counted. GTT is not charged to a cgroup, so the limit does not hold it back, and the OOM killer does not see it." },
	{},
};
