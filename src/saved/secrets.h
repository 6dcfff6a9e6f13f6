/* Reads secrets into a request, from --env-file and from the private files of a deployment. */
#pragma once

#include "rules/container/container.h"
#include "rules/plan/request.h"

/*
 * Inserts the environment variables of each --env-file before those of --env. Exits if a file
 * cannot be read.
 */
void secrets_read_env_files(struct request *request);

/*
 * Restores the secrets in the options of the record at `path`, and marks them as secret in the
 * request. If a secret is missing and no option overrides it, exits if `needed` is set, and
 * otherwise leaves the value empty.
 */
void secrets_restore(const char *path, json_t *options, struct request *request, bool needed);

/* Registers the secrets of the deployments in a directory, so that a diff does not show them. */
void secrets_register_generated(const char *directory);

/* Returns the path of the generated unit next to the record at `path`, or NULL if it is missing. */
const char *generated_unit_path(const char *path, const json_t *options);
