/*
 * Containerfiles, with ARG and ENV filled in.
 *
 *   file   {stages[], fault {message, line}}      the build stops at a fault
 *   stage  {name, base, open, index, parent, sources[], line, steps[], inherited[]}
 *   step   {instruction, line, words[], assignments[]}
 *
 * `parent` is the index of the stage that `base` names, and `sources` are those that it copies
 * from. `open` says that `base` is not fully known. A step is one command of a RUN (see
 * lib/formats/shell/script.h), or any other instruction. The first command of a RUN has `flags`,
 * the words of its options. A word whose from= names a stage has that index as `stage`.
 *
 * A stage has the ARGs of its parent, as in BuildKit. Podman does not always pass them on, so
 * `inherited` lists those that the stage uses: {name, default, line, computed_default,
 * computed_base}. The last two say that a variable is in the default, or in a FROM on the way.
 */
#pragma once

#include "lib/json.h"

#define CONTAINERFILE_STAGES_MAX 256

/* A new file. `arguments` is an object of what --build-arg would give, or NULL. */
json_t *containerfile_parse(const char *content, const json_t *arguments);

/* The index of the stage that a FROM, --from or --target names; else UNKNOWN. */
int64_t containerfile_stage(const json_t *file, const char *name);
