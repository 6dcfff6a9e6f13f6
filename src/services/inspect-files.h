/* Looks at the files that a container's definition names, as the container will see them. */
#pragma once

#include "probes/files/container-view.h"
#include "rules/container/binding.h"

/*
 * Returns the file system as the container will see it. `seen` is the member of struct
 * surroundings, and supplies the image's layers and the directories of volumes.
 */
struct view inspect_view(const json_t *seen, const struct container *container,
			 const struct host *host);

/*
 * Resolves a path against the container's working directory. Returns NULL for a relative path if
 * that directory is unknown.
 */
const char *inspect_absolute(const json_t *seen, const struct container *container,
			     const char *path);

/*
 * Adds these members to `seen`. Files are described as in probes/files/container-view.h.
 *   inside    by path, the file at each mount target and at each path in an environment variable
 *   command[] the files that the container's command runs, in order. Each has "name" (as called),
 *             "file", and "how": "exec" if the kernel starts it, "shell" if a shell does, or
 *             "read" if it is passed to an interpreter. A #! line adds "interpreter_name",
 *             "interpreter", and "interpreter_in_path" for a program of that name in PATH.
 */
void inspect_files(json_t *seen, const struct container *container, const struct host *host);
