/* The editors of the formats that are made of lines and words. Compose has one of its own. */
#pragma once

#include "lib/edit/words.h"
#include "rules/container/edit/change.h"
#include "rules/host.h"

/* For a Quadlet or a plain service. */
struct file_edits edit_unit(const struct changes *changes, const struct container *container,
			    const struct host *host);

/* For a "run" line, which is pasted or is the ExecStart= of a service. */
struct file_edits edit_run_line(const struct changes *changes, const struct container *container,
				const struct host *host);

/* The word that names the option whose value is in `word`. That is `word` itself if they are one.
 */
const struct located_word *option_word(const struct located_word *word, const char *value);

/* Sets the value that a line of an env file assigns, and keeps its quotes and its comment. */
void edit_env_line(struct patch *patch, const char *file, int64_t line, const char *value);

/*
 * Handles a change to a variable that comes from an env file. A file that is named after the
 * container is edited. Any other may serve other containers too, so the variable is overridden
 * instead. Returns the change that is left to make in the container's own file, or NULL.
 */
const struct change *edit_env_file(struct patch *patch, const struct change *change,
				   const struct container *container);
