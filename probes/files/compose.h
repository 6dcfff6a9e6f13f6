/* Compose projects on this machine. See lib/formats/compose/project.h. */
#pragma once

#include "lib/formats/compose/project.h"

/* A new project, as this shell's "docker compose" would have it; or NULL and one line. */
json_t *compose_read(const char *directory, const json_t *files, const char **ret_error);

/* The same for the project that a unit starts, which becomes its "starter". */
json_t *compose_read_started(json_t *unit, const char **ret_error);

/*
 * A new array of its services, as in rules/container/compose/compose.h. One that is built has
 * "build": {file, content, arguments, target}, or {file, error}.
 */
json_t *compose_services(json_t *project);

/*
 * The pooled service that made an existing container, by the container's labels. NULL if it has no
 * such labels, or if the project's files no longer define that service.
 */
json_t *compose_service_of_container(const json_t *container);
