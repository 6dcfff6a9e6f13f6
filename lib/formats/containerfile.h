/*
 * Parses Containerfiles (Dockerfiles), expanding ARG and ENV variables.
 *
 *   file   {stages[], fault {message, line}}      a fault is an error that stops the build
 *   stage  {name, base, open, index, parent, sources[], line, steps[], inherited[]}
 *   step   {instruction, line, words[], assignments[]}
 *
 * `parent` is the index of the stage that `base` names, and `sources` lists the stages that files
 * are copied from. `open` is true if part of `base` is unknown. A step is one command of a RUN (see
 * lib/formats/shell/script.h), or any other instruction. The first command of a RUN has the RUN's
 * options in `flags`. A word whose from= names a stage has that stage's index in `stage`.
 *
 * A stage inherits the ARGs of its parent, as in BuildKit. Podman does not always pass them on, so
 * `inherited` lists the inherited ARGs that the stage uses, as {name, default, line,
 * computed_default, computed_base}. computed_default is true if the default contains a variable,
 * and computed_base if a FROM that the ARG was inherited through does.
 */
#pragma once

#include "lib/json.h"

#define CONTAINERFILE_STAGES_MAX 256

/* Returns a new file object. `arguments` is an object of --build-arg values, or NULL. */
json_t *containerfile_parse(const char *content, const json_t *arguments);

/* Returns the index of the stage that a FROM, --from or --target value names, or UNKNOWN. */
int64_t containerfile_stage(const json_t *file, const char *name);
