/*
 * Checks that the framework in an image or a venv (such as PyTorch) has code for this device and
 * driver.
 */
#include "rules/fixes/framework.h"
#include "rules/checks/container/advice.h"
#include "rules/checks/image/containerfile.h"
#include "rules/checks/image/probe.h"
#include "rules/container/commands.h"
#include "rules/container/exposure.h"
#include "rules/fixes/containerfile.h"
#include "rules/framework/assess.h"
#include "rules/framework/wheels.h"
#include "rules/judge.h"
#include "rules/plan/container.h"
#include "rules/plan/profile.h"
#include "rules/user-files.h"

static const char *const evidence_names[] = {
	[FROM_NAME] = "name",
	[FROM_RECIPE] = "containerfile",
	[FROM_IMAGE] = "image",
	[FROM_VENV] = "venv",
};

/* True if the image is pinned to a release or a digest. --fix does not replace such an image. */
static bool is_pinned(const char *image)
{
	return contains(image, "@") || in_globs("*[0-9].[0-9]*.[0-9]*,v[0-9]*", image_tag(image));
}

static bool override_is_reliable(const struct site *site)
{
	J_FOREACH(row, framework_facts("overrides"))
		if (in_globs(j_str(row, "arch"), j_str(site->device, "arch")))
			return !j_true(row, "mixed");
	return true;
}

static void fix_image(json_t *finding, const struct stack *stack, const struct site *site)
{
	const struct binding *binding = site->binding;
	const char *override, *image = image_for_site(site, NULL, &override);

	if (!image || !binding || stack->evidence == FROM_RECIPE || stack->evidence == FROM_VENV ||
	    streq(image, binding->container->image.value))
		return;
	if (binding_is_planned(binding)) {
		fix(finding, "", "pass --image %s%s", image,
		    override ? text(", with " GFX_OVERRIDE "=%s", override) : "");
		return;
	}

	const struct setting *old = &binding->container->image;
	struct changes changes = one_change(SETTING_IMAGE, image, &old->origin);

	if (override)
		changes_set_variable(&changes, binding, GFX_OVERRIDE, override);
	automatic_if(j_is(finding, "status", "fail") && !is_pinned(old->value) &&
			     !gpu_is_turned_off(binding->container) &&
			     (!override || override_is_reliable(site)),
		     fix_changes(finding, binding, changes, ""));
}

static void fix_override(json_t *finding, const struct site *site, const struct build_file *file,
			 const char *value)
{
	const char *remark = override_is_reliable(site) ? "" : ", which works on some systems only";
	struct changes changes = { 0 };

	if (site->binding) {
		changes_set_variable(&changes, site->binding, GFX_OVERRIDE, value);
		automatic_if(!*remark, fix_changes(finding, site->binding, changes, remark));
	} else if (file && !json_object_get(file->stack->env, GFX_OVERRIDE)) {
		automatic_if(!*remark,
			     fix_instruction(finding, file, text("ENV " GFX_OVERRIDE "=%s", value),
					     j_int(file->image, "last.line"),
					     text("in the last stage%s", remark)));
	} else {
		fix(finding, "", "set " GFX_OVERRIDE "=%s in the engine's environment%s", value,
		    remark);
	}
}

static void fix_remedy(json_t *finding, const struct site *site, const char *remedy)
{
	const struct origin *override =
		site->binding ? origin_of_variable(site->binding->container, GFX_OVERRIDE) : NULL;

	if (override && streq(remedy, "remove " GFX_OVERRIDE))
		automatic_if(j_is(finding, "status", "fail"),
			     fix_change(finding, site->binding, SETTING_VARIABLE, NULL, override));
	else
		fix(finding, "", "%s", remedy);
}

/* `file` is the Containerfile that the stack was read from, or NULL. */
static void add_fixes(json_t *finding, const struct stack *stack, const struct site *site,
		      const struct build_file *file, struct assessment a)
{
	if (a.override && override_is_reliable(site))
		fix_override(finding, site, file, a.override);
	if (a.other_build || a.other_base)
		fix_image(finding, stack, site);
	/*
	 * A build that lists the GPU's architecture may still crash on it, while the vendor's own
	 * build works.
	 */
	if (a.package && (a.other_build || (streq(a.status, "fail") && stack->seen)))
		fix_framework(finding, stack, a.package, site, file, !a.other_build);
	if (a.override && !override_is_reliable(site))
		fix_override(finding, site, file, a.override);
	if (a.remedy)
		fix_remedy(finding, site, a.remedy);
	if (!j_get(finding, "fix") && in_words("fail warn", a.status))
		fix(finding, "",
		    "no published build is known to support this %s; use another device, or --backend cpu",
		    j_is(site->device, "kind", "npu") ? "NPU" : "GPU");
}

