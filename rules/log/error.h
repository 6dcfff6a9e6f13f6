/* Finds the error that ended a run or a request in a log, and its shape in rules/data/errors.json.
 */
#pragma once

#include "lib/formats/log.h"
#include "lib/json.h"

/* All of it is pooled. */
struct log_error {
	const char *at;	       /* Where the log states it. NULL if there is no error. */
	const char *statement; /* That line. Of a chain of exceptions, the one that has a shape. */
	const json_t *shape;   /* NULL when it has none. */
	const char *subject;   /* The library, module or path that it names, or NULL. */
	json_t *frames;	       /* The files of its traceback, the innermost first. */
};

/*
 * Errors before a line that shows the engine ready, or serving a request, were recovered from. So
 * were tracebacks that are logged as warnings, unless the engine has `ended` since.
 */
struct log_error log_find_error(const struct log *log, bool ended);

/* The line in which a tool says that it could not fetch a log, if that is all there is; or NULL. */
const char *log_unread_reason(const struct log *log);

/* One member of rules/data/errors.json. */
const json_t *error_table(const char *name);
