/* Fixes that edit the user's files. See lib/edit/patch.h for the edits themselves. */
#pragma once

#include "lib/edit/patch.h"
#include "rules/container/edit/change.h"

/* Gives a fix its edits, if there are any, and returns the fix. */
json_t *fix_edits(json_t *fix, struct file_edits edits);
json_t *fix_patch(json_t *fix, const struct patch *patch);

/* Gives a fix the edit that puts its "line" in place of the entry or rule at a {file, line}. */
json_t *fix_replaces_line(json_t *fix, const char *file, int64_t line);

/*
 * Lets "audit --fix" apply a fix, and returns it. Such a fix keeps what the user meant, grants no
 * more than the device, needs no choice, and does no harm before its commands have been run.
 */
json_t *automatic(json_t *fix);
json_t *automatic_if(bool condition, json_t *fix);

/* These take that back: from a fix that relies on its commands, and from all fixes of a finding. */
json_t *needs_commands_first(json_t *fix);
void needs_choice(json_t *finding);

/* The first fix of a finding that "audit --fix" applies, or NULL. */
json_t *finding_automatic_fix(const json_t *finding);

/* Adds to a finding the edits of the same finding about another service. */
void finding_merge_edits(json_t *finding, const json_t *other);

/*
 * Makes the fixes of all findings final. A shared setting is edited in its one place if all who
 * share it need the same fix. A fix that could be an edit, but is not applied, gets the reason as
 * "manual".
 */
void findings_settle_edits(const json_t *findings);

/* Whether a file is the user's to edit: not generated, and not one that a package installed. */
bool file_is_editable(const char *file);
