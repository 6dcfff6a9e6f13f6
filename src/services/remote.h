/*
 * Implements --remote: queries registries about images that have not been pulled yet. Adds these
 * members to the `seen` object of a container's struct surroundings:
 *   registry     see probes/live/registry.h; if no query was made, only "unasked" with the reason
 *   image_space  see probes/live/store-space.h
 * Call these functions after ask_programs(), which finds out whether the runtime has the image.
 */
#pragma once

#include "src/services/find.h"

void remote_ask(json_t *seen, const struct container *container, const struct host *host,
		const struct request *request);

/* Like remote_ask(), for all services. Each is then resolved again with the user of its image. */
void remote_ask_services(const struct services *services, const struct request *request);
