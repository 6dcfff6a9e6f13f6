/* Reading secrets into a request: from --env-file, and from the private files of a deployment. */
#pragma once

#include "rules/container/container.h"
#include "rules/plan/request.h"

/* Puts the variables of each --env-file before those of --env. Exits on a file that is bad. */
void secrets_read_env_files(struct request *request);

/*
 * Fills the secrets into the options of the record at `path`, and marks them in the request. If one
 * is nowhere and no flag replaces it, this exits where they are `needed`, and else leaves it empty.
 */
void secrets_restore(const char *path, json_t *options, struct request *request, bool needed);

/* Registers the secrets of the deployment that a directory holds, so that no diff shows them. */
void secrets_register_generated(const char *directory);

/* The generated unit beside a record, or NULL. */
const char *generated_unit_path(const char *path, const json_t *options);
