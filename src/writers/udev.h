#pragma once

#include "rules/plan/plan.h"

/*
 * Adds the values that the udev rule and install.sh need: rules[], finders[] (how udevadm finds
 * each node), join[] (groups), and whether there is an acl and whether it unseats.
 */
void udev_add_values(json_t *values, const struct plan *plan, const char *link);
