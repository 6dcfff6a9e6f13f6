/* What an image that is present adds to a container. The image is as in probes/live/store.h. */
#pragma once

#include "rules/container/container.h"
#include "rules/host.h"

/* A pooled copy of the container, with the image's user and variables where it sets none itself. */
const struct container *container_with_image(const struct container *container, const json_t *image,
					     const struct host *host);

/* A pooled array of the words that the container starts. Empty if the image would have to tell. */
json_t *container_argv(const struct container *container, const json_t *image);

/* The program that the container starts, as it is written; NULL if nothing names one. */
const char *container_first_program(const struct container *container, const json_t *image);

/* The name that the runtime knows the container's image by, or NULL if it has to be resolved first.
 */
const char *container_image_name(const struct container *container);
