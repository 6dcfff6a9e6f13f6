/* Checks that the container gets the device that it is meant to use. */
#include "lib/census/hardware.h"
#include "rules/checks/container/access-advice.h"
#include "rules/checks/container/advice.h"
#include "rules/checks/container/device-lines.h"
#include "rules/container/exposure.h"
#include "rules/container/gpu-request.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"
#include "rules/user-files.h"

/*
 * Fails for each needed device node that the container does not get, and returns true if there is
 * any. Without a known backend, the needed device nodes are unknown and nothing is reported.
 */
static bool found_missing_nodes(const struct target *target, struct findings *out)
{
	const struct binding *binding = target->binding;
	bool any = false;

	J_FOREACH(node, target->nodes) {
		if (!binding->backend || exposed_has_node(target->exposed, node) ||
		    j_false(node, "present"))
			continue;

		struct changes changes = one_change(SETTING_DEVICE, j_show(node, "path"), NULL);

		changes_grant_group(&changes, binding, node);
		automatic(fix_changes(fail(out, "%s needs %s as well",
					   target->backend ? target->backend->title : "the device",
					   j_show(node, "path")),
				      binding, changes, ""));
		any = true;
	}
	return any;
}

/*
 * Warns about a second device of the same kind that the engine may pick. The user named both
 * devices, so the fix is never applied automatically.
 */
static void found_rival(const struct target *target, struct findings *out,
			const struct exposed_device *rival)
{
	const struct origin *origin = &rival->by->mapping->origin;
	json_t *finding = warn(at_origin(out, origin),
			       "%s also passes %s, and the engine may pick that device instead",
			       origin->text, device_label(rival->device));

	if (streq(origin->text, target->exposed->by->mapping->origin.text))
		fix_pass_device(finding, target->binding, target->device, rival->by);
	else
		fix_change(finding, target->binding, SETTING_DEVICE, NULL, origin);
	needs_choice(finding);
}

static void find_rivals(const struct target *target, struct findings *out)
{
	const struct binding *binding = target->binding;

	if (!binding->intended || !binding->speech)
		return;
	FOREACH_ITEM(other, binding->exposed)
		if (other != target->exposed && other->by_name && exposed_is_usable(other) &&
		    j_is(target->device, "kind", j_str(other->device, "kind")))
			found_rival(target, out, other);
}

static void judge_exposed(const struct target *target, struct findings *out)
{
	const struct resolved_mapping *by = target->exposed->by;
	bool incomplete = found_missing_nodes(target, at_origin(out, &by->mapping->origin));

	if (device_cdi_kind(target->device) && !target->exposed->by_cdi &&
	    !target->exposed->request && target->binding->host->runtime->containers)
		fix_pass_device(
			warn(out,
			     "NVIDIA's device nodes are passed without the container toolkit, so the image must contain libraries of exactly the host's driver version"),
			target->binding, target->device, by);
	else if (!incomplete && by->pending_rules)
		pass(out, "%s passes %s, once %s is installed", by->mapping->origin.text,
		     device_label(target->device), by->pending_rules);
	else if (!incomplete)
		pass(out, "%s passes %s", by->mapping->origin.text, device_label(target->device));
	find_rivals(target, out);
}

/*
 * Returns the device that the container gets instead of the intended one, or NULL. A device passed
 * by name is preferred to one that is part of a whole directory.
 */
static const struct exposed_device *wrong_device(const struct binding *binding)
{
	const struct exposed_device *wrong = NULL;

	FOREACH_ITEM(exposed, binding->exposed)
		if (exposed->by && (!wrong || exposed->by_name > wrong->by_name))
			wrong = exposed;
	return wrong;
}

/* Returns ", not <intended device>" to follow the wrong device's name in a message, or "". */
static const char *not_the_intended(const struct binding *binding, const json_t *wrong)
{
	const json_t *intended = binding->intended;
	const char *path = j_str(device_main_node(intended), "path");

	if (!intended || intended == wrong)
		return "";
	if (!path || device_cdi_kind(intended))
		return text(", not %s", device_label(intended));
	return text(", not %s, which is %s on this boot", device_label(intended), path);
}

static const char *describe_wrong(const struct binding *binding, const struct exposed_device *wrong)
{
	const char *label = device_label(wrong->device);
	const char *instead = not_the_intended(binding, wrong->device);

	if (device_cdi_kind(wrong->device) && !exposed_is_usable(wrong))
		return text(
			"%s%s; an NVIDIA card's DRM node is of no use without its driver's libraries",
			label, instead);
	if (!exposed_is_usable(wrong))
		return text("only the display (card) device node of %s%s", label, instead);
	if (*instead || !binding->backend)
		return text("%s%s", label, instead);
	return text("%s, which does not match %s", label,
		    either(binding->backend_reason.text, binding->backend->name));
}

