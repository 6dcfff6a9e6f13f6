/*
 * Finds an engine's installed Python distributions from their dist-info directories. A distribution
 * is a pooled object with:
 *   name, version   the name is in lower case, with "_" and "." replaced by "-"
 *   site            the directory that it is installed in
 *   requires[]      its Requires-Dist lines
 *   has_pip         whether pip is installed in the same directory
 */
#pragma once

#include "probes/files/container-view.h"

/* Returns the nearest parent directory of `file` that contains distributions, or NULL. */
const char *distribution_site(const struct view *view, const char *file);

/* Returns the distribution that installed `path`, which need not exist any more, or NULL. */
json_t *distribution_owning(const struct view *view, const char *path);

/*
 * Returns the distribution in `site` that installed a file called `name` in any directory, or NULL.
 */
json_t *distribution_with_file(const struct view *view, const char *site, const char *name);
