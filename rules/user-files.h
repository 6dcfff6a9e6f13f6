/* Helpers for the rules that check a user's files: locations of findings, and common fixes. */
#pragma once

#include "rules/finding.h"
#include "rules/fixes/edits.h"

/*
 * Sets the location of subsequent findings to the "file" and "line" of `place`, which is a parsed
 * unit entry, shell word or build step.
 */
struct findings *at(struct findings *out, const json_t *place);

/* Like at(), for the origin of a container setting. A NULL origin means the whole file. */
struct findings *at_origin(struct findings *out, const struct origin *origin);

/*
 * Adds a fix that tells the user to write a line, and returns the fix. The summary reads "write
 * LINE WHERE".
 */
json_t *fix_line(json_t *finding, const char *needs, const char *line, const char *where);

/*
 * Like fix_line(), but the line replaces the unit entry or udev rule that the finding points to,
 * and the fix includes that edit.
 */
json_t *fix_line_in_place(json_t *finding, const char *needs, const char *line);

/*
 * Adds to a fix the commands that install a udev rule for a device node, and trigger udev for that
 * node only.
 */
void fix_udev_rule(json_t *way, const char *name, const json_t *device, const json_t *node,
		   const char *assignments);

/*
 * Returns the udev RUN+= assignments that keep a copy of the device node in a directory next to the
 * symlink `link`.
 */
const char *udev_copy_node(const char *link);

/*
 * Adds the fix for device nodes that are missing in an LXC container, or whose owner is not mapped
 * into the container.
 */
void fix_pass_into_lxc(json_t *finding, const json_t *census, const json_t *nodes);
