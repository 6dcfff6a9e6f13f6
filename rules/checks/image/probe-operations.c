/*
 * Selects the cases for ggml's test-backend-ops to run, and reports from its output whether the
 * engine's kernels work.
 */
#include "lib/formats/log.h"
#include "lib/number.h"
#include "lib/pattern.h"
#include "lib/quote.h"
#include "rules/checks/image/probe.h"
#include "rules/judge.h"
#include "rules/plan/placeholders.h"

#define USUAL_TYPES "f16 q8_0 q4_K"
#define ROOM_NEEDED GIB /* CUDA itself takes about 600 MiB. */
#define NOT_STARTED 127
#define QUOTED_MAX 200

/* Each pattern selects a few small cases: a product with one vector, and one with a batch. */
static const struct operation {
	const char *name, *title;
	const char *type_key, *shapes;
	bool for_experts;
	bool may_use_cpu; /* Engines run this on the CPU for types that the backend lacks. */
} operations[] = {
	{ "MUL_MAT", "matrix products", "type_a",
	  "type_b=f32,m=16,n=(1|4|9),k=256,bs=.1,1.,nr=.1,1." },
	{ "GET_ROWS", "embedding lookups", "type", "n=256,m=5,r=4,(be1|b)=1,",
	  .may_use_cpu = true },
	{ "MUL_MAT_ID", "expert routing", "type_a",
	  "type_b=f32,n_mats=4,n_used=2,b=0,m=512,n=(1|32),k=256", .for_experts = true },
};

static const struct {
	const char *backend, *device;
} ggml_devices[] = {
	{ "vulkan", "Vulkan0" }, { "cuda", "CUDA0" }, { "hip", "ROCm0" }, { "cpu", "CPU" }
};

/* Results of one run of test-backend-ops. The arrays hold the names of tensor types. */
struct tally {
	int64_t passed, failed;
	json_t *passed_types, *failed_types, *unsupported_types;
	const char *device, *error;
	bool finished;
};

/* Returns ggml's name for the planned device, or NULL if the engine is not built on ggml. */
static const char *ggml_device(const struct plan *plan)
{
	if (!j_get(plan->profile, "build.switches"))
		return NULL;
	FOREACH_ROW(row, ggml_devices)
		if (plan_uses(plan, row->backend))
			return row->device;
	return j_str(pool_json(placeholder_values(plan)), "device");
}

static bool has_experts(const struct plan *plan)
{
	const char *name;
	json_t *unused;

	J_FOREACH(model, plan->models)
		json_object_foreach(j_get(model, "parts"), name, unused)
			if (contains(name, "_exps."))
				return true;
	return j_get(plan->profile, "speed.experts_used");
}

/*
 * Returns a pooled array of the models' tensor types in ggml's spelling, such as "q4_K" and "bf16".
 * Falls back to USUAL_TYPES if none is known.
 */
static json_t *types_to_test(const struct plan *plan)
{
	json_t *types = pool_json(json_array()), *unused;
	const char *name;

	J_FOREACH(model, plan->models)
		json_object_foreach(j_get(model, "types"), name, unused) {
			char *spelling = lower_case(name);

			if (endswith(spelling, "_k"))
				spelling[strlen(spelling) - 1] = 'K';
			if (!in_globs("i[0-9]*,f64,unknown", spelling))
				j_add_once(types, spelling);
		}
	return j_at(types, 0) ? types : pool_json(j_split(USUAL_TYPES, " "));
}

static const char *pattern_of(const struct plan *plan, const struct operation *operation)
{
	return text("^%s=(%s),%s", operation->type_key, j_join(types_to_test(plan), "|"),
		    operation->shapes);
}

static bool has_several_like_it(const struct plan *plan)
{
	J_FOREACH(device, census_devices(plan->host.census))
		if (device != plan->device && backend_suits(plan->backend, device))
			return true;
	return false;
}

static const char *why_not_run(const struct plan *plan)
{
	int64_t free_bytes = plan->room.bytes - max64(plan->room.own_bytes, 0);

	if (plan->device && plan->room.bytes >= 0 && free_bytes < ROOM_NEEDED)
		return text("only %s is free on the device, which other processes may need",
			    format_size(max64(free_bytes, 0)));
	if (plan_uses(plan, "hip") && !plan->host.runtime->containers && has_several_like_it(plan))
		return "outside a container, HIP could select another of this host's GPUs";
	return NULL;
}

