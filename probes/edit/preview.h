/* Lets other programs read the files of a repair before the originals are changed. */
#pragma once

/*
 * Returns a path in a temporary tree where the file has all pending edits of lib/edit/source.h
 * applied, and every other file is unchanged. Returns `path` itself if there are no edits, and NULL
 * if the tree cannot be created. The tree is private to this account and is removed at exit.
 */
const char *preview_path(const char *path);

/* Returns another program's message with paths in the temporary tree replaced by the real ones. */
const char *preview_unmap(const char *message);
