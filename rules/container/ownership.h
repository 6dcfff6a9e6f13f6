/*
 * Which existing container belongs to a definition. Names are not proof, since a container of the
 * user's can have the name that a unit wants. `state` is as in probes/live/inspect.h.
 */
#pragma once

#include "rules/container/container.h"

/* Keeps a generated Compose project apart from a project of the user's with the unit's name. */
#define GENERATED_PROJECT_PREFIX "tts-preflight-"

/* The Compose project that a container is defined in, or that it will be generated into. */
const char *container_project(const struct container *container);

/* Whether the labels of an existing container show that it was made from this definition. */
bool container_owns(const struct container *definition, const json_t *state);
