/*
 * Checks that the versions of the Python packages in a Containerfile, an image or a venv are
 * compatible.
 */
#include "rules/framework/bounds.h"
#include "lib/quote.h"
#include "rules/checks/image/containerfile.h"
#include "rules/framework/replacement.h"
#include "rules/framework/wheels.h"
#include "rules/judge.h"
#include "rules/plan/container.h"
#include "rules/user-files.h"

struct bounds_check {
	const struct stack *stack;
	const struct site *site;
	json_t *installed;
	json_t *kept; /* The requirements that are met. */
	bool faulted;
};

static bool is_lifted(const struct bounds_check *check, const json_t *row)
{
	const char *name = j_str(row, "unless_variable");
	const char *value = name ? stack_variable(check->stack, check->site, name) : NULL;

	return value && in_words("1 y yes true", lower_case(value));
}

static void add_fixes(json_t *finding, const struct stack *stack, const json_t *row)
{
	const char *needs = stack->evidence == FROM_VENV ? "" : "rebuild";

	if (j_get(row, "remedy"))
		fix(finding, needs, "%s", j_show(row, "remedy"));
	if (j_is(row, "needs", "torch"))
		fix(finding, needs,
		    "install %s with the torchaudio and torchvision of the same release, if that has code for the GPU",
		    shell_quote(bound_requirement(row)));
	else
		fix(finding, needs, "install %s", shell_quote(bound_requirement(row)));
}

/*
 * Checks one version constraint. Returns a finding if it is violated, or may be violated by an
 * unpinned package; otherwise NULL.
 */
static json_t *judge_row(struct bounds_check *check, const json_t *row, struct findings *out)
{
	enum bound_state state = bound_state(row, check->installed);

	if (state == BOUND_KEPT)
		j_add_once(check->kept, bound_requirement(row));
	if (state < BOUND_OPEN || is_lifted(check, row))
		return NULL;

	json_t *finding = found(out, state == BOUND_BROKEN ? "fail" : "unknown", "%s (from %s)",
				bound_message(row, check->installed), check->stack->source);
	j_set_str(evidence(finding), "package", j_str(row, "package"));
	j_set_str(evidence(finding), "requirement", bound_requirement(row));
	check->faulted = true;
	return finding;
}

/*
 * Checks that an extension such as torchaudio matches the PyTorch version. If PyTorch is unpinned,
 * pip installs the version that the extension requires. After a probe, a mismatch is reported only
 * if the extension failed to import.
 */
static void judge_pin(struct bounds_check *check, const json_t *row, struct findings *out)
{
	const json_t *imports = j_get(check->stack->seen, "imports");
	const char *package = j_show(row, "package");

	if (bound_state(row, check->installed) != BOUND_BROKEN ||
	    (check->stack->seen &&
	     !(j_get(imports, "error") && startswith(j_str(imports, "module"), package))))
		return;

	json_t *finding = judge_row(check, row, out);
	if (finding)
		fix(finding, check->stack->evidence == FROM_VENV ? "" : "rebuild",
		    "install the %s that is built for this %s, from the same index", package,
		    j_show(row, "needs"));
}

/* PyTorch publishes no source archive, so pip fails where there is no wheel for its Python. */
static void judge_python(struct bounds_check *check, struct findings *out)
{
	const struct missing_wheel *missing = &check->stack->without_wheel;
	const struct python_range range = pythons_of("torch", missing->version);

	if (!missing->python)
		return;
	out->line = missing->line;

	json_t *finding = fail(
		out, "PyTorch %s has no wheel for Python %s, so pip cannot install it (from %s)",
		missing->version, missing->python, check->stack->source);
	fix(finding, "rebuild", "build on a Python from %s to %s", range.oldest, range.newest);
	j_set_str(evidence(finding), "package", "torch");
	j_set_str(evidence(finding), "requirement",
		  text("python>=%s,<=%s", range.oldest, range.newest));
	check->faulted = true;
}

/* `file` is the Containerfile that the stack was read from, or NULL if the stack was probed. */
static void judge_stack(const struct stack *stack, const struct site *site,
			const struct build_file *file, struct findings *out)
{
	json_auto_t *installed = json_copy(stack->installed) ?: json_object(), *kept = json_array();
	struct bounds_check check = { stack, site, installed, kept };

	if (stack->torch.name)
		j_set_str(installed, "torch", stack->torch.doubt ? NULL : stack->torch.version);
	out->device = NULL;
	J_FOREACH(row, framework_facts("bounds")) {
		json_t *finding = judge_row(&check, row, out);

		if (finding)
			add_fixes(finding, stack, row);
		if (file && j_is(finding, "status", "unknown"))
			settled_by_probe(finding, file);
	}
	J_FOREACH(row, framework_facts("pins"))
		judge_pin(&check, row, out);
	judge_python(&check, out);
	if (!check.faulted && json_array_size(kept) > 0)
		pass(out, "the known version constraints between the packages are met: %s",
		     j_join(kept, ", "));
}

static void judge_recipe(const struct build_file *file, struct findings *out)
{
	const struct site site = { file->census, .binding = file->unit };

	if (file->stack)
		judge_stack(file->stack, &site, file, at(out, j_get(file->image, "contents.root")));
}

static void judge_probed(const struct plan *plan, struct findings *out)
{
	const json_t *seen = j_get(plan->observations, SURROUNDINGS_OBSERVATION ".framework");

	if (!seen)
		return;

	struct stack stack = stack_of_probe(seen, plan->request->python ? FROM_VENV : FROM_IMAGE);
	judge_stack(&stack, &(struct site){ plan->host.census }, NULL, out);
}

const struct rule bound_rules[] = {
	{ "image.bounds", &question_code, 0, { .plan = judge_probed, .build = judge_recipe } },
	{},
};
