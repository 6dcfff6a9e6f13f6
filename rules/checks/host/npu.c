/*
 * Diagnoses the causes of "no NPU found": driver, IOMMU, firmware, limits and runtime. These rules
 * never fail a plan that does not use the NPU.
 */
#include <errno.h>
#include <inttypes.h>

#include "lib/census/describe.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/checks/host/device.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"

#define IN_TREE_SINCE version_threshold("linux_amdxdna")
/*
 * On npu4 to npu6, this firmware version introduced a new protocol, which needs this kernel
 * version.
 */
#define NEW_PROTOCOL_FIRMWARE version_threshold("xdna_firmware_new_protocol")
#define NEW_PROTOCOL_KERNEL version_threshold("linux_amdxdna_new_protocol")
#define XRT_ADVICE \
	"unpack XRT with its xdna plugin (dpkg-deb -x) and pass --xrt-prefix; do not install the vendor's package, whose DKMS driver replaces the kernel's"

static bool iommu_is_off(const json_t *census)
{
	return j_is(kernel_option(census, "amd_iommu"), "value", "off") ||
	       j_is(kernel_option(census, "iommu"), "value", "off");
}

static void fail_iommu(const struct plan *plan, struct findings *out, const char *symptom)
{
	bool off = iommu_is_off(plan->host.census);

	fix(fail(out, "%s: the NPU needs the IOMMU, which is %s", symptom,
		 off ? "turned off on the kernel command line" : "not active for it"),
	    "root reboot", "%s, and reboot; iommu=pt is fine",
	    off ? "remove amd_iommu=off or iommu=off" : "turn on the IOMMU in the firmware setup");
}

static bool has_two_protocols(const json_t *device)
{
	return in_words("npu4 npu5 npu6", j_str(device, "arch"));
}

/*
 * Returns the version of npu.sbin if it is too new for the kernel's driver, which would load it but
 * not understand its protocol. Otherwise returns NULL.
 */
static const char *firmware_too_new(const json_t *census, const json_t *device)
{
	const char *version = NULL;

	J_FOREACH(file, j_get(device, "npu.firmware_files"))
		if (startswith(path_name(j_str(file, "path")), "npu.sbin"))
			version = j_str(file, "version");
	if (!has_two_protocols(device) || j_false(device, "npu.in_tree") ||
	    !version_below(j_str(census, "host.kernel"), NEW_PROTOCOL_KERNEL))
		return NULL;
	return version_at_least(version, NEW_PROTOCOL_FIRMWARE) ? version : NULL;
}

static void explain_missing_driver(const struct plan *plan, struct findings *out)
{
	const char *kernel = j_show(plan->host.census, "host.kernel"),
		   *too_new = firmware_too_new(plan->host.census, out->device);
	const json_t *files = j_get(out->device, "npu.firmware_files");

	if (iommu_is_off(plan->host.census))
		fail_iommu(plan, out, "amdxdna has not bound to the NPU");
	else if (version_below(kernel, IN_TREE_SINCE) && !j_get(out->device, "npu.in_tree"))
		fix(fail(out, "the NPU has no driver: Linux %s is older than amdxdna", kernel),
		    "root reboot", "upgrade to Linux %s or later", IN_TREE_SINCE);
	else if (find_module_fault(plan, out, "fail"))
		return;
	else if (too_new)
		fix(fail(out,
			 "amdxdna has not bound to the NPU: the driver of Linux %s is too old for firmware %s",
			 kernel, too_new),
		    "root reboot",
		    "upgrade to Linux %s or to AMD's DKMS driver; never overwrite npu.sbin, which is there for older drivers",
		    NEW_PROTOCOL_KERNEL);
	else if (files && json_array_size(files) == 0)
		fix(fail(out,
			 "amdxdna has not bound to the NPU: its firmware is not in /lib/firmware/amdnpu"),
		    "root reboot", "install or update linux-firmware, and reboot");
	else if (!j_get(out->device, "npu.iommu_group"))
		fail_iommu(plan, out, "the NPU has no driver and no IOMMU group");
	else
		fix_command(fix(fail(out, "amdxdna has not bound to %s", device_label(out->device)),
				"root", "load the module, and see what the kernel says"),
			    "sudo modprobe amdxdna; sudo journalctl -k -b -g amdxdna");
}

