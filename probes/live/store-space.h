/* Finds the free space on the file system where Docker or Podman stores images. */
#pragma once

#include "probes/live/inspect.h"

/* Returns a pooled {directory, free_bytes}, or NULL if the directory is unknown or remote. */
json_t *store_space(const struct inspection *how, const json_t *census);
