/* Looks up images, containers, networks and volumes in a runtime's local store. */
#pragma once

#include "probes/live/inspect.h"

/* Queues a lookup. `kind` is "image", "container", "network" or "volume". */
void store_queue(const struct inspection *how, const char *kind, const char *name);

/*
 * Returns a pooled object with "exists", or with "problem" if that cannot be determined. A
 * container also has "state", as in probes/live/inspect.h, and a local volume has "directory". An
 * image also has:
 *   id, os, architecture, user, workdir   strings; null where the image sets none
 *   entrypoint[], command[]               words
 *   variables[]                           NAME=VALUE
 *   ports[]                               exposed ports, such as "8880/tcp"
 *   layers[]                              layer directories, topmost first, if the runtime has any
 */
json_t *store_look_up(const struct inspection *how, const char *kind, const char *name);
