/*
 * Decides whether an existing container belongs to a definition. The name alone is no proof,
 * because an unrelated container can have the name that a unit wants. For `state`, see
 * probes/live/inspect.h.
 */
#pragma once

#include "rules/container/container.h"

/*
 * Prefix that keeps a generated Compose project from clashing with a user's project of that name.
 */
#define GENERATED_PROJECT_PREFIX "tts-preflight-"

/* Returns the name of the Compose project that defines the container, or will once generated. */
const char *container_project(const struct container *container);

/* True if the labels of an existing container show that it was created from this definition. */
bool container_owns(const struct container *definition, const json_t *state);
