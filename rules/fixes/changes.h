/*
 * Fixes that change a container's definition. A fix's summary and its file edits are both derived
 * from one list of changes.
 */
#pragma once

#include "rules/container/binding.h"
#include "rules/container/format.h"
#include "rules/user-files.h"

/* Adds and returns a fix that makes these changes. `remark` is appended to its summary. */
json_t *fix_changes(json_t *finding, const struct binding *binding, struct changes changes,
		    const char *remark);

/* Like fix_changes(), for a single change and without a remark. */
json_t *fix_change(json_t *finding, const struct binding *binding, enum setting_kind kind,
		   const char *value, const struct origin *replaced);

/*
 * Adds a change that sets an environment variable, replacing its current setting if there is one.
 */
void changes_set_variable(struct changes *changes, const struct binding *binding, const char *name,
			  const char *value);
json_t *fix_variable(json_t *finding, const struct binding *binding, const char *name,
		     const char *value);

/* Adds changes to an existing fix, and puts their description at the start of its summary. */
json_t *fix_also_changes(json_t *fix, const struct binding *binding, struct changes changes);

/* Returns the line for a setting in the container's format, such as Quadlet or Compose. */
const char *setting_line(const struct binding *binding, enum setting_kind kind, const char *value);

/*
 * Adds a fix that writes `lines`, separated by \n, in a section of the systemd unit that starts the
 * container.
 */
json_t *fix_unit_line(json_t *finding, const struct binding *binding, const char *section,
		      const char *lines, const char *remark);
