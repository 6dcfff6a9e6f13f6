/* The name of a container image: [REGISTRY[:PORT]/]PATH[:TAG][@DIGEST]. */
#pragma once

#include "lib/util.h"

/* Why Docker and Podman refuse a name, or NULL. A character that does not belong is named. */
const char *image_reference_fault(const char *name);

/* Whether a name, which may be a short one, stands for a full name that a runtime has listed. */
bool image_reference_matches(const char *name, const char *full);

/* The name without its tag and digest. */
const char *image_repository(const char *image);