static void judge_driver(const struct plan *plan, struct findings *out)
{
	if (plan_uses(plan, "xdna"))
		pass(out, "amdxdna drives the NPU");
	FOREACH_CANDIDATE(c, plan)
		if (plan_misses(plan, c) && is_xdna(c->device) && !j_get(c->device, "driver")) {
			out->device = c->device;
			explain_missing_driver(plan, out);
		}
}

static void judge_open(const struct plan *plan, struct findings *out)
{
	const char *node = j_show(json_array_get(plan->nodes, 0), "path");
	int64_t error = j_int(plan->device, "npu.open_errno");
	const char *symptom = error > 0 ? text("opening %s fails with errno %" PRId64 " (%s)", node,
					       error, strerror((int)error)) :
					  node;

	if (!plan_uses(plan, "xdna"))
		return;
	if (error == 0)
		pass(out, "%s opens", node);
	else if (error == EOPNOTSUPP && !iommu_is_off(plan->host.census))
		fix(fail(out, "%s: this kernel has shared virtual addressing (SVA) turned off",
			 symptom),
		    "root reboot", "boot the previous kernel, or a later one that has SVA again");
	else if (error == ENODEV || iommu_is_off(plan->host.census) ||
		 (error == EINVAL && !j_get(plan->device, "npu.iommu_group")))
		fail_iommu(plan, out, symptom);
	else if (error == EACCES || error == EPERM)
		fix(settled_by(
			    unknown(out,
				    "%s: the user who ran this check lacks permission; the NPU may still work for the service",
				    symptom),
			    recheck_command(plan, true)),
		    "root", "check as root, or as the service's account");
	else if (error > 0)
		fix_command(fix(fail(out, "%s", symptom), "root", "see what the kernel says"),
			    "sudo journalctl -k -b -g amdxdna");
	else
		fix(settled_by(unknown(out, "%s was not opened%s", node,
				       device_asleep(plan->device) ?
					       ": the NPU is asleep, not probed" :
					       ""),
			       recheck_command(plan, false)),
		    "", "name it with --device npu");
}

static void judge_firmware(const struct plan *plan, struct findings *out)
{
	const char *needed = j_str(profile_backend(plan->profile, "xdna"), "min_firmware");
	const char *firmware = j_str(plan->device, "npu.firmware");
	json_t *finding;

	if (!plan_uses(plan, "xdna"))
		return;
	if (version_below(firmware, needed)) {
		finding = fail(out, "the NPU runs firmware %s, and %s needs %s", firmware,
			       plan_engine(plan), needed);
	} else if (!needed && has_two_protocols(plan->device) &&
		   version_below(firmware, NEW_PROTOCOL_FIRMWARE)) {
		finding = advise(
			out,
			"the NPU runs firmware %s, and newer runtimes refuse anything before %s",
			firmware, NEW_PROTOCOL_FIRMWARE);
	} else {
		found(out, leading_number(firmware) < 0 ? "unknown" : "pass",
		      "the NPU's firmware is %s", either(firmware, "unknown"));
		return;
	}
	fix(finding, "root reboot",
	    "upgrade the driver first (Linux %s loads npu_7.sbin), then linux-firmware; never overwrite npu.sbin",
	    NEW_PROTOCOL_KERNEL);
}

