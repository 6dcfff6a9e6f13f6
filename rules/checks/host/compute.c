/*
 * Checks whether the Vulkan driver computed the right results for the test kernels in
 * probes/helper/compute.c.
 */
#include "lib/quote.h"
#include "rules/checks/host/device.h"
#include "rules/checks/image/probe.h"
#include "rules/judge.h"
#include "rules/plan/container.h"

static const struct feature {
	const char *kernel, *title;
	/* Environment variable that stops ggml from using the feature, or NULL if there is none. */
	const char *variable;
} features[] = {
	{ "large-buffer", "a write and read-back of device memory" },
	{ "matvec-f32", "matrix-vector products in 32-bit floats" },
	{ "storage-f16", "loads of 16-bit floats (storageBuffer16BitAccess)" },
	{ "shared-memory", "reductions in shared memory" },
	{ "subgroup", "subgroup reductions (subgroupAdd)" },
	{ "gather", "indexed gathers" },
	{ "matvec-f16", "matrix-vector products in 16-bit floats (shaderFloat16)",
	  "GGML_VK_DISABLE_F16" },
	{ "dot-int8", "packed 8-bit dot products (shaderIntegerDotProduct)",
	  "GGML_VK_DISABLE_INTEGER_DOT_PRODUCT" },
};

struct test {
	const struct plan *plan;
	const json_t *result;
	const char *driver;
	bool engines_driver; /* True if the engine will use the tested driver. */
};

/*
 * Describes how the test of a feature failed, in words that follow "the Vulkan driver NAME".
 * Returns NULL if it did not fail.
 */
static const char *describe_fault(const json_t *result, const struct feature *feature)
{
	const json_t *kernel = json_object_get(j_get(result, "kernels"), feature->kernel);
	bool stopped_here = j_is(result, "unfinished", feature->kernel);

	if (j_int(kernel, "wrong_runs") > 0)
		return text("gives wrong results for %s: up to %s of %s, in %s of %s runs%s",
			    feature->title, j_show(kernel, "wrong_results"),
			    j_show(kernel, "results"), j_show(kernel, "wrong_runs"),
			    j_show(kernel, "runs"),
			    j_true(kernel, "varies") ? ", and they vary from run to run" : "");
	if (stopped_here && j_get(result, "error"))
		return text("fails at %s: %s", feature->title, j_str(result, "error"));
	if (stopped_here && j_get(result, "ending") && !j_is(result, "ending", "done"))
		return text("crashes at %s (%s)", feature->title, j_str(result, "ending"));
	return NULL;
}

static bool is_avoided(const struct plan *plan, const struct feature *feature)
{
	const char *prefix = text("%s=", either(feature->variable, ""));

	if (!feature->variable)
		return false;
	J_FOREACH_STR(assignment, image_probe_result(plan, "env"))
		if (startswith(assignment, prefix))
			return true;
	return container_variable(plan->written ?: plan_container(plan, NULL), feature->variable);
}

static const char *probe_command(const struct plan *plan)
{
	return text("%s --image %s --probe-image", recheck_command(plan, false),
		    shell_quote(plan_image(plan)));
}

static void fix_fault(json_t *finding, const struct test *test, const struct feature *feature)
{
	const char *newer = image_probe_result(test->plan, "id") && !is_nvidia(test->plan->device) ?
				    "build the image on a base with another release of Mesa" :
				    "install another release of the GPU's driver";

	if (feature->variable && plan_uses(test->plan, "vulkan")) {
		fix(finding, "restart", "pass --env %s=1, which stops ggml from using that feature",
		    feature->variable);
		fix(finding, "", "%s", newer);
	} else if (streq(feature->kernel, "large-buffer")) {
		fix(finding, "",
		    "test the GPU's memory, and undo any overclocking; GGML_VK_PREFER_HOST_MEMORY=1 keeps ggml's buffers in host RAM instead, which is slow");
	} else {
		fix(finding, "", "%s", newer);
		if (plan_uses(test->plan, "vulkan"))
			fix(finding, "rebuild",
			    "choose another --backend; the only ggml setting that avoids that feature is GGML_DISABLE_VULKAN=1");
	}
}

static json_t *report_fault(const struct test *test, struct findings *out,
			    const struct feature *feature, const char *fault)
{
	const struct plan *plan = test->plan;
	const char *message = text("the Vulkan driver %s %s", test->driver, fault);
	json_t *finding;

	if (is_avoided(plan, feature))
		return advise(out, "%s; %s keeps ggml from using that feature", message,
			      feature->variable);
	if (test->engines_driver)
		finding = fail(out, "%s", message);
	else if (plan_uses(plan, "vulkan"))
		finding = settled_by(
			leaves_open(
				warn(out, "%s; the image's own driver may do the same", message)),
			probe_command(plan));
	else
		finding = leaves_open(
			warn(out, "%s; the engine uses %s, but the GPU itself may be faulty",
			     message, plan->backend->title));
	fix_fault(finding, test, feature);
	return finding;
}

static json_t *report_no_fault(const struct test *test, struct findings *out)
{
	const json_t *result = test->result;
	size_t n = json_object_size(j_get(result, "kernels"));

	if (n > 0 && j_is(result, "ending", "done") && !j_get(result, "unfinished"))
		return pass(out,
			    "the %sVulkan driver %s gave the right results for %zu kinds of kernel",
			    test->engines_driver ? "" : "host's ", test->driver, n);

	const char *why =
		!j_get(result, "ending") ? "the test did not finish in time" :
		j_get(result, "error")	 ? j_str(result, "error") :
					   text("the test crashed (%s)", j_show(result, "ending"));
	json_t *finding = found(out, test->engines_driver ? "unknown" : "skip",
				"the results of the Vulkan driver were not checked: %s", why);

	if (j_get(result, "unfinished"))
		fix(finding, "",
		    "allow more time with --timeout; a driver that hangs at %s will hang the engine too",
		    j_str(result, "unfinished"));
	return finding;
}

static void judge_compute(const struct plan *plan, struct findings *out)
{
	const json_t *probed = image_probe_result(plan, "compute");
	/* An image has its own copy of Mesa, but NVIDIA's driver always comes from the host. */
	bool shared = !plan->host.runtime->containers || is_nvidia(plan->device);
	const json_t *result = probed ?: j_get(plan->device, "measured.compute");
	const struct test test = { plan, result, either(j_str(result, "driver"), "of this GPU"),
				   plan_uses(plan, "vulkan") && (probed || shared) };
	bool any_fault = false;

	if (!result || !plan->backend)
		return;
	/* If the probe found no driver in the image, another rule has already reported why. */
	if (probed && !j_get(result, "driver") && j_find(out->list, "status", "fail"))
		return;
	FOREACH_ROW(feature, features) {
		const char *fault = describe_fault(result, feature);

		if (!fault)
			continue;

		json_t *figures = evidence(report_fault(&test, out, feature, fault));

		json_object_update(figures,
				   json_object_get(j_get(result, "kernels"), feature->kernel));
		j_set_str(figures, "kernel", feature->kernel);
		j_set_str(figures, "variable", feature->variable);
		j_set(figures, "driver", j_get(result, "driver"));
		any_fault = true;
	}
	if (!any_fault)
		json_object_update(evidence(report_no_fault(&test, out)), (json_t *)result);
}

const struct rule compute_rules[] = {
	{ "device.compute", &question_code, 0, { .plan = judge_compute } },
	{},
};
