/*
 * Kept settings are settings of a user's file that are copied into the generated file as written.
 * They are stored in the request, and in a saved deployment, as an object with these members:
 *
 *   format       the name of the format that the settings are written in
 *   private      true if other users must not read them
 *   uses[]       the names of the environment variables that they refer to
 *   settings[]   each {section, key, value, option, argument}; see setting.h
 *   unsandboxed  true if the user's systemd service file must not get the generated sandbox
 */
#pragma once

#include "rules/migration/setting.h"

/* Returns the request's object of kept settings, creating it if necessary. */
json_t *kept_begin(struct request *request, const struct format *format);

/*
 * Adds a kept setting to the request. Set `private` if other users must not read the setting even
 * though it may not look like a secret.
 */
void kept_add(struct request *request, const struct format *format,
	      const struct source_setting *setting, bool private);

/* Returns the request's command as one string. A kept command is dropped once this changes. */
const char *kept_command_argument(const struct request *request);

/* Drops the settings that the request's own options replace. */
void kept_prune(struct request *request);

/* True if a kept setting sets this environment variable, so the profile's default must not. */
bool kept_has_variable(const struct request *request, const char *name);

/* Applies the kept settings that rules need to see to a planned container. */
void kept_apply(const struct request *request, struct container *container);
