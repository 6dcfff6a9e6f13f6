/* Fixes shared by several container rules. Each is written in the format of the user's file. */
#pragma once

#include "rules/fixes/changes.h"

/*
 * True if an environment variable such as CUDA_VISIBLE_DEVICES is empty or negative, which is how
 * people hide all GPUs on purpose.
 */
bool gpu_is_turned_off(const struct container *container);

/* Returns the word that messages use for this definition: "unit", "service" or "container". */
const char *definition_noun(const struct binding *binding);

/*
 * Adds a change that appends a capability to NVIDIA_DRIVER_CAPABILITIES, unless it is already set.
 */
void changes_add_capability(struct changes *changes, const struct binding *binding,
			    const char *capability);

/*
 * Returns a symlink to the device node that the runtime accepts, or NULL. The link named after the
 * container is preferred.
 */
const char *usable_link(const struct binding *binding, const json_t *device, const json_t *node);

/*
 * Adds the commands that install a udev rule, which gives the device a symlink named after the
 * container and a systemd device unit.
 */
void fix_link_rule(json_t *way, const struct binding *binding, const json_t *device);

/*
 * Adds a fix that passes a device, with all device nodes and groups that it needs, by a name that
 * is stable across reboots. The fix replaces the mapping `old`, which may be NULL.
 */
void fix_pass_device(json_t *finding, const struct binding *binding, const json_t *device,
		     const struct resolved_mapping *old);

/* Like fix_pass_device(), for the intended device, or for each candidate if none is intended. */
void fix_pass_intended(json_t *finding, const struct binding *binding,
		       const struct resolved_mapping *old);
