/* Merges the settings of an image into a container. For `image`, see probes/live/store.h. */
#pragma once

#include "rules/container/container.h"
#include "rules/host.h"

/*
 * Returns a pooled copy of the container, with the image's user and environment variables as
 * defaults. Returns the container itself if the image is absent or already merged.
 */
const struct container *container_with_image(const struct container *container, const json_t *image,
					     const struct host *host);

/* Returns the image in the runtime's store, or else its registry data from --remote; or NULL. */
const json_t *image_to_be_run(const json_t *seen);

/* Returns the architecture for which the runtime pulls the container's image, such as "amd64". */
const char *container_architecture(const struct container *container, const struct host *host);

/* Returns the container's argv as a pooled array. It is empty if it depends on a missing image. */
json_t *container_argv(const struct container *container, const json_t *image);

/*
 * True if the engine may get an option from outside the container's command: from the environment
 * variable that its profile names, or from the ENTRYPOINT in the image's Containerfile.
 */
bool container_adds_option(const struct container *container, const json_t *profile,
			   const char *option);

/* Returns the program that the container starts, as written; NULL if none is named. */
const char *container_first_program(const struct container *container, const json_t *image);

/*
 * Returns the runtime's name for the container's image, or NULL if that name is invalid or must
 * first be resolved, as for a Quadlet .image or .build file.
 */
const char *container_image_name(const struct container *container);
