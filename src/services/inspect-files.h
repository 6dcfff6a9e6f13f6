/* Looks at the files that a container's definition names, as the container will see them. */
#pragma once

#include "probes/files/container-view.h"
#include "rules/container/binding.h"

/* `seen` is that of struct surroundings. It gives the image, and the directories of volumes. */
struct view inspect_view(const json_t *seen, const struct container *container,
			 const struct host *host);

/* Makes a path absolute, from the container's working directory. NULL if that is unknown. */
const char *inspect_absolute(const json_t *seen, const struct container *container,
			     const char *path);

/*
 * Adds to `seen`, with results as in probes/files/container-view.h:
 *   inside    by path, what is at each mount and at each variable that names a path
 *   command[] the files that its command runs, in order. Each has the "name" that it is called by,
 *             "file", and "how": "exec" when the kernel starts it, "shell" when a shell does, and
 *             "read" when an interpreter is given it. A #! line adds "interpreter_name",
 *             "interpreter", and "interpreter_in_path" for a program of the same name.
 */
void inspect_files(json_t *seen, const struct container *container, const struct host *host);
