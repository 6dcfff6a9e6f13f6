/* Which model file has which role for an engine, and how much memory they take together. */
#pragma once

#include "rules/plan/request.h"

struct need {
	int64_t bytes;
	const char *source; /* "given", "models" or "typical" */
	int64_t weight_bytes, kv_cache_bytes, compute_bytes,
		runtime_bytes;	 /* known for "models" only */
	int64_t avoidable_bytes; /* The part that the profile's "peak_option" would save. */
};

/* Sets "role" in each of the observed models that the profile has a role for. */
void models_cast(json_t *models, const json_t *profile);

bool model_suits_role(const json_t *model, const json_t *role);

const char *model_architecture(const json_t *model);

/* The first of the profile's roles that must be filled and is not, or NULL. */
const json_t *models_missing_role(const json_t *models, const json_t *profile, const char *backend);
bool role_required(const json_t *role, const json_t *profile, const char *backend);

/* The peak, for the longest request that the engine accepts. The request's --need outranks it. */
struct need need_of(const json_t *profile, const char *backend, const json_t *models,
		    const struct request *request);
