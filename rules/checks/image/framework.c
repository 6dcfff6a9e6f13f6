/* Does the image or the venv hold code for this device and driver? */
#include "lib/quote.h"
#include "rules/checks/container/advice.h"
#include "rules/checks/image/containerfile.h"
#include "rules/checks/image/probe.h"
#include "rules/container/commands.h"
#include "rules/container/exposure.h"
#include "rules/framework/assess.h"
#include "rules/framework/wheels.h"
#include "rules/judge.h"
#include "rules/plan/container.h"
#include "rules/plan/profile.h"
#include "rules/written.h"

static const char *const evidence_names[] = {
	[FROM_NAME] = "name",
	[FROM_RECIPE] = "containerfile",
	[FROM_IMAGE] = "image",
	[FROM_VENV] = "venv",
};

static void fix_image(json_t *finding, const struct stack *stack, const struct site *site)
{
	const struct binding *binding = site->binding;
	const char *override, *image = image_for_site(site, NULL, &override);
	const char *with = override ? text(", with " GFX_OVERRIDE "=%s", override) : "";

	if (!image || !binding || stack->evidence == FROM_RECIPE || stack->evidence == FROM_VENV ||
	    streq(image, binding->container->image.value))
		return;
	if (binding_is_planned(binding))
		fix(finding, "", "give --image %s%s", image, with);
	else
		fix_line(finding, "", setting_line(binding, SETTING_IMAGE, image),
			 text("in place of the image%s", with));
}

static void fix_install_line(json_t *finding, const struct stack *stack, const struct site *site,
			     const struct package *package)
{
	bool onnx = package == &stack->onnx;
	const char *wanted =
		package == &stack->ggml ?
			NULL :
			pip_arguments(site, onnx ? "onnxruntime" : "torch", package->version,
				      onnx && stack->libraries_known ? stack->cuda : NULL);
	const char *pip = stack->evidence == FROM_VENV ?
				  text("%s -m pip", shell_quote(j_show(stack->seen, "program"))) :
				  "pip";

	if (!wanted)
		return;

	const char *old = onnx ? j_join(stack->onnx_packages, " ") : "torch";
	const char *commands = text("%s uninstall -y %s && %s install %s", pip, old, pip, wanted);
	if (stack->evidence == FROM_VENV)
		fix_command(fix(finding, "", "install the build for this GPU in its place"), "%s",
			    commands);
	else if (stack->evidence == FROM_RECIPE)
		fix_line(finding, "rebuild", text("RUN %s", commands), "after the last install");
	else
		fix(finding, "rebuild", "build an image on this one, with: RUN %s", commands);
}

static void add_fixes(json_t *finding, const struct stack *stack, const struct site *site,
		      struct assessment a)
{
	bool reliable = a.override &&
			!j_true(j_find(framework_facts("overrides"), "value", a.override), "mixed");

	if (a.override && reliable)
		fix(finding, "", "set " GFX_OVERRIDE "=%s in its environment", a.override);
	if (a.other_build || a.other_base)
		fix_image(finding, stack, site);
	if (a.other_build && a.package)
		fix_install_line(finding, stack, site, a.package);
	if (a.override && !reliable)
		fix(finding, "",
		    "set " GFX_OVERRIDE "=%s in its environment, which works for some people",
		    a.override);
	if (a.remedy)
		fix(finding, "", "%s", a.remedy);
	if (!j_get(finding, "fix") && in_words("fail warn", a.status))
		fix(finding, "",
		    "no published build is known to serve this GPU; use another, or --backend cpu");
}

static void describe(json_t *finding, const struct stack *stack, const struct package *package)
{
	j_set_str(evidence(finding), "source", evidence_names[stack->evidence]);
	j_set_str(evidence(finding), "package", package ? package->name : NULL);
	j_set_str(evidence(finding), "version", package ? package->version : NULL);
	j_set_str(evidence(finding), "flavor", package ? package->flavor : NULL);
	j_set(evidence(finding), "python", (json_t *)stack->seen);
}

/* An engine of which nothing is known may compute with either. */
static void note_cpu_onnx(struct findings *out, const struct stack *stack, const struct site *site,
			  const struct package *judged)
{
	const struct package *onnx = &stack->onnx;

	if (judged != &stack->torch || !streq(onnx->flavor, "cpu") || !stack->seen ||
	    j_get(site->profile, "framework"))
		return;

	json_t *finding = warn(
		out,
		"%s beside it is a build for the CPU, so an engine that uses that one makes no use of the GPU",
		package_title(onnx));
	fix(finding, "", "name the engine with --engine, if it is known");
	fix_install_line(finding, stack, site, onnx);
	describe(finding, stack, onnx);
}

/* Returns the finding, or NULL when the stack tells nothing. */
static json_t *judge_stack(struct findings *out, const struct stack *stack, const struct site *site)
{
	struct assessment a = stack_assess(stack, site);

	if (!a.status)
		return NULL;
	if (a.package && stack->evidence == FROM_RECIPE)
		at_origin(out, &(struct origin){ a.package->file, a.package->line });

	json_t *finding = found(out, a.status, "%s (from %s)", a.message, stack->source);
	add_fixes(finding, stack, site, a);
	describe(finding, stack, a.package);
	note_cpu_onnx(out, stack, site, a.package);
	return finding;
}

