/* String operations on paths. These functions do not access the file system. */
#pragma once

/* Resolves `path` against the absolute `directory`, and removes "." and ".." components. */
const char *path_resolve(const char *directory, const char *path);

/*
 * Returns the resolved `path` relative to `directory`: "" if they are equal, or NULL if `path` is
 * outside `directory`.
 */
const char *path_below(const char *directory, const char *path);
