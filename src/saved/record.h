/* NAME.deployment.json: the options that made a directory. See schemas/deployment.schema.json. */
#pragma once

#include "rules/plan/plan.h"

#define RECORD_SUFFIX ".deployment.json"
/* Kept settings that are private are saved in a file of their own, beside the record. */
#define KEPT_SUFFIX ".kept.json"

/* A new object with those of a request's options that describe a deployment, by name. */
json_t *record_options(const struct request *request);

/* Gives a request each of those options that it lacks. Exits on a bad value. */
void record_apply(struct request *request, const json_t *options);

/* A new record. It holds no secret, and pins what the host's defaults chose but for the device. */
json_t *record_make(const struct plan *plan);

/* The content of that private file; NULL if there is none to write. */
const char *record_private_part(const struct request *request);

/* The kept settings of the record at a path, or NULL. Exits if they are `needed` and unreadable. */
json_t *record_kept(const char *path, const json_t *record, bool needed);

/* The record that a path is, or the one that its directory holds; else NULL. */
const char *record_find(const char *path);

/* A pooled record, or an exit. Its secrets are still missing; see src/saved/secrets.h. */
json_t *record_load(const char *path);

/* A new array of {option, old, new} for what differs from the record at a path, if one is there. */
json_t *record_changes(const char *path, const json_t *record);
