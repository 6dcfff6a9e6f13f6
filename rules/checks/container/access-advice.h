/* The ways to let a service open a node: changes to the host, and to a user's own unit. */
#pragma once

#include "rules/container/binding.h"
#include "rules/finding.h"

/* Whether the plan is for a bare engine whose unit no user manager starts. */
bool is_system_service(const struct binding *binding);

/* Each adds its fixes to a failure, least privilege first. */
void fix_closed_node(json_t *finding, const struct target *target, const json_t *node);
void fix_remapped(json_t *finding, const struct target *target, const json_t *node);
void fix_stale_manager(json_t *finding, const struct target *target, const json_t *node);
void fix_oci_runtime(json_t *finding, const struct target *target, const json_t *node);
