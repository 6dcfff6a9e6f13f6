/*
 * Checks the model files that the user named: that they exist, are readable and suit the engine and
 * the backend.
 */
#include "lib/census/describe.h"
#include "lib/number.h"
#include "lib/pattern.h"
#include "lib/quote.h"
#include "rules/judge.h"
#include "rules/plan/container.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"

#define PLAIN_TYPES "F32 F16 BF16 F64 I8 I16 I32 I64"

/*
 * True if --model was given the name of a voice instead of a file. A voice's name has no file
 * extension.
 */
static bool names_a_voice(const struct plan *plan, const json_t *model)
{
	return plan->request->model && j_find(j_get(plan->profile, "models"), "role", VOICE_ROLE) &&
	       matches_pattern("[a-z]{2,3}_[A-Z]{2}-[^.]+", j_show(model, "name"));
}

static const json_t *role_of(const struct plan *plan, const json_t *model)
{
	return j_find(j_get(plan->profile, "models"), "role", j_str(model, "role"));
}

static void judge_file(const struct plan *plan, struct findings *out)
{
	out->device = NULL;
	J_FOREACH(model, plan->models) {
		const char *error = j_str(model, "error");

		out->file = j_str(model, "path");
		if (!error && startswith(j_str(model, "role"), "espeak"))
			pass(out, "it exists");
		else if (!error)
			pass(out, "%s of weights", format_size(j_int(model, "weight_bytes")));
		else if (j_true(model, "missing") && plan->request->census)
			unknown(out,
				"not found on this machine, so its size on the host of the saved census is unknown");
		else if (j_true(model, "denied"))
			fix(unknown(out,
				    "permission denied: the user who ran this check cannot read it"),
			    "root", "check as root, or as the service's account");
		else if (j_true(model, "missing") && names_a_voice(plan, model))
			fix(fail(out, "%s", error), "",
			    "--model takes a file; for a voice that the engine downloads, pass --voice %s",
			    j_str(model, "name"));
		else
			fix(fail(out, "%s", error), "", "%s",
			    j_true(model, "missing") ?
				    "correct the path, or download what is missing" :
				    "download it again, and compare its checksum");
	}
}

static const char *describe_format(const char *format)
{
	static const struct {
		const char *name, *words;
	} formats[] = {
		{ "gguf", "a GGUF file" },
		{ "onnx", "an ONNX file" },
		{ "folder", "a directory" },
	};

	FOREACH_ROW(row, formats)
		if (streq(row->name, format))
			return row->words;
	return NULL;
}

static const char *describe_role(const json_t *role)
{
	const char *s = text("a %s", j_str(role, "role"));

	if (j_get(role, "architectures"))
		return text("%s (a GGUF file of architecture %s)", s,
			    j_join(j_get(role, "architectures"), " or "));
	return j_get(role, "format") ? text("%s (%s)", s, describe_format(j_str(role, "format"))) :
				       s;
}

static void refuse_unused(const struct plan *plan, struct findings *out, const json_t *model)
{
	json_auto_t *roles = json_array();
	const char *what =
		either(describe_format(j_str(model, "format")), "not a GGUF file or an ONNX model");

	if (j_is(model, "format", "gguf"))
		what = text("of architecture %s", either(model_architecture(model), "unknown"));
	J_FOREACH(role, j_get(plan->profile, "models"))
		j_add_str(roles, describe_role(role));
	fix(fail(out, "it is %s, which %s cannot use; the engine takes %s", what, plan_engine(plan),
		 json_array_size(roles) ? j_join(roles, " and ") : "no model files"),
	    "", "leave it out, or choose the --engine that it is for");
}

