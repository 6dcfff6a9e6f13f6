/*
 * Unit files as Podman's Quadlet generator reads them, which is not quite as systemd does.
 *
 *   unit   {name, file, entries[], faults[]}      name is the file's, without ".container"
 *   entry  {section, key, value, file, line}
 *   fault  {message, remedy, file, line}          Quadlet refuses the file that has it
 */
#pragma once

#include "lib/json.h"

#define QUADLET_FILES "*.container,*.pod,*.network,*.volume,*.image,*.build,*.kube,*.artifact"

/* Adds one file's entries and faults to a unit. It reads on past a fault. */
void unit_parse(json_t *unit, const char *content, const char *file);

/* A value without the pair of double quotes around it, if it has one. */
const char *unit_unquote(const char *value);

/* The last entry of a single-valued key, and its unquoted value. NULL when absent or empty. */
const json_t *unit_last(const json_t *unit, const char *section, const char *key);
const char *unit_value(const json_t *unit, const char *section, const char *key);

/* The last entry even if it is empty, which for a few keys is not the same as having none. */
const json_t *unit_last_written(const json_t *unit, const char *section, const char *key);

/* Where a value has what its writer took for a comment, though units have none there; or NULL. */
const char *unit_comment(const char *value);

/* A new array of a key's entries since the last empty one, which is a reset. */
json_t *unit_all(const json_t *unit, const char *section, const char *key);

enum unit_syntax {
	UNIT_WHOLE, /* Volume, GroupAdd, PublishPort: one word, quotes and all */
	UNIT_LIST,  /* AddDevice, After: quotes group, and a backslash is itself */
	UNIT_ARGS,  /* Exec, ExecStartPre, PodmanArgs, Environment, Mount: C escapes too */
};

/*
 * A new array of an entry's words, each an entry with the line that the word is on. NULL when
 * Quadlet drops the whole value, for an open quote in a list or an unknown escape.
 */
json_t *unit_split(const json_t *entry, enum unit_syntax syntax);

/* The same for all of a key's entries since its last reset; never NULL. */
json_t *unit_words(const json_t *unit, const char *section, const char *key,
		   enum unit_syntax syntax);

/* A new array of strings: the words of one command line, and none for a NULL entry. */
json_t *unit_argv(const json_t *entry);

/*
 * A word once systemd has filled in its %specifiers and ${VARIABLES}; NULL when the unit alone does
 * not tell what they hold. `account` is the census's service, or NULL.
 */
const char *unit_expand(const json_t *unit, const json_t *account, const char *word);

/* Gives unit_expand() what the EnvironmentFile= of [Service] holds, as {value} by name. */
void unit_set_file_variables(json_t *unit, json_t *variables);
