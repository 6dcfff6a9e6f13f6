/* The settings that generate writes itself, so that a migration need not carry them over. */
#pragma once

#include "rules/container/binding.h"
#include "rules/migration/setting.h"

/* Whether a variable chooses among devices, of which the new container gets just one. */
bool variable_selects_device(const char *name);

/* Whether a setting passes an accelerator. `makes` is the container of the new plan. */
bool setting_passes_device(const struct source_setting *setting, const struct binding *source,
			   const struct container *makes);

/* For a source that was generated: whether generate wrote the setting, as against the user. */
bool setting_is_generated(const struct source_setting *setting, const struct binding *source,
			  const struct container *makes);

/* Whether the source's command line is the profile's own, for some build of the engine. */
bool command_is_generated(const struct binding *source, const struct container *makes);
