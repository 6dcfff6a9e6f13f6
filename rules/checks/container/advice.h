/* The fixes that several rules about a container share. Each is a line in the user's own format. */
#pragma once

#include "rules/fixes/changes.h"

/* Whether a variable hides every GPU in a way that people use on purpose. */
bool gpu_is_turned_off(const struct container *container);

/* "unit", "service" or "container". */
const char *noun_of(const struct binding *binding);

/* Adds the change that puts one more of NVIDIA's driver capabilities among the container's. */
void changes_add_capability(struct changes *changes, const struct binding *binding,
			    const char *capability);

/* A link to the node that a runtime can take, the container's own before any other; or NULL. */
const char *usable_link(const struct binding *binding, const json_t *device, const json_t *node);

/* Adds the commands that give a device the container's own link, and a systemd device unit. */
void fix_link_rule(json_t *way, const struct binding *binding, const json_t *device);

/*
 * Adds the fix that passes a device, with every node and group that it needs, by a name that holds
 * at every boot. It takes the place of `old`, which may be NULL.
 */
void fix_pass_device(json_t *finding, const struct binding *binding, const json_t *device,
		     const struct resolved_mapping *old);

/* The same for the intended device, or else for each that could be it. */
void fix_pass_intended(json_t *finding, const struct binding *binding,
		       const struct resolved_mapping *old);
