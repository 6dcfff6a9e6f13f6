/* The file system on which Docker or Podman keeps its images. */
#pragma once

#include "probes/live/inspect.h"

/* A pooled {directory, free_bytes}, or NULL if the place is not known or is on another machine. */
json_t *store_space(const struct inspection *how);
