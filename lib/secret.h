#pragma once

#include <stdbool.h>

/* Whether a variable or an option looks like a credential, by its name or as a URL with a password.
 */
bool looks_secret(const char *name, const char *value);
