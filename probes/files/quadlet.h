/*
 * Finding Quadlet .container units and reading them with their drop-ins. A unit is as in
 * lib/formats/unit.h, with "dropins", the paths that were merged into it, and "error", which says
 * what could not be read. `user` is NULL for the rootful service.
 */
#pragma once

#include "lib/formats/unit.h"

/* A new array of the installed units, in Quadlet's order; one that another hides is left out. */
json_t *quadlet_list(const char *user);

/* A new unit, by its name with or without ".container" or ".service"; NULL when there is none. */
json_t *quadlet_find(const char *user, const char *name);

/*
 * For a caller that reads one unit at a time, a new index of the search path: "roots", "units"
 * (paths by file name), and "unreadable", which is {file, error} for each unreadable directory.
 */
json_t *quadlet_search(const char *user);

/* A new unit. One that lies outside `search`, which may be NULL, gets the drop-ins beside it. */
json_t *quadlet_read(const json_t *search, const char *path);
