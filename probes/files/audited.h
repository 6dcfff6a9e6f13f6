/* Finding and reading the files that an audit is of, and looking at the paths that they name. */
#pragma once

#include "probes/files/quadlet.h"

/*
 * A new object, for some files and directories. Dies on an operand that is of no use.
 *   units[]           as in probes/files/quadlet.h; "installer" if generate's install.sh lies
 * beside it containerfiles[]  {file, content, arguments}, the last from a NAME-build.env beside it
 *   rules[]           {file, content, installed, beside}; one that is beside a unit is not judged
 *   unreadable[]      {file, error}
 * Each has "named" when it was itself an operand.
 */
json_t *audited_files(const json_t *operands, const json_t *search);

/* The same for the installed units, or with a `name` for just that one. */
json_t *audited_installed(const json_t *search, const char *name);

/* The account, or "root", among whose installed units a path lies; else NULL. */
const char *audited_owner(const char *path);

/* A new {exists, real, directory, error}. It opens nothing. */
json_t *audited_path(const char *path);

int64_t audited_group(const char *name); /* its id, or UNKNOWN */
int64_t audited_user(const char *name);
