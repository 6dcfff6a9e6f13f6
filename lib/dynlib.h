/* Loads shared libraries on first use, so that the program also runs without them. */
#pragma once

#include <stddef.h>

struct symbol {
	const char *name;
	void *address; /* address of the function pointer to set */
};

/* Loads a library and resolves its symbols. Returns NULL, or the message from dlerror(). */
const char *dynlib_load(const char *library, const struct symbol *symbols, size_t n);

/* Returns the real path of an already loaded library, or NULL if it is not loaded. */
const char *dynlib_path(const char *library);
