/* The container that a plan comes to, whether Quadlet starts it or the image probe does. */
#pragma once

#include "rules/plan/plan.h"

#define LAUNCH_CONFIG "/etc/tts-engine.json" /* where the engine finds a profile's "config" */

/*
 * Returns a new object, or dies on what a container cannot be given:
 *   image
 *   link              the name that the udev rule gives the device; null for NVIDIA and the CPU
 *   devices[]         what to pass: the link or a CDI name first, then the nodes that devices share
 *   groups[]          "keep-groups", or ids
 *   user              null to keep the image's
 *   memlock           whether the engine locks memory
 *   device_env[]      NAME=VALUE, for what the device needs
 *   device_volumes[]  likewise
 *   env[], volumes[]  the rest
 *   mount_options     for what the engine only reads
 *   entrypoint        null to keep the image's
 *   args[]
 *   config            what LAUNCH_CONFIG holds, or null
 *   publish           ADDRESS:PORT:PORT, or null
 *   placeholders[]    made-up paths of the models that were not named
 */
json_t *launch_make(const struct plan *plan);

/* The name in /dev for a unit's "gpu" or "npu". */
const char *launch_link(const char *unit, const char *kind);

/* A new object with the value of each {{name}} that a profile may use. */
json_t *launch_placeholders(const struct plan *plan);
