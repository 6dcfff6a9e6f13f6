/*
 * Checks that the engine has a device, that it is the intended device, and that the device works.
 */
#include "rules/checks/host/device.h"

#include "lib/number.h"
#include "lib/quote.h"
#include "rules/container/cdi.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"
#include "rules/user-files.h"

const json_t *kernel_option(const json_t *census, const char *name)
{
	return json_object_get(j_get(census, "host.kernel_options"), name);
}

const char *recheck_command(const struct plan *plan, bool as_root)
{
	const struct request *request = plan->request;
	struct buffer b;
	FILE *f = buffer_begin(&b);

	fprintf(f, "%stts-preflight check", as_root ? "sudo " : "");
	if (request->engine)
		fprintf(f, " --engine %s", shell_quote(request->engine));
	if (plan->device)
		fprintf(f, " --device %s", shell_quote(device_id(plan->device)));
	if (plan->backend)
		fprintf(f, " --backend %s", plan->backend->name);
	if (plan->need.bytes >= 0)
		fprintf(f, " --need %s", exact_size(plan->need.bytes + plan_reserve(plan)));
	if (request->unit)
		fprintf(f, " --unit %s", shell_quote(request->unit));
	if (plan->host.user)
		fprintf(f, " --user %s", shell_quote(plan->host.user));
	else
		fputs(" --rootful", f);
	if (request->runtime)
		fprintf(f, " --runtime %s", request->runtime);
	return buffer_end(&b);
}

static const char *why_recommended(const struct plan *plan)
{
	const char *why = j_str(profile_backend(plan->profile, plan_backend(plan)), "why");
	bool other_device_fits = false, other_backend = false;

	FOREACH_CANDIDATE(c, plan)
		if (!c->obstacle && c->device != plan->device &&
		    (plan_fits(plan, c) || plan->room.bytes < plan->need.bytes)) {
			other_device_fits = true;
			other_backend |= c->backend != plan->backend;
		}
	if (plan->n_usable == 1)
		return text("the only device that %s can use", plan_engine(plan));
	if (!other_device_fits)
		return "the only device that is known to have enough memory";
	if (other_backend)
		return either(why, text("%s prefers %s", plan_engine(plan), plan->backend->title));
	return j_false(plan->device, "integrated") ?
		       "a discrete card, and none has more free memory" :
		       "no other device has more free memory";
}

static bool is_wsl_without_cuda(const struct plan *plan)
{
	return j_true(plan->host.census, "host.wsl") &&
	       !j_find(census_devices(plan->host.census), "driver", "dxg");
}

static const char *why_no_device(const struct plan *plan)
{
	json_auto_t *reasons = json_array();

	if (is_wsl_without_cuda(plan))
		return "this is WSL2, which has no render node and no /dev/kfd, and NVIDIA's Windows driver has not put libcuda.so.1 in /usr/lib/wsl/lib";
	FOREACH_CANDIDATE(c, plan)
		j_add_str(reasons, text("%s: %s", device_label(c->device), c->obstacle));
	return plan->n_candidates ? j_join(reasons, "; ") : "this host has no GPU or NPU";
}

/* Adds the fix for a WSL2 host without CUDA, if this is one. Returns `finding`. */
static json_t *fix_on_windows(const struct plan *plan, json_t *finding)
{
	if (is_wsl_without_cuda(plan))
		fix(finding, "restart",
		    "for an NVIDIA card, update its driver on Windows and run \"wsl --update\" there; install no driver in Linux");
	return finding;
}

static void refuse_backend(const struct plan *plan, struct findings *out, const char *asked)
{
	json_auto_t *offered = json_array();

	J_FOREACH(backend, j_get(plan->profile, "backends"))
		j_add_str(offered, j_str(backend, "name"));
	fix(fail(out, "%s has no %s backend", plan_engine(plan), backend_by_name(asked)->title), "",
	    "set --backend to one of %s", j_join(offered, ", "));
}

static void fix_cpu_only_image(const struct plan *plan, json_t *finding)
{
	fix(finding, "", "omit --device to run on the CPU");
	if (plan->named->backend)
		fix(finding, "rebuild", "pass --image with your own image, built for %s",
		    plan->named->backend->title);
}

