/* Assigns an engine's model files to their roles, and computes its memory requirement from them. */
#pragma once

#include "rules/plan/request.h"

struct need {
	int64_t bytes;
	/* "given" by --need, computed from the "models", or the profile's "typical" figure. */
	const char *source;
	/* The parts of `bytes`. They are known only if the source is "models". */
	int64_t weight_bytes, kv_cache_bytes, compute_bytes, runtime_bytes;
	int64_t avoidable_bytes; /* The part of `bytes` that the profile's "peak_option" would save.
				  */
};

/* Sets "role" in each of the models that the profile has a role for, such as "voice". */
void models_cast(json_t *models, const json_t *profile);

bool model_suits_role(const json_t *model, const json_t *role);

const char *model_architecture(const json_t *model);

/* Returns the first role that the profile requires and that no model fills, or NULL. */
const json_t *models_missing_role(const json_t *models, const json_t *profile, const char *backend);
bool role_required(const json_t *role, const json_t *profile, const char *backend);

/* Returns the peak memory for the longest request that the engine accepts, or else --need. */
struct need need_of(const json_t *profile, const char *backend, const json_t *models,
		    const struct request *request);
