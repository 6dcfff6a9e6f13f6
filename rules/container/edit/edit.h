/* Applies changes to units, "run" command lines and env files. Compose has a separate editor. */
#pragma once

#include "lib/edit/words.h"
#include "rules/container/edit/change.h"
#include "rules/host.h"

/* Returns the edits that apply changes to a Quadlet or a systemd service file. */
struct file_edits edit_unit(const struct changes *changes, const struct container *container,
			    const struct host *host);

/* Returns the edits for a "run" command line, whether pasted or in a unit's ExecStart=. */
struct file_edits edit_run_line(const struct changes *changes, const struct container *container,
				const struct host *host);

/*
 * Given the word that holds an option's value, returns the word that holds the option's name. For
 * "--name=value", that is `word` itself.
 */
const struct located_word *option_word(const struct located_word *word, const char *value);

/* Sets the value on one line of an env file, keeping the line's quotes and comment. */
void edit_env_line(struct patch *patch, const char *file, int64_t line, const char *value);

/*
 * Handles a change to an environment variable that comes from an env file. A file that is named
 * after the container is edited. Any other file may serve other containers too, so the variable is
 * overridden instead. Returns the change still to be made in the container's own file, or NULL.
 */
const struct change *edit_env_file(struct patch *patch, const struct change *change,
				   const struct container *container);
