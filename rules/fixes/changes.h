/* Fixes that change a container's definition. Their words and their edits come from the same data.
 */
#pragma once

#include "rules/container/binding.h"
#include "rules/container/format.h"
#include "rules/user-files.h"

/* Adds a fix that makes changes, and returns it. `remark` is appended to its summary. */
json_t *fix_changes(json_t *finding, const struct binding *binding, struct changes changes,
		    const char *remark);

/* The same for one change, with no remark. */
json_t *fix_change(json_t *finding, const struct binding *binding, enum setting_kind kind,
		   const char *value, const struct origin *replaced);

/* Adds the change that sets an environment variable, where it is set now if it is. */
void changes_set_variable(struct changes *changes, const struct binding *binding, const char *name,
			  const char *value);
json_t *fix_variable(json_t *finding, const struct binding *binding, const char *name,
		     const char *value);

/* Gives an existing fix the changes too, and puts their description before its own. */
json_t *fix_also_changes(json_t *fix, const struct binding *binding, struct changes changes);

/* The line that sets something, as the container's format spells it. */
const char *setting_line(const struct binding *binding, enum setting_kind kind, const char *value);

/* Adds a fix that writes lines, separated by \n, in a section of the unit that starts the
 * container. */
json_t *fix_unit_line(json_t *finding, const struct binding *binding, const char *section,
		      const char *lines, const char *remark);