static void refuse_named(const struct plan *plan, struct findings *out)
{
	const struct candidate *c = plan->named;

	out->device = c->device;
	json_t *finding = fail(out, "%s cannot run %s: %s", device_label(c->device),
			       plan_engine(plan), c->obstacle);
	J_FOREACH(fault, j_get(plan->profile, "faults"))
		if (j_is(fault, "message", c->obstacle))
			fix(finding, "", "%s", j_str(fault, "fix"));
	if (plan->request->backend && streq(c->obstacle, device_vulkan_obstacle(c->device)) &&
	    in_words("amd nvidia", j_str(c->device, "vendor")))
		fix(finding, "", "omit --backend to use another backend on this device");
	if (streq(c->obstacle, CPU_ONLY_IMAGE))
		fix_cpu_only_image(plan, finding);
	FOREACH_CANDIDATE(other, plan)
		if (!other->obstacle)
			fix(finding, "", "use --device %s", device_id(other->device));
	if (!j_get(finding, "fix"))
		fix(finding, "", "fix that problem, or omit --device");
}

static void refuse_selector(const struct plan *plan, struct findings *out)
{
	const char *present =
		text("this host has %s", device_labels(census_devices(plan->host.census)));

	fix(fail(out, "no device matches \"%s\"; %s", plan->request->device,
		 is_wsl_without_cuda(plan) ? why_no_device(plan) : present),
	    "", "name a device that exists; if the card has moved, generate the deployment again");
}

static void refuse_host(const struct plan *plan, struct findings *out)
{
	const struct backend *asked = backend_by_name(plan->request->backend);

	if (asked)
		fix(fix_on_windows(plan,
				   fail(out, "nothing here can run %s on %s: %s", plan_engine(plan),
					asked->title, why_no_device(plan))),
		    "", "omit --backend to see what this host can do");
	else
		fix(fail(out, "nothing here can run %s: %s", plan_engine(plan),
			 why_no_device(plan)),
		    "", "choose another engine or host");
}

static void warn_of_cpu(const struct plan *plan, struct findings *out)
{
	const char *why = why_no_device(plan);

	if (plan->n_candidates > 0 && !is_wsl_without_cuda(plan))
		why = text("no device here can run %s: %s", plan_engine(plan), why);
	fix(fix_on_windows(plan, warn(out, "planning for the CPU, since %s", why)), "",
	    "if that is what you want, pass --backend cpu");
}

/*
 * True if a wanted device has no driver. The rules device.driver and npu.driver report that, with
 * its cause.
 */
static bool lacks_only_a_driver(const struct plan *plan)
{
	FOREACH_CANDIDATE(c, plan)
		if (plan_misses(plan, c) && !j_get(c->device, "driver") &&
		    (plan->named || j_get(c->device, "modules")))
			return true;
	return false;
}

static void judge_select(const struct plan *plan, struct findings *out)
{
	const char *selector = plan->request->device, *asked = plan->request->backend;

	if (plan->device)
		pass(out, "%s on %s: %s", plan->backend->title, device_label(plan->device),
		     selector ? "as asked" : why_recommended(plan));
	else if (asked && !profile_backend(plan->profile, asked))
		refuse_backend(plan, out, asked);
	else if (lacks_only_a_driver(plan))
		return;
	else if (plan->named)
		refuse_named(plan, out);
	else if (selector)
		refuse_selector(plan, out);
	else if (!plan->backend)
		refuse_host(plan, out);
	else if (asked)
		pass(out, "on the CPU, as asked");
	else if (profile_prefers_cpu(plan->profile))
		pass(out, "on the CPU: %s",
		     either(j_str(profile_backend(plan->profile, "cpu"), "why"),
			    text("%s prefers it", plan_engine(plan))));
	else
		warn_of_cpu(plan, out);
}