/*
 * Returns the origin of a setting that may add devices which the definition does not list, or NULL:
 * a pod, a part that could not be read, or NVIDIA's runtime hook.
 */
static const struct origin *other_source(const struct binding *binding, const json_t *device)
{
	const struct variable *hook =
		container_variable(binding->container, "NVIDIA_VISIBLE_DEVICES");

	if (binding->container->pod.written)
		return &binding->container->pod.origin;
	if (binding->container->incomplete)
		return binding->container->incomplete;
	if (device && !is_nvidia(device))
		return NULL;
	if (!binding->host->runtime->daemon)
		return hook && binding->host->runtime->containers ? &hook->origin : NULL;
	/* The image may set NVIDIA_VISIBLE_DEVICES itself, as NVIDIA's images do. */
	if (hook || !toolkit_running(binding->container, binding->host))
		return NULL;
	return binding->container->oci_runtime.written ?
		       &binding->container->oci_runtime.origin :
		       POOL_NEW(struct origin, .text = "Docker's default runtime");
}

/* Returns the setting that hides all devices from a service without a container, or NULL. */
static const struct device_mapping *hiding_all(const struct binding *binding)
{
	FOREACH_ITEM(mapping, binding->container->devices)
		if (mapping->all_of_dev && mapping->dropped)
			return mapping;
	return NULL;
}

static void found_no_accelerator(const struct binding *binding, struct findings *out)
{
	json_t *finding = warn(
		out,
		"the %s passes no GPU or NPU, so the engine runs on the CPU; if that is intended, use --backend cpu",
		definition_noun(binding));

	fix_pass_intended(leaves_open(finding), binding, NULL);
	needs_choice(finding);
}

/*
 * Reports a container that gets no usable device. `out->device` is the wanted device, or NULL if
 * none is known.
 */
static void judge_not_exposed(const struct binding *binding, struct findings *out)
{
	const struct exposed_device *wrong = wrong_device(binding);
	const struct origin *elsewhere = other_source(binding, out->device);
	const char *noun = definition_noun(binding);
	bool wanted = out->device || maps_accelerator(binding) || binding->backend;

	if (mapping_explains_absence(binding) && !(wrong && wrong->by_name))
		return;
	if (wanted && hiding_all(binding))
		fix_line_in_place(fail(at_origin(out, &hiding_all(binding)->origin),
				       "%s hides every GPU and NPU",
				       hiding_all(binding)->origin.text),
				  "", hiding_all(binding)->remedy);
	else if (elsewhere &&
		 (wanted || binding->speech || binding->container->oci_runtime.written))
		unknown(at_origin(out, elsewhere),
			"the %s passes no usable device itself, and it is unknown which devices %s adds",
			noun, elsewhere->text);
	else if (wanted && wrong)
		fix_pass_intended(fail(at_origin(out, &wrong->by->mapping->origin), "%s passes %s",
				       wrong->by->mapping->origin.text,
				       describe_wrong(binding, wrong)),
				  binding, wrong->by);
	else if (wanted)
		fix_pass_intended(fail(at_origin(out, binding->backend_reason.origin),
				       "the %s does not pass %s", noun,
				       out->device ? device_label(out->device) : "a GPU or NPU"),
				  binding, NULL);
	else if ((binding->speech || binding->expects_gpu) &&
		 json_array_size(binding->alternatives) > 0 &&
		 !profile_prefers_cpu(binding->profile))
		found_no_accelerator(binding, out);
	else if (binding_may_take_any_gpu(binding))
		leaves_open(skip(
			out,
			"it cannot be determined whether the service uses a GPU, or which one"));
	else
		does_not_apply(
			skip(out, "the %s passes no GPU or NPU, so it runs on the CPU", noun));
}

static void judge_device(const struct binding *binding, struct findings *out)
{
	FOREACH_ITEM(target, binding->targets) {
		out->device = target->device;
		if (exposed_is_usable(target->exposed))
			judge_exposed(target, out);
		else
			judge_not_exposed(binding, out);
	}
	if (binding->targets.n > 0)
		return;
	if (binding->absent)
		fix(fail(at_origin(out, &binding->container->gate_origin),
			 "the ExecStartPre= check requires the device %s, but this host has %s",
			 binding->absent, device_labels(census_devices(binding->host->census))),
		    "", "if the card has moved, generate the unit again");
	else if (backend_is(binding->backend, "cpu"))
		pass(out, "the %s is configured for the CPU", definition_noun(binding));
	else
		judge_not_exposed(binding, out);
}

const struct rule container_device_rules[] = {
	{ "unit.device",
	  &question_device,
	  RULE_CONTAINER | RULE_INFERS,
	  { .binding = judge_device },
	  .obsoletes = "unit.residency,log.device,log.fallback" },
	{},
};
