/*
 * Queries a registry about an image through skopeo or "docker buildx". Only manifests and the
 * image's configuration are downloaded. No other part of this program contacts a registry.
 */
#pragma once

#include "probes/live/inspect.h"

/* Default timeout, in seconds, for each of the two rounds of registry queries. */
#define REGISTRY_TIMEOUT 20

/*
 * Queues a query about an image for an architecture, such as "amd64". Returns a pooled object,
 * which registry_ask() later fills with either
 *   cause, problem    "no-tool", "denied" or "failed", and a message
 * or
 *   exists            whether the registry has that tag or digest
 *   architectures[]   the architectures for which the registry has a Linux image
 *   download_bytes    the compressed size of the image for the platform, if there is one
 *   image             its {exists, user, variables[]}, as in probes/live/store.h
 */
json_t *registry_queue(const struct inspection *how, const char *image, const char *architecture);

/* Runs all queued queries in parallel. */
void registry_ask(void);
