/* Probes the engine's image from inside a temporary container, or its build on the host. */
#pragma once

#include "lib/json.h"

#define IMAGE_TIMEOUT 30       /* seconds; Podman's first container of an image can be slow */
#define OPERATIONS_TIMEOUT 120 /* seconds; ggml compiles each Vulkan shader at its first use */

/*
 * Runs the helper where the engine would run. `query` says what to start and what to check:
 *   runtime      "podman", "docker" or "none"
 *   image, devices[], gpus[], oci_runtime, groups[], user, userns, env[], volumes[]
 *                the container's settings
 *   account      {user, uid, gid, home, groups[]}: the account to run as; null for root
 *   entrypoint   the engine's program; defaults to the image's entrypoint, then `command`,
 *                then the image's command
 *   nodes[]      device nodes to open
 *   options[]    options to look for in the program's usage text
 *   libraries[]  {name, after}: load the library `name`, after preloading `after`
 *   vulkan       whether to list the Vulkan devices
 *   compute      the id of the device on which to run the known-answer kernels
 *   operations   maps each operation for test-backend-ops to a pattern that selects its cases
 *   ggml_device  the device on which test-backend-ops runs
 *   python       a query as in probes/files/python.h, if Python's frameworks are to be checked
 *
 * Returns a new object with:
 *   cause, problem   if the probe did not finish: the reason as a keyword and as a message
 *   id, env[]        the image's id, and the container's environment variables
 *   unmounted[]      volumes that were skipped because they would have had to be created
 *   messages[]       the Vulkan loader's errors
 * and whichever results the helper printed. Each Vulkan device gets its "id" from the census.
 */
json_t *image_observe(const json_t *census, const json_t *query, double timeout);
