/*
 * The settings of a user's file that go into the generated one as they were written. They are part
 * of a request, and of a saved deployment:
 *
 *   kept     {format, private, uses[], settings[]}    uses[] names the variables that they refer to
 *            unsandboxed                              for a plain service of the user's
 *   setting  {section, key, value, option, argument}  as in setting.h
 */
#pragma once

#include "rules/migration/setting.h"

/* Returns the request's kept settings, which it is given if it has none. */
json_t *kept_begin(struct request *request, const struct format *format);

/* `private` says that others must not read it, although it may not look like a secret. */
void kept_add(struct request *request, const struct format *format,
	      const struct source_setting *setting, bool private);

/* The request's command as one string. A kept command is dropped once this changes. */
const char *kept_command_argument(const struct request *request);

/* Drops the settings that the request's own options replace. */
void kept_prune(struct request *request);

/* Whether one sets a variable, so that the profile's default must not. */
bool kept_has_variable(const struct request *request, const char *name);

/* Gives a planned container what the rules need to know of them. */
void kept_apply(const struct request *request, struct container *container);
