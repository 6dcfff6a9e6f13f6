/* Fixes that change the engine's files. The binding is NULL for a pasted log. */
#pragma once

#include "rules/container/binding.h"
#include "rules/finding.h"

/* Adds a command that has to run where the engine does: in its image's build, or on the host. */
void fix_in_engine(json_t *finding, const struct binding *binding, const char *summary,
		   const char *command);

/* Adds a command whose last operand is one entry of a way, as in probes/files/container-view.h. */
void fix_on_entry(json_t *finding, const struct binding *binding, const json_t *entry,
		  const char *summary, const char *command);

/* Adds the ways to let the engine's user past an entry. `wanted` is letters out of "rwx". */
void fix_file_access(json_t *finding, const struct binding *binding, const json_t *entry,
		     const char *wanted);

/* Adds the way to make a path writable that is on a read-only mount or root. */
void fix_read_only(json_t *finding, const struct binding *binding, const char *path);

/* Such as "belongs to uid 0, with mode 0700". */
const char *describe_ownership(const json_t *entry);
