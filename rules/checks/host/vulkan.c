/*
 * Checks the host's Vulkan drivers. An image has its own drivers, so these rules never fail a
 * container.
 */
#include "lib/census/hardware.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/checks/host/device.h"
#include "rules/judge.h"
#include "rules/plan/container.h"

/*
 * Reports a leftover driver manifest. This is a warning only for an engine that uses the host's
 * Vulkan loader, because no other engine would load the driver.
 */
static json_t *report_left_over(const struct plan *plan, struct findings *out, const json_t *driver)
{
	const char *message = text("the Vulkan driver %s is left over: %s",
				   j_show(driver, "manifest"), j_show(driver, "reason"));

	if (plan_uses(plan, "vulkan") && !plan->host.runtime->containers)
		return warn(out, "%s", message);
	return advise(out, "%s", message);
}

static void judge_driver(const struct plan *plan, struct findings *out)
{
	out->device = NULL;
	J_FOREACH(driver, j_get(plan->host.census, "vulkan.drivers")) {
		const char *path = j_show(driver, "manifest");
		const struct manifest *known = manifest_by_file(path_name(path));
		json_t *finding;

		if (in_words("failed timeout", j_str(driver, "status")))
			finding = warn(
				out,
				"the Vulkan driver %s %s; it can crash or hang any program on the host that loads it",
				path, j_show(driver, "reason"));
		else if (j_is(driver, "status", "left-over") && known && !known->mesa)
			finding = report_left_over(plan, out, driver);
		else
			continue;
		j_set_str(evidence(finding), "manifest", path);
		j_set_str(evidence(finding), "status", j_str(driver, "status"));
		fix_command(
			fix(finding, "root",
			    "remove or repair its package, or disable the manifest by renaming it"),
			"sudo mv %s %s", shell_quote(path), shell_quote(text("%s.disabled", path)));
	}
}

static void judge_device(const struct plan *plan, struct findings *out)
{
	const json_t *entry = device_vulkan(plan->device);

	if (!plan_uses(plan, "vulkan"))
		return;
	if (entry && !version_below(j_str(entry, "api_version"), VULKAN_NEEDED))
		pass(out, "the host's driver lists the GPU as \"%s\", with Vulkan %s",
		     j_show(entry, "name"), j_show(entry, "api_version"));
	else if (entry && plan->host.runtime->containers)
		settled_by(
			unknown(out,
				"the host's driver offers only Vulkan %s, and ggml needs " VULKAN_NEEDED
				"; the image's own driver may offer more",
				j_show(entry, "api_version")),
			text("%s --image %s --probe-image", recheck_command(plan, false),
			     shell_quote(plan_image(plan))));
	else if (entry)
		fix(warn(out,
			 "the host's driver offers only Vulkan %s, and ggml needs " VULKAN_NEEDED,
			 j_show(entry, "api_version")),
		    "", "give the engine a newer driver, if this GPU has one");
	else if (plan->host.runtime->containers)
		skip(out,
		     "no Vulkan driver for this GPU was found on the host; the image brings its own");
	else
		fix(unknown(out,
			    "no Vulkan driver for this GPU was found on the host, and an engine outside a container needs one"),
		    "root",
		    "install the Vulkan loader and this GPU's driver, and check as a user who can open the device node");
}

const struct rule vulkan_rules[] = {
	{ "vulkan.driver", &question_device, RULE_PROPOSAL, { .plan = judge_driver } },
	{ "vulkan.device", &question_device, RULE_PROPOSAL, { .plan = judge_device } },
	{},
};
