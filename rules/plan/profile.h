/* Engine profiles. The built-in ones are those of rules/engines and of the data directories. */
#pragma once

#include "lib/json.h"

#define DEFAULT_ENGINE "qwentts"
#define PROFILE_DIRECTORY "rules/engines/"

json_t *profile_names(void); /* a new array */

/* Each returns a borrowed profile, or NULL. An image is matched whatever its tag. */
json_t *profile_built_in(const char *name);
json_t *profile_of_image(const char *image);
json_t *profile_of_module(const char *module); /* The one that is started by "python -m MODULE". */

/* Whether the program knows this engine with this backend even without its data directories. */
bool profile_is_compiled_in(const char *name, const char *backend);

bool is_same_repository(const char *image, const char *other);

/* "latest" where none is written, and "" where there is only a digest. */
const char *image_tag(const char *image);

/* Checks a user's profile, and adds what it inherits. Returns NULL, or what is wrong with it. */
const char *profile_complete(json_t *profile);

/* Whether this is the engine's published image, and that has no code for an accelerator. */
bool profile_image_is_cpu_only(const json_t *profile, const char *image);

/* What the engine does: "tts" unless its profile says otherwise. */
const char *profile_task(const json_t *profile);

/* Whether the engine gets an accelerator only when one is asked for. */
bool profile_prefers_cpu(const json_t *profile);

json_t *profile_backend(const json_t *profile, const char *backend);

/* A backend's own value for a key, or else the profile's. */
const char *profile_setting(const json_t *profile, const char *backend, const char *key);

/*
 * Whether a group of "args" that starts with this option goes on the command line. That depends on
 * `program_options` only for an option that some builds lack.
 */
bool profile_gives_option(const json_t *profile, const char *backend, const json_t *program_options,
			  const char *option);

/* A pooled array of the words whose presence in the engine's program tells its builds apart. */
json_t *profile_program_words(const json_t *profile);

/* Whether a known fault concerns this backend on this device, which is NULL for the CPU. */
bool fault_concerns(const json_t *fault, const char *backend, const json_t *device);