json_t *find_module_fault(const struct plan *plan, struct findings *out, const char *status)
{
	const json_t *usual = json_array_get(j_get(out->device, "modules"), 0);
	const char *start = text("%s has no driver", device_label(out->device));
	const char *module = j_show(usual, "name"),
		   *kernel = j_show(plan->host.census, "host.kernel");
	const char *blacklist = j_str(j_get(plan->host.census, "host.blacklist"), module);
	json_t *finding = NULL;

	if (j_is(out->device, "kind", "gpu") && kernel_option(plan->host.census, "nomodeset")) {
		finding = found(out, status, "%s: the kernel was started with nomodeset", start);
		fix(finding, "root reboot",
		    "remove nomodeset from the kernel command line, and reboot");
	} else if (blacklist) {
		finding =
			found(out, status, "%s: %s is blacklisted in %s", start, module, blacklist);
		fix(finding, "root reboot", "remove that entry, rebuild the initramfs, and reboot");
	} else if (j_false(usual, "installed")) {
		finding = found(out, status,
				"%s: Linux %s has no %s module; a DKMS build may have failed",
				start, kernel, module);
		fix_command(fix(finding, "root", "install the module, or build it for this kernel"),
			    "sudo dkms autoinstall -k %s", shell_quote(kernel));
	}
	return finding;
}

static json_t *report_unbound(struct findings *out, const char *status)
{
	const json_t *module = json_array_get(j_get(out->device, "modules"), 0);
	const char *message = text("%s has no driver", device_label(out->device));

	if (module)
		message = text("%s: %s is %s", message, j_show(module, "name"),
			       j_true(module, "loaded") ? "loaded but did not bind to it" :
							  "not loaded");

	json_t *finding = found(out, status, "%s", message);
	json_t *way = fix(finding, "root", "load its driver, and see what the kernel says");

	if (j_false(module, "loaded"))
		fix_command(way, "sudo modprobe %s", shell_quote(j_show(module, "name")));
	fix_command(way, "sudo journalctl -k -b -g %s", shell_quote(device_id(out->device)));
	return finding;
}

/*
 * Returns the status of the finding about a device without a driver. There is no warning if the
 * module is blacklisted or the plan is for the CPU.
 */
static const char *unbound_status(const struct plan *plan, const struct candidate *c)
{
	const json_t *module = json_array_get(j_get(c->device, "modules"), 0);

	if (plan_misses(plan, c))
		return "fail";
	if (!plan->device ||
	    j_get(j_get(plan->host.census, "host.blacklist"), j_show(module, "name")))
		return "pass";
	return "warn";
}

static void judge_driver(const struct plan *plan, struct findings *out)
{
	FOREACH_CANDIDATE(c, plan) {
		/* Ignore cards with no known kernel module, such as a server's console adapter. */
		bool of_interest = plan->request->device ? c == plan->named :
							   j_count(c->device, "modules") > 0;

		if (j_get(c->device, "driver") || !c->backend || is_xdna(c->device) || !of_interest)
			continue;
		out->device = c->device;

		const char *status = unbound_status(plan, c);
		json_t *finding =
			find_module_fault(plan, out, status) ?: report_unbound(out, status);

		if (streq(status, "pass"))
			as_advice(finding);
	}
	if (plan->named && !plan->named->backend && !j_get(plan->named->device, "driver")) {
		out->device = plan->named->device;
		refuse_named(plan, out);
	}
}

static void judge_node(const struct plan *plan, struct findings *out)
{
	J_FOREACH(node, plan->nodes) {
		if (!j_false(node, "present") || j_is(node, "type", "nvidia-uvm"))
			continue;

		json_t *finding = fail(out, "%s does not exist", j_show(node, "path"));
		if (j_get(plan->host.census, "host.lxc"))
			fix_pass_into_lxc(finding, plan->host.census, plan->nodes);
		else if (node_type_of(node)->on_demand)
			fix_command(
				fix(finding, "",
				    "NVIDIA's device nodes are created on first use; create them now, and run nvidia-persistenced at boot"),
				"nvidia-smi -L");
		else
			fix(finding, "root",
			    "load the driver that creates this device node; in a container, pass the device node in");
	}
}