static void judge_module(const struct plan *plan, struct findings *out)
{
	const char *kernel = j_str(plan->host.census, "host.kernel");

	if (!plan_uses(plan, "xdna") || !j_get(plan->device, "npu.in_tree"))
		return;
	if (j_true(plan->device, "npu.in_tree"))
		pass(out, "the driver is the kernel's own");
	else if (version_at_least(kernel, NEW_PROTOCOL_KERNEL))
		fix(advise(out,
			   "an out-of-tree amdxdna overrides the driver of Linux %s, and may bring old bugs back",
			   kernel),
		    "root reboot",
		    "unless it is there on purpose, remove its DKMS package (see \"dkms status\"), and reboot");
	else
		pass(out, "the driver is out of tree, which suits a kernel before %s",
		     NEW_PROTOCOL_KERNEL);
}

static void judge_contexts(const struct plan *plan, struct findings *out)
{
	int64_t used = j_int(plan->device, "npu.contexts_used"),
		limit = j_int(plan->device, "npu.contexts_limit");
	json_auto_t *holders = json_array();

	if (!plan_uses(plan, "xdna") || used < 0 || limit <= 0)
		return;
	J_FOREACH(tenant, j_get(plan->device, "tenants"))
		j_add_str(holders, describe_process(tenant));
	if (used < limit)
		pass(out, "%" PRId64 " of %" PRId64 " hardware contexts are in use", used, limit);
	else
		fix(warn(out, "all %" PRId64 " hardware contexts are in use, by %s", limit,
			 json_array_size(holders) ? j_join(holders, ", ") :
						    "processes that cannot be seen"),
		    "", "stop one of them before the engine starts");
}

static void judge_memlock(const struct plan *plan, struct findings *out)
{
	int64_t limit = j_int(plan->host.service, "manager.memlock_bytes");

	if (!plan_uses(plan, "xdna") || !plan->host.user ||
	    j_false(plan->host.service, "manager.running"))
		return;
	if (j_true(plan->host.service, "manager.memlock_unlimited") ||
	    limit >= max64(plan->need.bytes, XRT_HEAP_BYTES + 1)) {
		pass(out, "the user manager can lock enough memory");
		return;
	}
	if (limit < 0) {
		unknown(out, "the memlock limit of %s's user manager could not be read",
			plan->host.user);
		return;
	}

	const char *directory = text("/etc/systemd/system/user@%" PRId64 ".service.d",
				     j_int(plan->host.service, "uid"));
	json_t *way = fix(
		found(out,
		      limit <= XRT_HEAP_BYTES && plan->host.runtime->containers ? "fail" : "warn",
		      "%s's user manager has a memlock limit of only %s, regardless of ulimit -l in a shell; XRT locks its buffers, starting with %s",
		      plan->host.user, format_size(limit), format_size(XRT_HEAP_BYTES)),
		"root",
		"raise the user manager's limit and restart it; the unit also needs LimitMEMLOCK=infinity, which generated units have");
	fix_command(way, "sudo mkdir -p %s", directory);
	fix_command(way, "printf '[Service]\\nLimitMEMLOCK=infinity\\n' | sudo tee %s/memlock.conf",
		    directory);
	fix_command(way, "sudo systemctl daemon-reload");
	fix_restart_manager(way, &plan->host, plan->unit);
}

static const char *check_xrt_as_root(const struct plan *plan)
{
	const char *prefix = plan->request->xrt_prefix;

	return prefix ? text("%s --xrt-prefix %s", recheck_command(plan, true),
			     shell_quote(prefix)) :
			recheck_command(plan, true);
}

