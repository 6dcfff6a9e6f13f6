/* Builds the udev rules of a deployment. */
#pragma once

#include "rules/plan/plan.h"

/*
 * Adds the values that the udev rule and install.sh need: rules[], join[] (the groups to join), and
 * whether a rule sets an ACL (acl), opens the node to the account by itself (opens_node), or takes
 * away a seat's access (drops_uaccess). With `copied`, the rule also copies the device node into a
 * directory (copy), for Docker.
 */
void udev_add_values(json_t *values, const struct plan *plan, const char *link, bool copied);
