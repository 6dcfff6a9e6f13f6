/*
 * What a unit is meant to run on. To a view whose passes have been followed it adds:
 *
 *   identity   {user, group, groups, unsure}: what the container's process keeps of the account
 *   backend    {name, why, entry}, if anything tells
 *   meant      {device, why, entry}, if anything but the passes tells; or {absent}, a selector
 *   offers[]   the devices that could serve, best first
 *   targets[]  {device, backend}: those that the unit has to open
 */
#pragma once

#include "rules/container/unit-reach.h"
#include "rules/plan/plan.h"

/* The view that a plan's rules are to judge, or NULL. */
static inline const json_t *view_of(const struct plan *plan)
{
	return j_get(plan->observations, "unit");
}

/* `told` is whether the plan's --device and --backend are about this unit. */
void view_intend(json_t *view, const struct plan *plan, bool told);

struct identity view_identity(const json_t *view);
bool view_is_served(const json_t *view); /* some target comes in */

/* A new array of the nodes that a target must open, its own first. */
json_t *target_nodes(const json_t *target);

/* The option that names the Vulkan drivers to load, or NULL; and whether it names a device's. */
const json_t *view_vulkan_choice(const json_t *view);
bool vulkan_choice_allows(const json_t *choice, const json_t *device);

/* What was taken to be meant and why, for people; NULL when the command line said it all. */
const char *view_inference(const json_t *view, const struct plan *plan);
