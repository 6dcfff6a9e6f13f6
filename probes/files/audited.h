/* Finds and reads the files to audit, and looks up the accounts that they name. */
#pragma once

#include "probes/files/quadlet.h"

/*
 * Reads the given files and directories, and returns a new object with the members below. Exits if
 * an operand is unusable.
 *
 *   units[]           as in probes/files/quadlet.h, with "installer" if install.sh is next to it,
 *                     and "nearby": the Quadlet files in the visited directories, by name.
 *                     Systemd service files and Compose services are listed here too.
 *   projects[]        as in probes/files/compose.h
 *   left_out[]        descriptions of the skipped files, printed after "Not checked:"
 *   containerfiles[]  {file, content, arguments, requirements}. The arguments are from a
 *                     NAME-build.env next to the file. "built" is set if a service builds it.
 *   rules[]           udev rules files: {file, content, installed, beside}. A file that was only
 *                     found next to a unit has "beside", and is not audited itself.
 *   unreadable[]      {file, error}, and "opaque_unit" for a unit whose ExecStart= does not show
 *                     how its container is created
 *
 * An entry has "named" if it was given as an operand.
 */
json_t *audited_files(const json_t *operands, const json_t *search);

/* Like audited_files(), for the installed units, or only for the unit called `name`. */
json_t *audited_installed(const json_t *search, const char *user, const char *name);

/*
 * Like audited_files(), for all units installed for one systemd manager, except those that packages
 * ship.
 */
json_t *audited_managed(const json_t *search, const char *user);

/*
 * Like audited_files(), for the generated units of one systemd manager. Their Compose files are not
 * read.
 */
json_t *audited_generated(const json_t *search, const char *user);

/*
 * Returns the account (possibly "root") whose Quadlet or systemd user directory contains a path, or
 * NULL.
 */
const char *audited_owner(const char *path);
