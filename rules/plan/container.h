/* The container of a plan: check judges it, generate writes it, and --probe-image runs it. */
#pragma once

#include "rules/container/binding.h"
#include "rules/plan/plan.h"

#define DEFAULT_SELF_PATH "/usr/local/bin/tts-preflight"
#define SURROUNDINGS_OBSERVATION "surroundings"
#define PLACEHOLDER_DIRECTORY "/EDIT-ME/" /* Holds the models that were not named. */

/*
 * A pooled container, for a plan that has a backend. Where some value cannot be given to a
 * container, `ret_problem` says so in a sentence, and the rest is there all the same.
 */
struct container *plan_container(const struct plan *plan, const char **ret_problem);

/* That container as it will be on the host, once the generated udev rule is installed. */
struct binding *plan_binding(const struct plan *plan, const struct container *container);

/* Who the engine will be on the host. The plan need not have a backend. */
struct identity plan_identity(const struct plan *plan);

const char *plan_image(const struct plan *plan);
bool plan_has_published_image(const struct plan *plan);

const struct format *plan_format(const struct plan *plan);

/* A stand-in for the node of a device that was planned although it is absent. */
const json_t *plan_absent_node(const struct plan *plan);

/* The name that udev gives the planned device; NULL for the CPU, for NVIDIA's GPUs and in LXC. */
const char *plan_link(const struct plan *plan);

/* The name in /dev for a unit's "gpu" or "npu", and the systemd unit of such a link. */
const char *device_link(const char *unit, const char *kind);
const char *link_device_unit(const char *link);

/* The device that a container is given so that a linked node arrives under the kernel's name. */
const char *link_as_passed(const struct container *container, const char *link, const json_t *node);
