/* Fixes that change the engine's files. `binding` is NULL when only a log is being checked. */
#pragma once

#include "rules/container/binding.h"
#include "rules/finding.h"

/*
 * Adds a fix whose command must run in the engine's environment: as a RUN line in the image's
 * Dockerfile, or on the host if there is no container.
 */
void fix_in_engine(json_t *finding, const struct binding *binding, const char *summary,
		   const char *command);

/*
 * Adds a fix that runs `command` with a file or directory as its last operand. `entry` is one
 * component of a resolved path, as in probes/files/container-view.h.
 */
void fix_on_entry(json_t *finding, const struct binding *binding, const json_t *entry,
		  const char *summary, const char *command);

/*
 * Adds fixes that give the engine's user access to a file or directory. `wanted` is a subset of
 * "rwx".
 */
void fix_file_access(json_t *finding, const struct binding *binding, const json_t *entry,
		     const char *wanted);

/* Adds a fix for a path that must be writable, but is on a read-only mount or root file system. */
void fix_read_only(json_t *finding, const struct binding *binding, const char *path);

/* Returns a phrase such as "belongs to uid 0, with mode 0700". */
const char *describe_ownership(const json_t *entry);
