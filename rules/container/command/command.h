/*
 * Reads "docker run" and "podman run" command lines. An existing container is converted to such a
 * line too. The parsed form is:
 *
 *   {format, runtime, file, name, words[]}
 *
 * words[] holds the words after "run"; see lib/formats/shell/script.h.
 */
#pragma once

#include "rules/container/format.h"

struct words {
	LIST(struct setting) list;
};

/* Applies the options, the image and the command that follow "run". */
void command_apply(struct container *container, struct words words);
