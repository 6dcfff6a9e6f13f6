/* Libraries that are loaded on first use, so that their absence costs nothing. */
#pragma once

#include <stddef.h>

struct symbol {
	const char *name;
	void *address; /* of the function pointer to fill */
};

/* Returns NULL once every symbol is bound, or else the message of dlerror(). */
const char *dynlib_load(const char *library, const struct symbol *symbols, size_t n);

/* The file, with links resolved, of a library that has been loaded; else NULL. */
const char *dynlib_path(const char *library);
