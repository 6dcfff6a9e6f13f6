/* Finds and reads the files to audit, and looks up the accounts that they name. */
#pragma once

#include "probes/files/quadlet.h"

/*
 * Reads the given files and directories into a new object. Exits if an operand is unusable.
 *
 *   units[]           as in probes/files/quadlet.h, with "installer" if install.sh is beside it,
 *                     and "nearby": by name, the Quadlet files in the directories that were read
 *                     A plain service and each service of a Compose project is one too.
 *   projects[]        as in probes/files/compose.h
 *   left_out[]        what was not read, in words that follow "Not checked:"
 *   containerfiles[]  {file, content, arguments, requirements}. The arguments are from a
 *                     NAME-build.env beside it. One that a service builds has "built".
 *   rules[]           {file, content, installed, beside}; one beside a unit is not judged
 *   unreadable[]      {file, error}, and the opaque_unit that hides how its container is made
 *
 * An entry has "named" when it was itself an operand.
 */
json_t *audited_files(const json_t *operands, const json_t *search);

/* The same for the installed units, or with a `name` for just that one. */
json_t *audited_installed(const json_t *search, const char *user, const char *name);

/* The same for all that has been installed for one manager, beyond what packages bring. */
json_t *audited_managed(const json_t *search, const char *user);

/* The same for the generated units of one manager. Their Compose files are not read. */
json_t *audited_generated(const json_t *search, const char *user);

/* The account, or "root", whose Quadlet directory holds a path; else NULL. */
const char *audited_owner(const char *path);