static void judge_by_name(const struct target *target, struct findings *out)
{
	const struct binding *binding = target->binding;
	const struct container *container = binding->container;
	const struct site site = { binding->host->census, target->device, binding->profile,
				   binding };
	struct stack stack = stack_of_name(container->image.value, site.profile, site.census);

	/* There is better evidence, or unit.image has spoken. */
	if (j_get(binding->surroundings.seen, "framework") || container->source.build ||
	    !exposed_is_usable(target->exposed) || !j_is(target->device, "kind", "gpu") ||
	    profile_image_is_cpu_only(binding->profile, container->image.value))
		return;

	json_t *finding = judge_stack(at_origin(out, &container->image.origin), &stack, &site);
	if (!finding && j_get(site.profile, "framework"))
		finding = container->image.value ?
				  unknown(out, "what %s holds is unknown from its name",
					  container->image.value) :
				  unknown(out, "whether its %s has code for %s is unknown",
					  j_str(site.profile, "framework"),
					  device_label(target->device));
	if (j_is(finding, "status", "unknown"))
		settled_by(finding, probe_command_for(binding, j_str(site.profile, "name")));
}

static void judge_recipe(const struct build_file *file, struct findings *out)
{
	const struct site site = { file->census, j_get(file->image, "device"),
				   j_get(file->image, "engine"), file->unit };

	out->device = site.device;
	if (!j_true(file->image, "python") || !site.device)
		return;

	json_t *finding =
		judge_stack(at(out, j_get(file->image, "contents.root")), file->stack, &site);
	if (!finding && j_get(site.profile, "framework"))
		finding = unknown(out, "no install of %s is seen in it",
				  j_str(site.profile, "framework"));
	if (j_is(finding, "status", "unknown"))
		settled_by_probe(finding, file);
}

static void judge_on_cpu(struct findings *out, const struct stack *stack,
			 const struct package *package)
{
	const json_t *kernel =
		j_get(stack->seen, package == &stack->torch ? "torch_kernel" : "onnx_kernel");
	json_t *finding;

	if (j_false(kernel, "ran")) {
		finding = fail(out, "%s does not run: %s", package_title(package),
			       j_show(kernel, "error"));
		fix(finding, "", "install it again");
	} else {
		finding = found(out, kernel ? "pass" : "unknown", "%s %s on the CPU (from %s)",
				package_title(package), kernel ? "ran" : "was not seen to run",
				stack->source);
	}
	describe(finding, stack, package);
}

static void found_no_framework(const struct plan *plan, struct findings *out, const json_t *seen)
{
	const char *outcome = j_str(seen, "python.outcome"),
		   *wanted = j_str(plan->profile, "framework");

	/* image.probe says why the look into an image did not finish. */
	if (j_get(seen, "cause") && plan->request->python)
		unknown(out, "%s", j_show(seen, "problem"));
	else if (j_get(seen, "cause") || !(wanted || plan->request->python))
		return;
	else if (in_words("done no-framework", outcome) && plan->request->python)
		fix(fail(out, "%s has no %s", plan->request->python,
			 either(wanted, "torch and no onnxruntime")),
		    "", "name the venv that the engine runs from");
	else
		unknown(out, "%s was found in the image, in PATH or in the usual places of a venv",
			streq(outcome, "no-python") ? "no Python" :
						      text("no Python with %s", wanted));
}

static void judge_probed(const struct plan *plan, struct findings *out)
{
	const json_t *seen = j_get(plan->observations, SURROUNDINGS_OBSERVATION ".framework");

	if (!seen)
		return;

	const struct site site = { plan->host.census, plan->device, plan->profile,
				   plan_binding(plan, plan_container(plan, NULL)) };
	struct stack stack = stack_of_probe(seen, plan->request->python ? FROM_VENV : FROM_IMAGE);
	const struct package *package = stack_engine_package(&stack, plan->profile);

	if (contains(j_str(seen, "problem"), "unsatisfied condition: cuda>=") ||
	    (package && plan->device))
		judge_stack(out, &stack, &site);
	else if (package)
		judge_on_cpu(out, &stack, package);
	else
		found_no_framework(plan, out, seen);
}

const struct rule framework_rules[] = {
	{ "image.framework",
	  &question_code,
	  RULE_INFERS,
	  { .plan = judge_probed, .target = judge_by_name, .build = judge_recipe },
	  "The image or venv holds code for this GPU and driver: the right vendor, no build for the CPU, the GPU's architecture, a CUDA that the driver runs, the CUDA and cuDNN that ONNX Runtime needs, one ONNX Runtime and not two, no compat library in the way, and the right " GFX_OVERRIDE
	  ". The finding names its evidence: the image's name, its Containerfile, or with --probe-image or --python its files and a kernel that really ran. A release that is newer than the tables is unknown.",
	  .obsoletes = "log.architecture" },
	{},
};
