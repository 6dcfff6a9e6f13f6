/*
 * What a registry says about an image, asked through skopeo or "docker buildx". Only manifests and
 * the image's configuration are downloaded. Nothing else in this program talks to a registry.
 */
#pragma once

#include "probes/live/inspect.h"

/* The default deadline of each of the two rounds of questions, in seconds. */
#define REGISTRY_TIMEOUT 20

/*
 * Queues the questions about an image for a platform, such as "amd64". Returns a pooled object,
 * which registry_ask() fills in. It gets either
 *   cause, problem    "no-tool", "denied" or "failed", and a sentence
 * or
 *   exists            whether the registry has that tag or digest
 *   architectures[]   those for which it has a Linux image
 *   download_bytes    the compressed size of the image for the platform, if there is one
 *   image             its {exists, user, variables[]}, as in probes/live/store.h
 */
json_t *registry_queue(const struct inspection *how, const char *image, const char *architecture);

/* Asks all that is queued, side by side. */
void registry_ask(void);
