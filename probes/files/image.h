/* Probes the engine's image from inside a temporary container, or its build on the host. */
#pragma once

#include "lib/json.h"

#define IMAGE_TIMEOUT 30       /* seconds; Podman's first container of an image can be slow */
#define OPERATIONS_TIMEOUT 120 /* seconds; ggml compiles each Vulkan shader at its first use */

/*
 * `query` says what to start, and what to ask there:
 *   runtime      "podman", "docker" or "none"
 *   image, devices[], gpus[], oci_runtime, groups[], user, userns, env[], volumes[]   the container
 *   account      {user, uid, gid, home, groups[]}: whose runtime to use; null for root's
 *   entrypoint   the engine's program; else the image's entrypoint, `command` or its command
 *   nodes[]      to open
 *   options[]    to look for in the program's usage text
 *   libraries[]  {name, after}: to load, each after the one that it relies on
 *   vulkan       whether to list the Vulkan devices
 *   compute      the id of the device on which to run the known-answer kernels
 *   operations   by the name of each operation for test-backend-ops, a pattern for its cases
 *   ggml_device  the device on which that program runs them
 *   python       a query as in probes/files/python.h, if Python's frameworks are to be looked at
 *
 * Returns a new object with:
 *   cause, problem   if the probe did not finish: why, in a word and in a sentence
 *   id, env[]        the image's id, and the container's variables
 *   unmounted[]      volumes that would have had to be created, and were left out
 *   messages[]       the Vulkan loader's errors
 * and the answers of the helper that did arrive. A Vulkan device has the "id" that the census has.
 */
json_t *image_observe(const json_t *census, const json_t *query, double timeout);
