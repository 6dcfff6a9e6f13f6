/* State and functions shared by container.c and device-access.c, which build a plan's container. */
#pragma once

#include "rules/plan/container.h"

struct planner {
	const struct plan *plan;
	const json_t *placeholders;
	struct container *container;
	const char *problem;
};

/* Returns a setting whose value comes from the plan, and not from a file. */
struct setting planned(const char *value);

/* Adds an environment variable that the engine or its backend needs, unless `value` is NULL. */
void planner_add_variable(struct planner *p, const char *name, const char *value);

void planner_add_devices(struct planner *p);
void planner_add_identity(struct planner *p);
