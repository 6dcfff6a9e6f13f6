/* Changes an interpolated value in a Compose file by changing the variable that supplies it. */
#pragma once

#include "rules/container/compose/sharing.h"

/*
 * Makes a scalar such as "app:${TAG:-1}" expand to `wanted`. Returns the new text of the scalar,
 * which keeps the variable if possible, or NULL if editing .env was enough. A variable that other
 * values also use is not changed, and a variable set by the shell makes the patch fail.
 */
const char *substitution_retarget(struct service_editor *editor, const struct syntax_node *scalar,
				  const char *wanted);

/* True if nothing in the project except this service uses a variable of an env file. */
bool env_file_variable_is_private(struct service_editor *editor, const char *file,
				  const char *name);
