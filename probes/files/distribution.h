/*
 * The Python distributions that an engine has installed, from their dist-info directories. Each is
 * a pooled object with:
 *   name, version   the name is in lower case, with - for _ and .
 *   site            the directory that it is installed in
 *   requires[]      its Requires-Dist lines
 *   has_pip         whether pip is installed beside it
 */
#pragma once

#include "probes/files/container-view.h"

/* The nearest directory above a file that has distributions in it, or NULL. */
const char *distribution_site(const struct view *view, const char *file);

/* The one that has installed a file or a directory, which need not be there now; or NULL. */
json_t *distribution_owning(const struct view *view, const char *path);

/* The one in `site` that has installed a file of this name in any directory, or NULL. */
json_t *distribution_with_file(const struct view *view, const char *site, const char *name);
