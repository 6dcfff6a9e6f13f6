/*
 * Reads and writes the deployment record, NAME.deployment.json, which saves the options that a
 * deployment was generated with. See schemas/deployment.schema.json.
 */
#pragma once

#include "rules/plan/plan.h"

#define RECORD_SUFFIX ".deployment.json"
/*
 * Suffix of the file next to the record that holds the kept settings (see rules/migration/kept.h)
 * if they are private.
 */
#define KEPT_SUFFIX ".kept.json"

/* Returns a new object with the request's options that describe a deployment, keyed by name. */
json_t *record_options(const struct request *request);

/* Applies saved options to a request. Options already set take precedence. Exits on a bad value. */
void record_apply(struct request *request, const json_t *options);

/*
 * Returns a new record for a plan. It contains no secrets. Defaults that depend on the host, such
 * as the runtime and the account, are saved explicitly, except for the device.
 */
json_t *record_make(const struct plan *plan);

/* Returns the content of the NAME.kept.json file, or NULL if none is needed. */
const char *record_private_part(const struct request *request);

/*
 * Returns the settings that were carried over from the user's own file into the saved deployment at
 * `path`, or NULL. Exits if they are `needed` and cannot be read.
 */
json_t *record_kept(const char *path, const json_t *record, bool needed);

/*
 * Returns `path` if it is a JSON file, or else the path of the record in that directory, or NULL.
 */
const char *record_find(const char *path);

/*
 * Returns the pooled record at `path`, without its secrets (see src/saved/secrets.h). Exits if the
 * record is invalid.
 */
json_t *record_load(const char *path);

/*
 * Returns a new array of {option, old, new} for the differences between the record at `path` and
 * `record`. The array is empty if there is no record at `path`.
 */
json_t *record_changes(const char *path, const json_t *record);
