/*
 * Lists the settings of a service in a user's file, one at a time. A migration must account for
 * each setting: it becomes an option of the request, is kept as written, is translated to the new
 * format, or is reported as not carried over.
 */
#pragma once

#include "rules/container/format.h"

/* Section names for settings that are not in a unit's section or a top-level Compose definition. */
#define SECTION_SERVICE "service" /* A Compose service. */
#define SECTION_PROJECT "project"
#define SECTION_RUN "run"

struct source_setting {
	struct origin origin; /* `origin.key` is the key that the setting is written under. */
	const char *section;
	/* For a unit, a string. For Compose, the value to merge in under the key. */
	json_t *written;
	const json_t *uses; /* The environment variables that Compose interpolates, by name. */

	/*
	 * The equivalent "docker run" option, or NULL; and its value with variables expanded.
	 * `option` can also be "image", "command", "gpus", "account", "after", "implied" (the
	 * setting adds nothing to the others) or "empty" (it has no effect).
	 */
	const char *option, *argument;
	bool approximate; /* True if `option` expresses only part of the setting. */
	/* True if the request's options could not reproduce the setting as written. */
	bool verbatim;
	const char *obstacle; /* Why a generated file cannot have the setting, or NULL. */
};

struct source_settings {
	LIST(struct source_setting) list;
};

struct source_setting *source_setting_add(struct source_settings *settings, const char *section,
					  struct origin origin, json_t *written);

/* These append every setting of a Compose service, or of a systemd unit, to `settings`. */
void compose_list_settings(struct source_settings *settings, const struct container *container,
			   const struct host *host);
void unit_list_settings(struct source_settings *settings, const json_t *unit,
			const struct container *container, const struct host *host,
			const char *directory);

/* These return the "docker run" option equivalent to a Quadlet or Compose key, or NULL. */
const char *option_of_quadlet_key(const char *key);
const char *option_of_compose_key(const char *key);

/* Returns the equivalent setting in another format, or NULL. */
struct source_setting *setting_translate(const struct source_setting *setting,
					 const struct format *format);

/* True if dropping the setting would leave a service less confined or unreachable. */
bool setting_is_essential(const struct source_setting *setting);
