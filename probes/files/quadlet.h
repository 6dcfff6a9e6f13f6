/*
 * Finds Quadlet .container units and reads them with their drop-ins. A unit is as in
 * lib/formats/unit.h, with these extra members:
 *   dropins    paths of the drop-ins that were merged into the unit
 *   error      the file that could not be read, and why
 *   search     the index from quadlet_search() that the unit was read with
 *   installed  true if the unit is in that search path
 * `user` is NULL for the rootful service. Root reads another account's files as that account.
 */
#pragma once

#include "lib/formats/unit.h"

/* Returns a new unit by name, with or without ".container" or ".service", or NULL if not found. */
json_t *quadlet_find(const char *user, const char *name);

/*
 * Returns a new index of Quadlet's search path, in Quadlet's order. A file that is overridden by
 * another of the same name is left out.
 *   roots[], units[]   the directories, and the path of each .container file
 *   files              by name, the path of every kind of Quadlet file
 *   unreadable[]       {file, error} for each directory that could not be listed
 */
json_t *quadlet_search(const char *user);

/*
 * Reads the unit at `path` into a new object. A unit outside `search` (which may be NULL) gets the
 * drop-ins in its own directory.
 */
json_t *quadlet_read(const json_t *search, const char *path);

/* Adds the Quadlet files among `paths` to `by_name`. The first file of each name wins. */
void quadlet_index_files(json_t *by_name, const json_t *paths);

/*
 * Parses a file and merges it into a unit of any type. If `dropin` is set, a file with a syntax
 * error contributes no settings, as in Quadlet.
 */
void unit_merge_file(json_t *unit, const char *path, bool dropin);
