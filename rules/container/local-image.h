/* What an image that is present adds to a container. The image is as in probes/live/store.h. */
#pragma once

#include "rules/container/container.h"
#include "rules/host.h"

/* A pooled copy of the container, with the image's user and variables where it sets none itself. */
const struct container *container_with_image(const struct container *container, const json_t *image,
					     const struct host *host);

/* The image in the runtime's store, or else what --remote learned of it. It may be NULL. */
const json_t *image_to_be_run(const json_t *seen);

/* The architecture that the runtime pulls the container's image for, such as "amd64". */
const char *container_architecture(const struct container *container, const struct host *host);

/* A pooled array of the words that the container starts. Empty if the image would have to tell. */
json_t *container_argv(const struct container *container, const json_t *image);

/*
 * Whether an engine may get an option from elsewhere than its command line: from the variable that
 * its profile names, or from the Containerfile that its image is built from.
 */
bool container_adds_option(const struct container *container, const json_t *profile,
			   const char *option);

/* The program that the container starts, as it is written; NULL if nothing names one. */
const char *container_first_program(const struct container *container, const json_t *image);

/* The name that the runtime knows the container's image by, or NULL if it has to be resolved first.
 */
const char *container_image_name(const struct container *container);
