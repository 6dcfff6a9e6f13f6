/* What a runtime has in its store: images, containers, networks and volumes. */
#pragma once

#include "probes/live/inspect.h"

/* `kind` is "image", "container", "network" or "volume". */
void store_queue(const struct inspection *how, const char *kind, const char *name);

/*
 * A pooled object with "exists", or with "problem" if that is not known. A container also has a
 * "state", as in probes/live/inspect.h, and a local volume its "directory". An image also has:
 *   id, os, architecture, user, workdir   strings; null where the image sets none
 *   entrypoint[], command[]               words
 *   variables[]                           NAME=VALUE
 *   ports[]                               those that it exposes, such as "8880/tcp"
 *   layers[]                              their directories from the top down, if there are any
 */
json_t *store_look_up(const struct inspection *how, const char *kind, const char *name);
