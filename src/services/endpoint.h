/* Where a service answers, according to its definition. The container may be NULL. */
#pragma once

#include "rules/container/container.h"

/* The URL of its only published port, or of the one that has the number `port`; otherwise NULL. */
const char *endpoint_url(const struct container *container, int64_t port);

/* The API key that its engine is told to demand, or NULL. */
const char *endpoint_api_key(const struct container *container);
