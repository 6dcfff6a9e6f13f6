/* What the files that build a plan's container share. */
#pragma once

#include "rules/plan/container.h"

struct planner {
	const struct plan *plan;
	const json_t *placeholders;
	struct container *container;
	const char *problem;
};

struct setting planned(const char *value);

/* Adds a variable that the device needs, unless `value` is NULL. */
void planner_add_variable(struct planner *p, const char *name, const char *value);

void planner_add_devices(struct planner *p);
void planner_add_identity(struct planner *p);
