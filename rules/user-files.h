/* What the rules that read a user's files share. */
#pragma once

#include "rules/finding.h"
#include "rules/fixes/edits.h"

/* Moves the findings that follow to the "file" and "line" of an entry, word or step. */
struct findings *at(struct findings *out, const json_t *place);

/* The same for a value of a container. NULL stands for the file as a whole. */
struct findings *at_origin(struct findings *out, const struct origin *origin);

/* Adds a fix that is a line to write, and returns it. Its summary reads "write LINE WHERE". */
json_t *fix_line(json_t *finding, const char *needs, const char *line, const char *where);

/* The same, with the edit that writes it in place of the entry or rule that the finding is about.
 */
json_t *fix_line_in_place(json_t *finding, const char *needs, const char *line);

/* Adds the commands that install one udev rule for a node, and apply it to that node alone. */
void fix_udev_rule(json_t *way, const char *name, const json_t *device, const json_t *node,
		   const char *assignments);

/* The assignments by which a udev rule keeps a copy of its node in a directory beside a link. */
const char *udev_copy_node(const char *link);

/* Adds the fix for nodes that an LXC container lacks, or has under an owner that it cannot map. */
void fix_pass_into_lxc(json_t *finding, const json_t *census, const json_t *nodes);
