/* Adds up what the services on one device, or in the host's RAM, hold and are going to need. */
#pragma once

#include "rules/service/service.h"

/*
 * Returns an entry of "memory" in schemas/report.schema.json, for the memory that this service
 * uses. All the services that share that memory get the same object.
 */
const json_t *memory_share_of(const struct service *service);

/* Returns the memory that the service holds now where it runs, or UNKNOWN. */
int64_t service_held_bytes(const struct service *service);

/* Returns how much more memory the service could get. Its own, if it runs, is not included. */
int64_t service_free_bytes(const struct service *service);
