/*
 * The build options of a Containerfile that choose a backend, or the GPUs that it is compiled for.
 *
 *   option   {backend, name, value, line, stage, step, open, variable, ...}
 *     targets   it lists GPU architectures; otherwise it is a backend's switch
 *     on        the switch is on, and takes effect
 *     meant     the file says that it is on, whether or not that takes effect
 *     ignored   why CMake passes over it
 *     unread    it is in a variable that no later build is seen to read
 *     builds    for a variable, the last {stage, step} that reads it, in each stage that has one
 */
#pragma once

#include "rules/image/stage.h"

/* ggml's own switches start with this. An engine's own switch overrides them. */
#define GGML_PREFIX "GGML_"

/*
 * A new array of the options in `stages`, where each parent comes before its children. Those that a
 * later command overrides are left out. `switches` gives the backend for each switch's name.
 */
json_t *options_read(const json_t *file, const json_t *stages, const json_t *switches);

/* The switch that decides whether a backend is built, or NULL. */
const json_t *options_switch(const json_t *options, const char *backend);

/* Whether a step is CMake's configuration, as against its build or install. */
bool step_configures(const json_t *step);
