/*
 * --remote: asks the registries about the images that are yet to be pulled. The `seen` of a
 * container's surroundings gets:
 *   registry     as in probes/live/registry.h, or only "unasked" with the reason
 *   image_space  as in probes/live/store-space.h
 * Call these after ask_programs(), which tells whether the runtime has the image.
 */
#pragma once

#include "src/services/find.h"

void remote_ask(json_t *seen, const struct container *container, const struct host *host,
		const struct request *request);

/* The same for all the services, which are then bound again with their images' users. */
void remote_ask_services(const struct services *services, const struct request *request);
