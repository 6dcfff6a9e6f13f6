/* Checks that no environment variable hides the GPU that the container is given. */
#include <inttypes.h>

#include "lib/number.h"
#include "rules/checks/container/advice.h"
#include "rules/container/exposure.h"
#include "rules/judge.h"
#include "rules/user-files.h"

static const struct selector {
	const char *name, *backend;
	const char *unless; /* Another environment variable that overrides this one. */
	bool counts_gpus;   /* The indices count only real GPUs, not software renderers. */
} selectors[] = {
	{ "CUDA_VISIBLE_DEVICES", "cuda", NULL, true },
	{ "ROCR_VISIBLE_DEVICES", "hip", NULL, true },
	{ "HIP_VISIBLE_DEVICES", "hip", NULL, true },
	{ "CUDA_VISIBLE_DEVICES", "hip", "HIP_VISIBLE_DEVICES", true },
	{ "GGML_VK_VISIBLE_DEVICES", "vulkan" },
};

static bool may_have_uuid(const struct target *target, const char *prefix)
{
	FOREACH_ITEM(exposed, target->binding->exposed)
		if (backend_suits(target->backend, exposed->device) &&
		    (!j_get(exposed->device, "uuid") ||
		     startswith(j_str(exposed->device, "uuid"), prefix)))
			return true;
	return false;
}

/*
 * Returns why the value of a *_VISIBLE_DEVICES environment variable hides every GPU, or NULL. The
 * list is read up to its first invalid entry, so the first entry decides whether any GPU is left.
 */
static const char *why_hidden(const struct target *target, const struct selector *selector,
			      const char *value)
{
	json_auto_t *entries = j_split(value, ", ");
	const char *first = j_at(entries, 0);
	int64_t count = exposed_count_for(target->binding, target->backend);

	if (!first)
		return "is empty";
	if (in_globs("-[0-9]*", first))
		return "starts with a negative index";
	if (selector->counts_gpus && parse_number(first, 10) >= count)
		return text("names GPU %s, but the service gets %" PRId64
			    " GPU(s), numbered from 0",
			    first, count);
	if (backend_is(target->backend, "cuda") && startswith(first, "GPU-") &&
	    !may_have_uuid(target, first))
		return "names a GPU that the service does not get";
	return NULL;
}

/*
 * True if the container gets exactly one GPU and there is no doubt that it is the intended one: the
 * definition names it, or the host has no other.
 */
static bool gpu_is_certain(const struct target *target)
{
	const struct device_mapping *mapping = target->exposed->by->mapping;

	if (exposed_count_for(target->binding, target->backend) != 1)
		return false;
	J_FOREACH(device, census_devices(target->binding->host->census))
		if (device != target->device && backend_suits(target->backend, device) &&
		    mapping->gpu && !contains(mapping->origin.text, "device"))
			return false;
	return true;
}

/*
 * Adds fixes for an environment variable that hides the GPU. An empty value or a negative index is
 * how people turn the GPU off on purpose, so those are not changed automatically.
 */
static void fix_selector(json_t *finding, const struct target *target,
			 const struct variable *variable)
{
	automatic_if(in_globs("[0-9]*,GPU-*", variable->value) && gpu_is_certain(target),
		     fix_variable(finding, target->binding, variable->name, "0"));
	fix(finding, "",
	    "%s the environment variable, and pass only the GPU that the engine should use",
	    variable->from_image ? "override" : "remove");
}

static void judge_selectors(const struct target *target, struct findings *out)
{
	const struct container *container = target->binding->container;

	FOREACH_ROW(selector, selectors) {
		const struct variable *variable = container_variable(container, selector->name);

		if (!variable || !backend_is(target->backend, selector->backend) ||
		    container_variable(container, selector->unless))
			continue;

		const char *reason = why_hidden(target, selector, variable->value);
		if (reason)
			fix_selector(
				fail(at_origin(out, &variable->origin),
				     "the environment variable %s %s, so the engine does not see %s",
				     variable->name, reason, device_label(target->device)),
				target, variable);
	}
}

/*
 * Checks that NVIDIA_DRIVER_CAPABILITIES includes compute. With CDI this environment variable has
 * no effect, because the spec decides which libraries are mounted.
 */
static void judge_capabilities(const struct target *target, struct findings *out)
{
	const struct resolved_mapping *request = target->exposed->request;
	const struct variable *variable =
		container_variable(target->binding->container, "NVIDIA_DRIVER_CAPABILITIES");

	if (!variable || !*variable->value || !request || request->cdi ||
	    !backend_is(target->backend, "cuda"))
		return;

	json_auto_t *capabilities = j_split(
		text("%s,%s", variable->value, either(request->mapping->capabilities, "")), ",");
	struct changes changes = { 0 };

	if (j_has(capabilities, "compute") || j_has(capabilities, "all"))
		return;
	changes_add_capability(&changes, target->binding, "compute");
	automatic(fix_changes(
		fail(at_origin(out, &variable->origin),
		     "NVIDIA_DRIVER_CAPABILITIES lacks compute, so the container gets no libcuda, and the engine cannot use %s",
		     device_label(target->device)),
		target->binding, changes, ""));
}

static void judge_visibility(const struct target *target, struct findings *out)
{
	/* A service without a container sees every GPU by default, and may hide them on purpose. */
	if (!exposed_is_usable(target->exposed) || !target->backend ||
	    !maps_accelerator(target->binding))
		return;
	judge_selectors(target, out);
	judge_capabilities(target, out);
}

const struct rule visibility_rules[] = {
	{ "unit.visibility",
	  &question_device,
	  RULE_CONTAINER,
	  { .target = judge_visibility },
	  .obsoletes = "unit.residency,log.device,log.fallback" },
	{},
};