static void describe(json_t *finding, const struct stack *stack, const struct package *package)
{
	j_set_str(evidence(finding), "source", evidence_names[stack->evidence]);
	j_set_str(evidence(finding), "package", package ? package->name : NULL);
	j_set_str(evidence(finding), "version", package ? package->version : NULL);
	j_set_str(evidence(finding), "flavor", package ? package->flavor : NULL);
	j_set(evidence(finding), "python", (json_t *)stack->seen);
}

/*
 * Warns about a CPU-only ONNX Runtime that is installed next to PyTorch, because an unknown engine
 * may use either of them.
 */
static void note_cpu_onnx(struct findings *out, const struct stack *stack, const struct site *site,
			  const struct package *judged)
{
	const struct package *onnx = &stack->onnx;

	if (judged != &stack->torch || !streq(onnx->flavor, "cpu") || !stack->seen ||
	    j_get(site->profile, "framework"))
		return;

	json_t *finding = warn(
		out,
		"%s is also installed and is a CPU-only build, so an engine that uses it will not use the GPU",
		package_title(onnx));
	fix(finding, "", "name the engine with --engine, if it is known");
	fix_framework(finding, stack, onnx, site, NULL, false);
	describe(finding, stack, onnx);
}

/* Returns the finding, or NULL if too little is known about the stack to assess it. */
static json_t *judge_stack(struct findings *out, const struct stack *stack, const struct site *site,
			   const struct build_file *file)
{
	struct assessment a = stack_assess(stack, site);

	if (!a.status)
		return NULL;
	if (a.package && stack->evidence == FROM_RECIPE)
		at_origin(out, &(struct origin){ a.package->file, a.package->line });

	json_t *finding = found(out, a.status, "%s (from %s)", a.message, stack->source);
	add_fixes(finding, stack, site, file, a);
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

	stack_add_image(&stack, j_get(binding->surroundings.seen, "image"));
	/*
	 * Do not go by the image's name if a probe or a Containerfile gives better evidence, if
	 * there is no usable GPU, or if the rule unit.image reports a CPU-only image.
	 */
	if (j_get(binding->surroundings.seen, "framework") || container->source.build ||
	    !exposed_is_usable(target->exposed) || !j_is(target->device, "kind", "gpu") ||
	    profile_image_is_cpu_only(binding->profile, container->image.value))
		return;

	json_t *finding =
		judge_stack(at_origin(out, &container->image.origin), &stack, &site, NULL);
	if (!finding && j_get(site.profile, "framework"))
		finding =
			container->image.value ?
				unknown(out,
					"the contents of %s cannot be determined from its name",
					container->image.value) :
				unknown(out,
					"cannot determine whether the engine's %s has code for %s",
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
		judge_stack(at(out, j_get(file->image, "contents.root")), file->stack, &site, file);
	if (!finding && file->stack->unread.name)
		finding = unknown(
			at_origin(out, &(struct origin){ file->stack->unread.file,
							 file->stack->unread.line }),
			"the install step %s could not be followed, so it is unknown which build of PyTorch or ONNX Runtime the image gets",
			file->stack->unread.name);
	if (!finding && j_get(site.profile, "framework"))
		finding = unknown(out, "no step that installs %s was found in the Containerfile",
				  j_str(site.profile, "framework"));
	if (j_is(finding, "status", "unknown"))
		settled_by_probe(finding, file);
}

static void judge_on_cpu(struct findings *out, const struct stack *stack,
			 const struct package *package)
{
	const json_t *kernel = stack_kernel(stack, package);
	json_t *finding;

	if (j_false(kernel, "ran")) {
		finding = fail(out, "%s does not run: %s", package_title(package),
			       j_show(kernel, "error"));
		fix(finding, "", "reinstall the package");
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

	/* The rule image.probe reports why an image probe did not finish, but not a venv probe. */
	if (j_get(seen, "cause") && plan->request->python)
		unknown(out, "%s", j_show(seen, "problem"));
	else if (j_get(seen, "cause") || !(wanted || plan->request->python))
		return;
	else if (in_words("done no-framework", outcome) && plan->request->python)
		fix(fail(out, "%s has no %s", plan->request->python,
			 either(wanted, "torch and no onnxruntime")),
		    "", "name the venv that the engine runs from");
	else
		unknown(out,
			"no Python%s was found in the image, in PATH or in the usual venv locations",
			streq(outcome, "no-python") ? "" : text(" with %s", wanted));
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
		judge_stack(out, &stack, &site, NULL);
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
	  .obsoletes = "log.architecture" },
	{},
};
