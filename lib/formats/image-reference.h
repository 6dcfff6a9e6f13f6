/* Validates and compares container image names: [REGISTRY[:PORT]/]PATH[:TAG][@DIGEST]. */
#pragma once

#include "lib/util.h"

/*
 * Returns the reason why Docker and Podman reject an image name, or NULL if it is valid. The reason
 * names any invalid character.
 */
const char *image_reference_fault(const char *name);

/* True if `name`, which may be a short name, refers to the image that a runtime lists as `full`. */
bool image_reference_matches(const char *name, const char *full);

/* Returns the image name without its tag and digest. */
const char *image_repository(const char *image);
