/* The fixes that several rules about a container share. Each is a line in the user's own format. */
#pragma once

#include "rules/container/binding.h"
#include "rules/container/format.h"
#include "rules/finding.h"

/* The line that sets something, as the container's format spells it. */
const char *setting_line(const struct binding *binding, enum setting_kind kind, const char *value);

const char *replacing_line(const struct binding *binding, enum setting_kind kind, const char *value,
			   const struct origin *replaced);

/* "unit", "service" or "container". */
const char *noun_of(const struct binding *binding);

/* "in place of ..." for a mapping; for NULL, the place where a new line goes. */
const char *in_place_of(const struct binding *binding, const struct resolved_mapping *old);

/* Where keep-groups goes: in place of every other group, since Podman takes it only alone. */
const char *place_for_keep_groups(const struct binding *binding);

/* A link to the node that a runtime can take, the container's own before any other; or NULL. */
const char *usable_link(const struct binding *binding, const json_t *device, const json_t *node);

/* Adds the commands that give a device the container's own link, and a systemd device unit. */
void fix_link_rule(json_t *way, const struct binding *binding, const json_t *device);

/* Adds the line that passes a device by a name that holds at every boot. `old` may be NULL. */
void fix_pass_device(json_t *finding, const struct binding *binding, const json_t *device,
		     const struct resolved_mapping *old);

/* The same for the intended device, or else for each that could be it. */
void fix_pass_intended(json_t *finding, const struct binding *binding,
		       const struct resolved_mapping *old);
