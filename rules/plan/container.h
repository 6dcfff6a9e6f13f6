/*
 * Builds the container for a plan. check examines it, generate writes it, and --probe-image runs
 * it.
 */
#pragma once

#include "rules/container/binding.h"
#include "rules/plan/plan.h"

#define DEFAULT_SELF_PATH "/usr/local/bin/tts-preflight"
#define SURROUNDINGS_OBSERVATION "surroundings"
#define PLACEHOLDER_DIRECTORY "/EDIT-ME/" /* Stands in for the path of a missing --model. */

/*
 * Returns a pooled container for a plan that has a backend. If a value cannot be passed to a
 * container, sets `ret_problem` to a message and still fills in everything else.
 */
struct container *plan_container(const struct plan *plan, const char **ret_problem);

/* Resolves the container against the host, as if the generated udev rule were installed. */
struct binding *plan_binding(const struct plan *plan, const struct container *container);

/*
 * Returns the user and groups that the engine will have on the host. The plan need not have a
 * backend.
 */
struct identity plan_identity(const struct plan *plan);

const char *plan_image(const struct plan *plan);
bool plan_has_published_image(const struct plan *plan);

const struct format *plan_format(const struct plan *plan);

/* Returns a placeholder device node, for a plan whose device is absent (see plan_force()). */
const json_t *plan_absent_node(const struct plan *plan);

/*
 * Returns the path of the udev symlink to the planned device. Returns NULL for the CPU, for NVIDIA
 * GPUs and in LXC.
 */
const char *plan_link(const struct plan *plan);

/*
 * Return the symlink in /dev for a unit's "gpu" or "npu", and the systemd device unit of that link.
 */
const char *device_link(const char *unit, const char *kind);
const char *link_device_unit(const char *link);

/*
 * Returns the --device value that makes a symlinked device node appear under its kernel name in the
 * container.
 */
const char *link_as_passed(const struct container *container, const char *link, const json_t *node);
