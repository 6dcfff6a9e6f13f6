/* Engine profiles. Those in rules/engines and in the data directories count as built in. */
#pragma once

#include "lib/json.h"

#define DEFAULT_ENGINE "qwentts"
#define PROFILE_DIRECTORY "rules/engines/"

/* Returns a new array of the names of the built-in profiles. */
json_t *profile_names(void);

/* These look up a built-in profile. Each returns a borrowed reference, or NULL. */
json_t *profile_built_in(const char *name);
json_t *profile_of_image(const char *image);   /* The image's tag is ignored. */
json_t *profile_of_module(const char *module); /* For a command "python -m MODULE". */

/* Matches a container's name, an image's name or a command line against "recognized_by". */
json_t *profile_recognized_by(const char *description);

/* True if this engine and backend are known even without the data directories. */
bool profile_is_compiled_in(const char *name, const char *backend);

bool is_same_repository(const char *image, const char *other);

/* Returns the image's tag: "latest" if it has none, and "" if it has only a digest. */
const char *image_tag(const char *image);

/* Validates a user's profile and adds the inherited keys. Returns NULL, or an error message. */
const char *profile_complete(json_t *profile);

/* True if `image` is the engine's published image, and that image supports only the CPU. */
bool profile_image_is_cpu_only(const json_t *profile, const char *image);

/* Returns the engine's task, which is "tts" unless the profile says otherwise. */
const char *profile_task(const json_t *profile);

/* True if the engine runs on the CPU unless the user asks for an accelerator. */
bool profile_prefers_cpu(const json_t *profile);

json_t *profile_backend(const json_t *profile, const char *backend);

/* Returns the backend's value for a key, or the profile's if the backend has none. */
const char *profile_setting(const json_t *profile, const char *backend, const char *key);

/*
 * True if the group of "args" that starts with `option` belongs on the command line. An option that
 * only some builds have is looked up in `program_options`, the options found in the engine's
 * binary.
 */
bool profile_gives_option(const json_t *profile, const char *backend, const json_t *program_options,
			  const char *option);

/*
 * Returns a pooled array of the strings to search for in the engine's binary to identify its build.
 */
json_t *profile_program_words(const json_t *profile);

/* True if a known fault applies to this backend and device. `device` is NULL for the CPU. */
bool fault_concerns(const json_t *fault, const char *backend, const json_t *device);
