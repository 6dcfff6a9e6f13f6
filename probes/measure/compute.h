/* The Vulkan helper's known-answer kernels, on the host or inside an image. */
#pragma once

#include "lib/json.h"

/* The names by which the helper may find a device: its PCI address, and its render node's numbers.
 */
const char *vulkan_names(const json_t *device);

/* How much of a device's memory, or with NULL of the host's, a test may take from other users. */
int64_t spare_bytes(const json_t *census, const json_t *device);

/* A pooled array of the helper's arguments that run the kernels on a device. */
json_t *compute_words(const json_t *census, const json_t *device);

/*
 * Completes the "compute" member of the helper's merged answers, and returns it, or NULL:
 *   driver       the driver's name and version
 *   kernels      by name: {runs, wrong_runs, results, wrong_results, varies}
 *   unfinished   the kernel during which the test stopped
 *   error        the Vulkan call that failed, or why the test could not begin
 *   ending       "done", or how the helper crashed; absent if it ran out of time
 */
json_t *compute_result(json_t *answers);
