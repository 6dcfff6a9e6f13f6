/* Reads Compose projects from disk. See lib/formats/compose/project.h. */
#pragma once

#include "lib/formats/compose/project.h"

/*
 * Returns a new project, loaded with the caller's environment as "docker compose" would load it. On
 * failure, returns NULL and sets `ret_error`.
 */
json_t *compose_read(const char *directory, const json_t *files, const char **ret_error);

/* Like compose_read(), for the project that a unit starts. The unit is stored as "starter". */
json_t *compose_read_started(json_t *unit, const char **ret_error);

/*
 * Returns a new array of the project's services, as in rules/container/compose/compose.h. A service
 * with a build section has "build": {file, content, arguments, target}, or {file, error}.
 */
json_t *compose_services(json_t *project);

/*
 * Returns the pooled Compose service that created a container, found through the container's
 * labels. Returns NULL if there are no such labels, or if the project no longer defines the
 * service.
 */
json_t *compose_service_of_container(const json_t *container);
