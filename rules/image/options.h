/*
 * Finds the build options in a Containerfile that select a backend ("switches") or the GPU
 * architectures to compile for. Each option is a JSON object:
 *
 *   option   {backend, name, value, line, stage, step, open, variable, ...}
 *     targets   true if the option lists GPU architectures, false if it is a switch
 *     on        true if the switch is on and takes effect
 *     meant     true if the file turns the switch on, whether or not that takes effect
 *     ignored   the reason why CMake ignores the option
 *     unread    true if the option is in an environment variable that no later build reads
 *     builds    for an environment variable, the last {stage, step} in each stage that reads it
 */
#pragma once

#include "rules/image/stage.h"

/* Prefix of ggml's own switches. An engine's own switch overrides them. */
#define GGML_PREFIX "GGML_"

/*
 * Returns a new array of the options in `stages`, which must list each parent before its children.
 * Options that a later command overrides are omitted. `switches` maps the name of each switch to
 * its backend.
 */
json_t *options_read(const json_t *file, const json_t *stages, const json_t *switches);

/* Returns the switch that decides whether a backend is built, or NULL. */
const json_t *options_switch(const json_t *options, const char *backend);

/* True if the step runs CMake to configure a build, and not to build or install. */
bool step_configures(const json_t *step);
