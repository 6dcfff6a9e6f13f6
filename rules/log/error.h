/*
 * Finds the error in a log that ended a run or a request, and classifies it. The categories are the
 * "shapes" in rules/data/errors.json.
 */
#pragma once

#include "lib/formats/log.h"
#include "lib/json.h"

/* An error found in a log. No member needs to be freed. */
struct log_error {
	const char *at; /* Position in the log's text, or NULL if there is no error. */
	/* The error's line. In a chain of exceptions, the one with a shape. */
	const char *statement;
	const json_t *shape; /* The matching row of "shapes", or NULL. */
	const char *subject; /* The library, module or path that the error names, or NULL. */
	json_t *frames;	     /* Paths of the files in the traceback, innermost first. */
};

/*
 * Returns the latest error that the engine did not recover from. Errors are ignored if a later line
 * shows the engine ready or serving a request. Tracebacks that were logged as warnings are ignored
 * too, unless `ended` says that the engine has exited.
 */
struct log_error log_find_error(const struct log *log, bool ended);

/*
 * If the text is only a short complaint from a tool that could not fetch the log, such as "No such
 * container", returns that line. Otherwise returns NULL.
 */
const char *log_fetch_error(const struct log *log);

/* Returns the top-level member `name` of rules/data/errors.json. */
const json_t *error_table(const char *name);
