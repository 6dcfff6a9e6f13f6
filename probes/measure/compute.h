/* Prepares and reads a run of the Vulkan helper's test kernels, on the host or in an image. */
#pragma once

#include "lib/json.h"

/* Returns how the helper identifies a device: by PCI address and render node numbers. */
const char *vulkan_names(const json_t *device);

/* Returns how much memory a test may take on a device, or in RAM if `device` is NULL. */
int64_t spare_bytes(const json_t *census, const json_t *device);

/* Returns a pooled array of the helper's arguments for running the kernels on a device. */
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