static void judge_passed(const struct plan *plan, struct findings *out)
{
	const char *passed = plan->request->passes;

	if (!passed || !plan->device)
		return;

	const json_t *actual = device_passed_as(&plan->host, passed);
	if (actual == plan->device)
		pass(out, "%s is %s", passed, device_label(actual));
	else if (!actual && !startswith(passed, "/") && cdi_entry(&plan->host, passed))
		unknown(out, "the CDI spec does not identify the GPU behind %s", passed);
	else
		fix(fail(out, "the unit passes %s, which is %s, not %s", passed,
			 actual ? device_label(actual) : "not a device on this host",
			 device_label(plan->device)),
		    "root", "%s",
		    startswith(passed, "/") ?
			    "run install.sh again, which puts the udev rule in place" :
			    "generate the CDI spec again");
}

static void judge_asleep(const struct plan *plan, struct findings *out)
{
	if (plan->request->wake)
		return;
	FOREACH_CANDIDATE(c, plan)
		if (device_asleep(c->device) && c != plan->named) {
			out->device = c->device;
			fix(skip(out, "%s is asleep, not probed", device_label(c->device)), "",
			    "name it with --device, or pass --wake");
		}
}

static bool is_radeon_card(const json_t *device)
{
	return j_is(device, "driver", "amdgpu") && j_false(device, "integrated");
}

static void judge_bar(const struct plan *plan, struct findings *out)
{
	int64_t visible = j_int(plan->device, "memory.vis_vram_total_bytes"),
		total = j_int(plan->device, "memory.vram_total_bytes");

	/* Only the Vulkan backend maps the model into the CPU-visible part of VRAM. */
	if (!plan_uses(plan, "vulkan") || !is_radeon_card(plan->device) || visible < 0 || total < 0)
		return;
	if (visible >= total / 2)
		pass(out, "the CPU can access %s of VRAM", format_size(visible));
	else
		fix(warn(out,
			 "Resizable BAR is off: the CPU can access %s of %s of VRAM, which can halve the speed",
			 format_size(visible), format_size(total)),
		    "reboot", "turn on Above 4G Decoding and Resizable BAR in the firmware setup");
}

static void judge_suspend(const struct plan *plan, struct findings *out)
{
	if (!is_radeon_card(plan->device) || !j_get(plan->device, "power_control"))
		return;
	/* A HIP process keeps the card awake for as long as it runs. */
	if (!j_is(plan->device, "power_control", "auto") || j_true(plan->device, "display") ||
	    plan_uses(plan, "hip")) {
		pass(out, "the card stays awake while idle");
		return;
	}
	fix_command(
		fix(warn(out,
			 "with no display, the card suspends while idle and moves the model from VRAM into host RAM"),
		    "root",
		    "keep the card awake until the next boot (a udev rule with ATTR{power/control}=\"on\" makes this permanent)"),
		"echo on | sudo tee %s",
		shell_quote(
			text("/sys/bus/pci/devices/%s/power/control", device_id(plan->device))));
}

static void judge_probes(const struct plan *plan, struct findings *out)
{
	out->device = NULL;
	J_FOREACH(probe, j_get(plan->host.census, "probes")) {
		const char *name = j_show(probe, "name");
		bool has_own_rule =
			in_words("podman docker", name) ||
			(streq(name, "vulkan") && j_count(plan->host.census, "vulkan.drivers")) ||
			(streq(name, "nvml") &&
			 j_true(plan->host.census, "nvidia.version_mismatch"));

		if (!has_own_rule && in_words("failed timeout", j_str(probe, "status")))
			unknown(out, "the %s probe failed: %s", name, j_show(probe, "reason"));
	}
}

const struct rule device_rules[] = {
	{ "device.select",
	  &question_device,
	  RULE_GATE | RULE_PLAN | RULE_PROPOSAL,
	  { .plan = judge_select } },
	{ "device.driver",
	  &question_device,
	  RULE_GATE | RULE_PLAN | RULE_PROPOSAL,
	  { .plan = judge_driver } },
	{ "device.node", &question_device, RULE_GATE, { .plan = judge_node } },
	{ "device.passed", &question_device, RULE_GATE | RULE_PROPOSAL, { .plan = judge_passed } },
	{ "device.asleep", &question_device, 0, { .plan = judge_asleep } },
	{ "device.resizable-bar", &question_speaks, 0, { .plan = judge_bar } },
	{ "device.idle-suspend", &question_speaks, 0, { .plan = judge_suspend } },
	{ "device.probes", &question_device, 0, { .plan = judge_probes } },
	{},
};
