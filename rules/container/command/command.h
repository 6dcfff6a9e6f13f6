/*
 * "docker run" and "podman run" lines, which is also the form in which a running container comes.
 *
 *   parsed  {format, runtime, file, name, words[]}    words are those after "run", as in script.h
 */
#pragma once

#include "rules/container/format.h"

struct words {
	LIST(struct setting) list;
};

/* Applies the options, the image and the command that follow "run". */
void command_apply(struct container *container, struct words words);