static void judge_roles(const struct plan *plan, struct findings *out)
{
	const json_t *missing =
		models_missing_role(plan->models, plan->profile, plan_backend(plan));

	out->device = NULL;
	if (plan->models_guessed) {
		if (missing || !j_get(plan->profile, "models") ||
		    streq(plan_engine(plan), "generic"))
			leaves_open(skip(
				out, "cannot determine which other model files the engine needs"));
		return;
	}
	J_FOREACH(model, plan->models) {
		out->file = j_str(model, "path");
		if (j_get(model, "error"))
			continue;
		if (!j_get(model, "role"))
			refuse_unused(plan, out, model);
		if (j_find(plan->models, "name", j_str(model, "name")) != model &&
		    j_get(model, "role"))
			fix(fail(out,
				 "another model has the same name, and they share one directory in the container"),
			    "", "rename one of them");
		J_FOREACH_STR(name, j_get(role_of(plan, model), "contains"))
			if (!j_find(j_get(model, "files"), "name",
				    text("%s/%s", j_show(model, "name"), name)))
				fix(fail(out, "the directory has no %s", name), "",
				    "name the directory that contains it");
	}
	out->file = NULL;
	if (missing && json_array_size(plan->models) > 0)
		fix(fail(out, "%s needs %s too", plan_engine(plan), describe_role(missing)), "",
		    "add --model %s", either(j_str(missing, "example"), "FILE"));
}

static bool is_of_type(const json_t *value, const char *type)
{
	if (streq(type, "integer"))
		return j_int(value, "") > 0;
	if (streq(type, "string"))
		return json_string_length(value) > 0;
	return json_object_size(value) > 0;
}

/*
 * Returns a new array of the keys that `role` requires in a model's settings file and that are
 * missing or invalid.
 */
static json_t *bad_settings(const json_t *settings, const json_t *role)
{
	json_t *bad = json_array(), *type;
	const char *key;

	json_object_foreach(j_get(role, "settings"), key, type)
		if (!is_of_type(j_get(j_get(settings, "values"), key), j_str(type, "")))
			j_add_str(bad, key);
	return bad;
}

static void judge_settings(const struct plan *plan, struct findings *out)
{
	out->device = NULL;
	J_FOREACH(model, plan->models) {
		const json_t *role = role_of(plan, model), *settings = j_get(model, "settings");
		json_auto_t *bad = bad_settings(settings, role);

		if (!j_get(role, "settings") || !settings || j_get(model, "error"))
			continue;
		out->file = j_str(settings, "path");
		if (j_true(settings, "missing"))
			fix(fail(out, "it does not exist, and %s cannot load the %s without it",
				 plan_engine(plan), j_str(role, "role")),
			    "", "download it from where %s came from, into the same directory",
			    j_show(model, "name"));
		else if (j_true(settings, "denied"))
			fix(unknown(out,
				    "permission denied: the user who ran this check cannot read it"),
			    "root", "check as root, or as the service's account");
		else if (j_get(settings, "error"))
			fix(fail(out, "%s", j_str(settings, "error")), "", "download it again");
		else if (json_array_size(bad) > 0)
			fix(fail(out, "it has no usable %s", j_join(bad, ", ")), "",
			    "download the file that belongs to this %s again", j_str(role, "role"));
		else
			pass(out, "it has the settings that %s needs", plan_engine(plan));
	}
}

/*
 * Returns the first component of the file's path that denies access, or NULL. Podman traverses the
 * directories as the service's account, and the engine reads the file as the container's user.
 */
static const json_t *first_denied_step(const struct plan *plan, const json_t *file)
{
	const json_t *groups = host_service_groups(&plan->host);
	struct identity identity = plan_identity(plan);
	struct credentials engine = identity_credentials(&identity, &plan->host, groups);
	struct credentials account = { j_int(plan->host.service, "uid"),
				       j_int(plan->host.service, "gid"), groups };

	J_FOREACH(step, j_get(file, "way"))
		if (j_true(step, "directory") ? !permission_granted(step, &account, "x") :
						!permission_granted(step, &engine, "r"))
			return step;
	return NULL;
}

static const char *acl_entry(const struct plan *plan, const json_t *file)
{
	if (j_true(file, "directory"))
		return text("u:%s:x", plan->host.user);
	return plan_identity(plan).user ? text("u:%s:r", plan->host.user) : "o::r";
}

