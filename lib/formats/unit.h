/*
 * Parses unit files as Podman's Quadlet generator does, which differs slightly from systemd.
 *
 *   unit   {name, file, entries[], faults[]}      name is the file name without ".container"
 *   entry  {section, key, value, file, line}
 *   fault  {message, remedy, file, line}          an error that makes Quadlet reject the file
 */
#pragma once

#include "lib/json.h"

#define QUADLET_FILES "*.container,*.pod,*.network,*.volume,*.image,*.build,*.kube,*.artifact"

/* Adds one file's entries and syntax errors to a unit. Parsing continues after an error. */
void unit_parse(json_t *unit, const char *content, const char *file);

/* Returns the value without its surrounding double quotes, if it has any. */
const char *unit_unquote(const char *value);

/*
 * These return the last entry of a single-valued key, and that entry's unquoted value. Both return
 * NULL if the key is missing or empty.
 */
const json_t *unit_last(const json_t *unit, const char *section, const char *key);
const char *unit_value(const json_t *unit, const char *section, const char *key);

/* Like unit_last(), but also returns an empty entry. For a few keys, empty differs from missing. */
const json_t *unit_last_written(const json_t *unit, const char *section, const char *key);

/*
 * Returns the start of what looks like a trailing comment in a value, or NULL. Units have no
 * trailing comments, so such text is part of the value.
 */
const char *unit_comment(const char *value);

/* Returns a new array of a key's entries after its last empty assignment, which resets the list. */
json_t *unit_all(const json_t *unit, const char *section, const char *key);

enum unit_syntax {
	UNIT_WHOLE, /* Volume, GroupAdd, PublishPort: one word, including any quotes */
	UNIT_LIST,  /* AddDevice, After: quotes group words, and backslashes are literal */
	UNIT_ARGS,  /* Exec, ExecStartPre, PodmanArgs, Environment, Mount: quotes and C escapes */
};

/*
 * Splits an entry into a new array of words. Each word is a copy of the entry with its own value
 * and line. Returns NULL if Quadlet drops the whole value, because of an unclosed quote in a list
 * or an unknown escape.
 */
json_t *unit_split(const json_t *entry, enum unit_syntax syntax);

/* Like unit_split(), for all entries that unit_all() returns. Never returns NULL. */
json_t *unit_words(const json_t *unit, const char *section, const char *key,
		   enum unit_syntax syntax);

/* Splits a command line entry into a new array of strings, which is empty for a NULL entry. */
json_t *unit_argv(const json_t *entry);

/*
 * Expands the %specifiers and ${VARIABLES} in a word as systemd does. Returns NULL if a value
 * cannot be determined. `account` is the service's account from the census, or NULL.
 */
const char *unit_expand(const json_t *unit, const json_t *account, const char *word);

/*
 * Supplies unit_expand() with the environment variables from EnvironmentFile= in [Service], as an
 * object that maps names to {value}.
 */
void unit_set_file_variables(json_t *unit, json_t *variables);
