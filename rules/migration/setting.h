/*
 * Everything that a user's file says about a service, one setting at a time. A migration has to
 * account for each: it becomes an option of the request, is kept, is translated, or is listed.
 */
#pragma once

#include "rules/container/format.h"

/* The sections of settings that are in no unit's section and under no top-level key of Compose. */
#define SECTION_SERVICE "service" /* of Compose */
#define SECTION_PROJECT "project"
#define SECTION_RUN "run"

struct source_setting {
	struct origin origin; /* `origin.key` is the key that the setting is written under. */
	const char *section;
	json_t *written;    /* A string in a unit. For Compose, what is merged in under the key. */
	const json_t *uses; /* By name, the variables that Compose fills into it. */

	/*
	 * The option of "docker run" that says the same, or NULL; and its value with variables
	 * filled in. There are also "image", "command", "gpus", "account", "after", and "implied"
	 * for a setting that says nothing beyond the others, or "empty" for one that says nothing
	 * at all.
	 */
	const char *option, *argument;
	bool approximate;     /* The option leaves a part of it out. */
	bool verbatim;	      /* The request's options could not write it back as it is. */
	const char *obstacle; /* Why no generated file can have it, or NULL. */
};

struct source_settings {
	LIST(struct source_setting) list;
};

struct source_setting *source_setting_add(struct source_settings *settings, const char *section,
					  struct origin origin, json_t *written);

/* These append the pooled settings of a Compose service, and of a unit. */
void compose_list_settings(struct source_settings *settings, const struct container *container,
			   const struct host *host);
void unit_list_settings(struct source_settings *settings, const json_t *unit,
			const struct container *container, const struct host *host,
			const char *directory);

/* The option of "docker run" that a key of a Quadlet or a Compose service stands for, or NULL. */
const char *option_of_quadlet_key(const char *key);
const char *option_of_compose_key(const char *key);

/* The setting that says the same in another format, or NULL. */
struct source_setting *setting_translate(const struct source_setting *setting,
					 const struct format *format);

/* Whether a service would be less confined without the setting, or could not be reached. */
bool setting_is_essential(const struct source_setting *setting);