static void judge_runtime(const struct plan *plan, struct findings *out)
{
	const json_t *xrt = j_get(plan->host.census, "xrt");
	/*
	 * The distribution's XRT is not mounted into the container, so its faults may not affect
	 * the engine.
	 */
	const char *status =
		j_get(xrt, "prefix") || !plan->host.runtime->containers ? "fail" : "warn";

	if (!plan_uses(plan, "xdna") || !xrt)
		return;
	if (!j_true(xrt, "installed") && plan->host.runtime->containers && !j_get(xrt, "prefix"))
		fix(unknown(out, "XRT was not found on the host, so the image must include it"), "",
		    "if it does not, " XRT_ADVICE);
	else if (!j_true(xrt, "installed"))
		fix(fail(out, "XRT was not found"), "", XRT_ADVICE);
	else if (j_false(xrt, "plugin"))
		fix(found(out, status,
			  "XRT in %s has no xdna plugin (libxrt_driver_xdna.so.2), so it sees no NPU",
			  j_show(xrt, "library_dir")),
		    "", XRT_ADVICE);
	else if (j_true(xrt, "opens_device"))
		pass(out, "XRT %s opens the NPU", j_show(xrt, "version"));
	else if (j_false(xrt, "opens_device") && j_int(plan->device, "npu.open_errno") == 0)
		fix(found(out, status,
			  "the device node opens, but XRT %s does not open the NPU: %s",
			  j_show(xrt, "version"), j_show(xrt, "error")),
		    "", XRT_ADVICE);
	else
		settled_by(unknown(out, "cannot determine whether XRT %s opens the NPU%s%s",
				   j_show(xrt, "version"), j_get(xrt, "error") ? ": " : "",
				   either(j_str(xrt, "error"), "")),
			   check_xrt_as_root(plan));
}

static void judge_validate(const struct plan *plan, struct findings *out)
{
	const json_t *run = j_get(plan->host.census, "validation");
	json_t *finding;

	if (!run)
		return;
	out->device = j_find(census_devices(plan->host.census), "id", j_str(run, "device"));
	if (j_is(run, "status", "passed")) {
		finding = pass(out, "%s; that does not show that an engine uses the NPU",
			       describe_validation(run));
	} else if (j_is(run, "status", "failed")) {
		finding = fail(out, "%s", describe_validation(run));
		fix_command(fix(finding, "root", "see what the kernel says"),
			    "sudo journalctl -k -b -g amdxdna");
	} else {
		finding = unknown(out, "%s", describe_validation(run));
		if (j_is(run, "status", "refused"))
			fix(finding, "",
			    "wait, or pass --force, which slows down the programs that are using the NPU");
	}
	j_set(evidence(finding), "tests", j_get(run, "tests"));
}

/* ggml names a Hexagon device as HTP<core>:<session>. Checks that the core exists. */
static void judge_core(const struct plan *plan, struct findings *out)
{
	json_auto_t *words = j_split(
		text("%s %s", j_join(plan->request->env, " "), either(plan->request->exec, "")),
		" ,=\"'");

	if (!plan_uses(plan, "hexagon"))
		return;
	J_FOREACH_STR(word, words)
		if (in_globs("HTP[0-9]*:*", word) &&
		    !j_find_int(census_devices(plan->host.census), "npu.core",
				leading_number(startswith(word, "HTP")))) {
			fix(fail(out,
				 "%s names a Hexagon core that does not exist; this host has %s",
				 word, device_labels(census_devices(plan->host.census))),
			    "", "write HTP%s:0", j_show(plan->device, "npu.core"));
			return;
		}
	found(out, j_get(plan->device, "npu.state") ? "pass" : "unknown",
	      "the state of Hexagon core %s is %s", j_show(plan->device, "npu.core"),
	      j_show(plan->device, "npu.state"));
}

const struct rule npu_rules[] = {
	{ "npu.driver", &question_device, RULE_GATE | RULE_PLAN, { .plan = judge_driver } },
	{ "npu.open", &question_device, RULE_GATE, { .plan = judge_open } },
	{ "npu.firmware", &question_code, 0, { .plan = judge_firmware } },
	{ "npu.module", &question_device, 0, { .plan = judge_module } },
	{ "npu.contexts", &question_device, 0, { .plan = judge_contexts } },
	{ "npu.memlock", &question_device, 0, { .plan = judge_memlock } },
	{ "npu.runtime", &question_code, 0, { .plan = judge_runtime } },
	{ "npu.validate", &question_device, 0, { .plan = judge_validate } },
	{ "npu.core", &question_device, RULE_PLAN, { .plan = judge_core } },
	{},
};
