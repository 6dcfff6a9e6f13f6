/*
 * Reads systemd service files. A unit is as in rules/container/systemd/systemd.h, and may also have
 * "error".
 */
#pragma once

#include "lib/formats/unit.h"

/*
 * Reads a service file and its drop-ins into a new unit. If `live` is set, also looks up the User=
 * account and the drop-ins in /etc on this host.
 */
json_t *service_read(const char *path, bool live);

/*
 * Reads the installed unit called `name`, from the user's directories or else from the system's.
 * Returns NULL if there is none.
 */
json_t *service_find(const char *user, const char *name);

/*
 * Returns a new array of the units installed for `user`, or for the system if NULL. With `gated`,
 * returns only those that have a gate (the generated ExecStartPre= check).
 */
json_t *service_list(const char *user, bool gated);