void image_ask_operations(json_t *question, const struct plan *plan)
{
	if (!ggml_device(plan) || why_not_run(plan))
		return;
	j_set_str(question, "ggml_device", ggml_device(plan));
	FOREACH_ROW(operation, operations)
		if (!operation->for_experts || has_experts(plan))
			j_set_str(j_object(question, "operations"), operation->name,
				  pattern_of(plan, operation));
}

/*
 * Parses the output of test-backend-ops. Each case is one line such as "MUL_MAT(type_a=q4_K,...):
 * OK", with color codes around the result.
 */
static struct tally read_output(const char *output)
{
	struct tally t = { .passed_types = pool_json(json_array()),
			   .failed_types = pool_json(json_array()),
			   .unsupported_types = pool_json(json_array()) };
	char *lines = text("%s", output);

	FOREACH_LINE(line, lines) {
		const char *type = pattern_capture("[A-Z]\\(type_?a?=([[:alnum:]_]+),", line);
		const char *rest =
			type ? either(pattern_capture("=[^ ]*\\): (.*)", line), "") : line;

		if (type && contains(rest, "not supported")) {
			j_add_once(t.unsupported_types, type);
		} else if (type && pattern_occurs("(^|[ m])FAIL", rest)) {
			j_add_once(t.failed_types, type);
			t.failed++;
		} else if (type && pattern_occurs("(^|[ m])OK", rest)) {
			j_add_once(t.passed_types, type);
			t.passed++;
		} else if (
			!t.error &&
			in_globs("*ASSERT*,*[Ee]rror*,*what():*,*device lost*,*not found*,*denied*",
				 rest)) {
			t.error = log_quote(rest + strspn(rest, " "), QUOTED_MAX);
		}
		t.device = either(pattern_capture("^ +Device description: (.*)", line), t.device);
		t.finished |= pattern_occurs("^[0-9]+/[0-9]+ backends passed", line);
	}
	return t;
}

static void fix_kernels(json_t *finding, const struct plan *plan)
{
	if (plan_uses(plan, "vulkan"))
		fix(finding, "restart",
		    "find the faulty feature by checking again with --env NAME=1 for each of GGML_VK_DISABLE_COOPMAT2, GGML_VK_DISABLE_COOPMAT, GGML_VK_DISABLE_INTEGER_DOT_PRODUCT and GGML_VK_DISABLE_F16");
	fix(finding, "rebuild",
	    "use the model in another quantization, a newer ggml or driver, or another --backend");
}

static json_t *report_stop(const struct plan *plan, struct findings *out, const char *subject,
			   const json_t *run, const struct tally *t)
{
	const char *how = j_get(run, "signal") ? j_str(run, "signal") :
						 text("exit status %s", j_show(run, "status"));
	const char *quoted_error = t->error ? text(": \"%s\"", t->error) : "";
	json_t *finding;

	if (j_true(run, "timed_out")) {
		finding = unknown(
			out, "test-backend-ops did not finish %s in time, after %lld correct cases",
			subject, (long long)t->passed);
		fix(finding, "",
		    "allow more time with --timeout; a kernel that hangs will hang the engine too");
	} else if (j_int(run, "status") == NOT_STARTED ||
		   contains(j_str(run, "printed"), "Usage: ")) {
		finding = unknown(out, "%s does not run%s", j_show(run, "path"), quoted_error);
		fix(finding, "rebuild",
		    "build it from the engine's own source, and keep it with the engine's libraries");
	} else if (j_int(run, "status") == 0) {
		finding = unknown(out, "the output of %s has no result for %s%s",
				  j_show(run, "path"), subject, quoted_error);
		fix(finding, "rebuild", "build it from the engine's own source");
	} else if (in_globs("*out of memory*,*OutOf*Memory*", t->error)) {
		finding = unknown(out, "test-backend-ops ran out of memory in %s%s", subject,
				  quoted_error);
		fix(finding, "", "check again when more of the device's memory is free");
	} else {
		finding = fail(out, "test-backend-ops crashes in %s (%s)%s", subject, how,
			       quoted_error);
		fix_kernels(finding, plan);
	}
	return finding;
}

