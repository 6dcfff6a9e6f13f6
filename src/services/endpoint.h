/* Gets a service's URL and API key from its definition. `container` may be NULL. */
#pragma once

#include "src/services/find.h"

/*
 * Returns the URL of the published port numbered `port`, or else of the container's only published
 * port, or else NULL.
 */
const char *endpoint_url(const struct container *container, int64_t port);

/* Returns the API key that the engine is configured to require, or NULL. */
const char *endpoint_api_key(const struct container *container);

/* Returns the URL for --transcriber of a speech-to-text server among these that runs, or NULL. */
const char *transcriber_url(const struct services *services);