static void judge_access(const struct plan *plan, struct findings *out)
{
	out->device = NULL;
	/* The user and group IDs in a saved census may not match those on this machine. */
	if (!plan->host.user || !plan->host.service || plan->request->census ||
	    plan->models_guessed)
		return;
	J_FOREACH(model, plan->models) {
		const json_t *step = NULL;

		J_FOREACH(file, j_get(model, "files"))
			step = step ? step : first_denied_step(plan, file);
		out->file = j_str(model, "path");
		if (step)
			fix_command(
				fix(fail(out,
					 "user %s's service cannot read it: permission denied by %s",
					 plan->host.user, describe_file(step)),
				    "root", "grant access with an ACL"),
				"sudo setfacl -m %s %s", shell_quote(acl_entry(plan, step)),
				shell_quote(j_show(step, "path")));
		else if (!j_get(model, "error"))
			pass(out, "user %s's service can read it", plan->host.user);
	}
}

static void judge_allocation(const struct plan *plan, struct findings *out)
{
	int64_t limit = j_int(device_vulkan(plan->device), "max_allocation_bytes");

	J_FOREACH(model, plan->models) {
		int64_t largest = j_int(model, "largest_tensor.bytes");

		out->file = j_str(model, "path");
		if (!plan_uses(plan, "vulkan") || limit < 0 || largest < 0 || j_get(model, "error"))
			continue;
		if (largest <= limit)
			pass(out, "its largest tensor, %s, is within the driver's limit of %s",
			     format_size(largest), format_size(limit));
		else
			fix(fail(out,
				 "the tensor %s takes %s, and the Vulkan driver allocates at most %s at once",
				 j_show(model, "largest_tensor.name"), format_size(largest),
				 format_size(limit)),
			    "", "use a smaller quantization, or another backend");
	}
}

static void judge_types(const struct plan *plan, struct findings *out, const json_t *model,
			const json_t *limits)
{
	const json_t *allowed = j_get(limits, "tensor_types") ?
					j_get(limits, "tensor_types") :
					j_get(role_of(plan, model), "tensor_types");
	int64_t rows_allowed = j_int(limits, "quantized_rows"), rows = 0;
	json_auto_t *others = json_array();
	const char *name;
	json_t *type;

	json_object_foreach(j_get(model, "types"), name, type) {
		if (allowed && !j_has(allowed, name))
			j_add_str(others, name);
		if (!in_words(PLAIN_TYPES, name))
			rows = max64(rows, j_int(type, "max_rows"));
	}
	if (json_array_size(others) > 0)
		fix(warn(out, "it has %s tensors, which %s does not run on %s",
			 j_join(others, " and "), plan_engine(plan), plan->backend->title),
		    "", "use a file with only %s", j_join(allowed, ", "));
	if (rows_allowed > 0 && rows > rows_allowed)
		fix(warn(out,
			 "a quantized tensor has %lld rows, and %s takes at most %lld, so that part runs on the CPU",
			 (long long)rows, plan->backend->title, (long long)rows_allowed),
		    "", "accept that, or use a model with a smaller vocabulary");
}

static void judge_limits(const struct plan *plan, struct findings *out)
{
	const json_t *limits = j_get(profile_backend(plan->profile, plan_backend(plan)), "limits");
	int64_t session = parse_size(j_str(limits, "session"));

	if (!plan->backend)
		return;
	if (session >= 0 && plan->need.bytes > session && (!plan->implied || plan->size_given))
		fix(warn(out, "the engine needs %s, and one %s session can address only about %s",
			 format_size(plan->need.bytes), plan->backend->title, format_size(session)),
		    "",
		    "use a smaller model, or spread it over several sessions with --env and --exec");
	J_FOREACH(model, plan->models) {
		out->file = j_str(model, "path");
		if (!j_get(model, "error"))
			judge_types(plan, out, model, limits);
	}
}

const struct rule model_rules[] = {
	{ "model.file",
	  &question_data,
	  RULE_PLAN | RULE_SIZE | RULE_INSPECTS,
	  { .plan = judge_file },
	  .obsoletes = "log.model" },
	{ "model.roles", &question_data, RULE_PLAN | RULE_SIZE, { .plan = judge_roles } },
	{ "model.settings", &question_data, RULE_PLAN | RULE_SIZE, { .plan = judge_settings } },
	{ "model.access", &question_data, RULE_SIZE, { .plan = judge_access } },
	{ "model.allocation", &question_fits, RULE_PLAN | RULE_SIZE, { .plan = judge_allocation } },
	{ "model.limits", &question_code, RULE_SIZE, { .plan = judge_limits } },
	{},
};