/* Returns a pooled array of the tensor types for which the backend supported no case at all. */
static json_t *types_without_kernel(const struct tally *t)
{
	json_t *types = pool_json(json_array());

	J_FOREACH_STR(type, t->unsupported_types)
		j_add_str(types, j_has(t->passed_types, type) ? NULL : type);
	return types;
}

/* Returns the finding about one operation, or NULL if the operation has no problem. */
static json_t *report_problem(const struct plan *plan, struct findings *out,
			      const struct operation *operation, const json_t *run,
			      const struct tally *t)
{
	const char *subject =
		text("%s (%s) on %s", operation->title, operation->name, ggml_device(plan));
	const json_t *lacking = types_without_kernel(t);
	json_t *finding = NULL;

	if (t->failed > 0) {
		finding = fail(
			out,
			"ggml gives wrong results for %s with %s weights: test-backend-ops fails %lld of %lld cases",
			subject, j_join(t->failed_types, ", "), (long long)t->failed,
			(long long)(t->failed + t->passed));
		fix_kernels(finding, plan);
	} else if (!t->finished || j_int(run, "status") != 0) {
		finding = report_stop(plan, out, subject, run, t);
	} else if (!t->device) {
		finding = unknown(out,
				  "test-backend-ops finds no device %s, so it has tested nothing",
				  ggml_device(plan));
		fix(finding, "rebuild",
		    "check that the engine is built for %s, and that it can access the device",
		    plan->backend->title);
	} else if (j_at(lacking, 0) && !operation->may_use_cpu) {
		finding = leaves_open(warn(
			out,
			"ggml has no kernel for %s with %s weights, so the engine will run those on the CPU or abort",
			subject, j_join(lacking, " or ")));
		fix(finding, "", "use the model in another quantization, or another --backend");
	} else if (t->passed == 0 && !operation->may_use_cpu) {
		finding = leaves_open(
			skip(out, "this test-backend-ops has no case of %s for the model's types",
			     subject));
	}
	return finding;
}

static void judge_operations(const struct plan *plan, struct findings *out)
{
	json_auto_t *names = json_array(), *types = json_array();
	bool any_problem = false;
	int64_t passed = 0;
	const char *device = NULL;

	if (!image_probe_result(plan, "engine.program.path") || !ggml_device(plan) ||
	    image_probe_result(plan, "cause"))
		return;
	if (why_not_run(plan)) {
		skip(out, "ggml's kernels were not tested, since %s", why_not_run(plan));
		return;
	}
	FOREACH_ROW(operation, operations) {
		const json_t *run =
			json_object_get(image_probe_result(plan, "operations"), operation->name);

		if (!json_is_object(run))
			continue;

		const struct tally t = read_output(j_show(run, "printed"));
		json_t *finding = report_problem(plan, out, operation, run, &t);

		if (finding) {
			j_set_str(evidence(finding), "operation", operation->name);
			j_set(evidence(finding), "types", t.failed_types);
			j_set_str(evidence(finding), "command",
				  text("%s test -b %s -o %s -p %s",
				       shell_quote(j_show(run, "path")), ggml_device(plan),
				       operation->name, shell_quote(pattern_of(plan, operation))));
			any_problem = true;
		}
		/* A problem that prevented this test would prevent the remaining ones too. */
		if (j_is(finding, "status", "unknown"))
			return;
		passed += t.passed;
		device = t.device;
		j_add_str(names, t.passed > 0 ? operation->title : NULL);
		J_FOREACH_STR(type, t.passed_types)
			j_add_once(types, type);
	}
	if (any_problem)
		return;
	if (passed > 0)
		pass(out, "test-backend-ops passed %lld cases on %s (%s): %s, with %s weights",
		     (long long)passed, ggml_device(plan), printable(device), j_join(names, ", "),
		     j_join(types, ", "));
	else
		skip(out,
		     "there is no test-backend-ops beside the engine's program, so ggml's kernels were not tested; the generated Containerfile builds it, as does -DGGML_BUILD_TESTS=ON");
}

const struct rule image_operation_rules[] = {
	{ "image.probe-operations", &question_code, 0, { .plan = judge_operations } },
	{},
};
