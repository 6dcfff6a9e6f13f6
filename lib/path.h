/* Paths as text. Nothing here looks at the file system. */
#pragma once

/* The absolute form of `path`, taken from the absolute `directory`, without "." and "..". */
const char *path_resolve(const char *directory, const char *path);

/* The part of the resolved `path` below `directory`: "" if they are equal, NULL if it is outside.
 */
const char *path_below(const char *directory, const char *path);
