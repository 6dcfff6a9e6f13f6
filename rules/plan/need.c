#include "rules/plan/need.h"

#include "lib/formats/command-line.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/plan/backend.h"
#include "rules/plan/profile.h"

#define DEFAULT_COMPUTE "1GiB"

static const json_t *metadata(const json_t *model, const char *key)
{
	return json_object_get(j_get(model, "metadata"), key);
}

const char *model_architecture(const json_t *model)
{
	return json_string_value(metadata(model, "general.architecture"));
}

static bool named_for(const json_t *model, const json_t *role)
{
	return in_globs(j_str(role, "file_names"), j_str(model, "name"));
}

bool model_suits_role(const json_t *model, const json_t *role)
{
	if (j_get(model, "error") ||
	    (j_get(role, "format") && !j_is(model, "format", j_str(role, "format"))))
		return false;
	if (j_get(role, "architectures"))
		return j_has(j_get(role, "architectures"), model_architecture(model));
	return !j_get(role, "file_names") || named_for(model, role);
}

static bool unreadable_but_named(const json_t *model, const json_t *role)
{
	return j_get(model, "error") && named_for(model, role);
}

static bool unreadable(const json_t *model, const json_t *role)
{
	return j_get(model, "error");
}

void models_cast(json_t *models, const json_t *profile)
{
	/* An unreadable file, such as one on another host, is matched by name and then by order. */
	static bool (*const passes[])(const json_t *, const json_t *) = { model_suits_role,
									  unreadable_but_named,
									  unreadable };

	FOREACH_ROW(qualifies, passes)
		J_FOREACH(model, models)
			J_FOREACH(role, j_get(profile, "models")) {
				bool taken = !j_true(role, "repeats") &&
					     j_find(models, "role", j_str(role, "role"));

				if (!taken && !j_get(model, "role") && (*qualifies)(model, role))
					j_set(model, "role", j_get(role, "role"));
			}
}

bool role_required(const json_t *role, const json_t *profile, const char *backend)
{
	return !j_true(role, "optional") ||
	       j_has(j_get(profile_backend(profile, backend), "roles"), j_str(role, "role"));
}

const json_t *models_missing_role(const json_t *models, const json_t *profile, const char *backend)
{
	J_FOREACH(role, j_get(profile, "models"))
		if (role_required(role, profile, backend) &&
		    !j_find(models, "role", j_str(role, "role")))
			return role;
	return NULL;
}

static double dimension(const json_t *model, const char *prefix, const char *key, double fallback)
{
	int64_t n = j_int(metadata(model, text("%s%s", prefix, key)), "");

	return n < 0 ? fallback : (double)n;
}

/* Computes the KV cache's size from the GGUF header, or else takes it from the profile. */
static int64_t kv_cache_bytes(const json_t *model, const json_t *cache)
{
	const char *prefix = either(j_str(cache, "key_prefix"),
				    text("%s.", either(model_architecture(model), "")));
	double heads = dimension(model, prefix, "attention.head_count", 0);
	double width = heads > 0 ? dimension(model, prefix, "embedding_length", 0) / heads : 0;
	double key = dimension(model, prefix, "attention.key_length", width);
	double bytes = dimension(model, prefix, "block_count", 0) *
		       dimension(model, prefix, "attention.head_count_kv", heads) *
		       (key + dimension(model, prefix, "attention.value_length", key)) *
		       (double)max64(j_int(cache, "positions"), 0) *
		       (double)max64(j_int(cache, "element_bytes"), 0);

	if (bytes <= 0)
		return parse_size(j_str(cache, "size"));
	return bytes < (double)NUMBER_MAX ? (int64_t)bytes : NUMBER_MAX;
}

/* Returns a pooled array of the engine's arguments, with the profile's placeholders unexpanded. */
static const json_t *engine_words(const json_t *profile, const char *backend,
				  const struct request *request)
{
	if (request->engine_words)
		return request->engine_words;

	json_t *words = pool_json(shell_split(either(request->exec, "")) ?: json_array());

	J_FOREACH(group, request->exec ? NULL : j_get(profile, "args"))
		if (profile_gives_option(profile, backend, request->program_options,
					 j_at(group, 0)))
			json_array_extend(words, group);
	json_array_extend(words, request->arg);
	return words;
}

/*
 * Returns the extra memory that the engine takes if it is started without the profile's
 * "peak_option", or with a larger value for it than the profile assumes.
 */
static int64_t avoidable_bytes(const json_t *profile, const char *backend,
			       const struct request *request)
{
	const json_t *option = j_get(profile, "peak_option");

	if (!option)
		return 0;

	const struct argument *given = command_line_last(
		command_line_guess(engine_words(profile, backend, request)), j_str(option, "name"));
	double value = given ? strtod(given->value, NULL) : 0;

	return value > 0 && value <= strtod(j_str(option, "value"), NULL) ?
		       0 :
		       parse_size(j_str(option, "without"));
}

struct need need_of(const json_t *profile, const char *backend, const json_t *models,
		    const struct request *request)
{
	struct need unsized = { request->need, "given", UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
	struct need need = { .source = "models" };

	if (request->need >= 0)
		return unsized;
	need.avoidable_bytes = unsized.avoidable_bytes = avoidable_bytes(profile, backend, request);
	unsized.bytes = add_known(parse_size(j_str(profile, "need")), unsized.avoidable_bytes);
	unsized.source = "typical";
	if (json_array_size(models) == 0 || models_missing_role(models, profile, backend))
		return unsized;
	J_FOREACH(model, models) {
		const json_t *role = j_find(j_get(profile, "models"), "role", j_str(model, "role"));

		if (!role || j_get(model, "error"))
			return unsized;
		need.weight_bytes =
			add_known(need.weight_bytes,
				  j_int(model, "weight_bytes") * max64(j_int(role, "copies"), 1));
		need.kv_cache_bytes = add_known(need.kv_cache_bytes,
						kv_cache_bytes(model, j_get(role, "kv_cache")));
	}
	need.compute_bytes = add_known(
		parse_size(either(profile_setting(profile, backend, "compute"), DEFAULT_COMPUTE)),
		need.avoidable_bytes);
	need.runtime_bytes = backend_by_name(backend) ? backend_by_name(backend)->runtime_bytes : 0;
	need.bytes = add_known(add_known(need.weight_bytes, need.kv_cache_bytes),
			       add_known(need.compute_bytes, need.runtime_bytes));
	return need;
}
