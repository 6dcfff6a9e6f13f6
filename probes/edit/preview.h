/* Shows other programs the files of a repair before any of them is written. */
#pragma once

/*
 * The path under which a file is seen with all edits of lib/edit/source.h made, and with every
 * other file as it is. Without edits, that is the path itself. The tree is private to this account,
 * and lasts until the exit. NULL if it cannot be made.
 */
const char *preview_path(const char *path);

/* A program's message, with the paths of that tree turned back into the real ones. */
const char *preview_unmap(const char *message);
