/* Plain systemd services. A unit is as in rules/container/systemd/systemd.h, and may have "error".
 */
#pragma once

#include "lib/formats/unit.h"

/* A new unit, with its drop-ins. `live` lets the account of its User= be looked up. */
json_t *service_read(const char *path, bool live);

/* The same for the installed unit of a name, among a user's or else the system's; or NULL. */
json_t *service_find(const char *user, const char *name);

/* A new array of the installed units of one manager, or of those with a gate. `user` is NULL for
 * root. */
json_t *service_list(const char *user, bool gated);
