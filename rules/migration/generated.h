/* Recognizes the settings that "generate" writes itself, which a migration need not carry over. */
#pragma once

#include "rules/container/binding.h"
#include "rules/migration/setting.h"

/* True if an environment variable selects among devices. The new container gets only one device. */
bool variable_selects_device(const char *name);

/* True if a setting passes a GPU or NPU. `makes` is the container of the new plan. */
bool setting_passes_device(const struct source_setting *setting, const struct binding *source,
			   const struct container *makes);

/* For a generated source file: true if "generate" wrote the setting, false if the user added it. */
bool setting_is_generated(const struct source_setting *setting, const struct binding *source,
			  const struct container *makes);

/* True if the source's command line is what the profile produces for some build of the engine. */
bool command_is_generated(const struct binding *source, const struct container *makes);
