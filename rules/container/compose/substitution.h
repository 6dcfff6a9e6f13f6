/* Changes a value that a variable goes into, by changing that variable. */
#pragma once

#include "rules/container/compose/sharing.h"

/*
 * Makes a scalar such as "app:${TAG:-1}" come to `wanted`. It returns the text to write in the
 * scalar, or NULL if an edit of .env has done it. The text keeps the variable if it can. A variable
 * that other values use too is not changed, and one from the shell makes the patch fail.
 */
const char *substitution_retarget(struct service_editor *editor, const struct syntax_node *scalar,
				  const char *wanted);

/* Whether a variable of an env file reaches this service, and nothing else in the project. */
bool env_file_variable_is_private(struct service_editor *editor, const char *file,
				  const char *name);
