/*
 * Finding Quadlet .container units and reading them with their drop-ins. A unit is as in
 * lib/formats/unit.h, with:
 *   dropins    the paths that were merged into it
 *   error      what could not be read
 *   search     the index that it was read with, and "installed" if it lies in that search path
 * `user` is NULL for the rootful service. Root reads another account's files as that account.
 */
#pragma once

#include "lib/formats/unit.h"

/* A new unit, by its name with or without ".container" or ".service"; NULL when there is none. */
json_t *quadlet_find(const char *user, const char *name);

/*
 * A new index of the search path, in Quadlet's order. A file that another hides is left out.
 *   roots[], units[]   the directories, and the path of each .container file
 *   files              by name, the path of every kind of Quadlet file
 *   unreadable[]       {file, error} for each directory that could not be listed
 */
json_t *quadlet_search(const char *user);

/* A new unit. One that lies outside `search`, which may be NULL, gets the drop-ins beside it. */
json_t *quadlet_read(const json_t *search, const char *path);

/* Adds those of the paths that are Quadlet's, by name, unless that name is taken. */
void quadlet_index_files(json_t *by_name, const json_t *paths);

/* Adds one file to a unit of any kind. Quadlet leaves out a `dropin` that has a fault. */
void unit_merge_file(json_t *unit, const char *path, bool dropin);
