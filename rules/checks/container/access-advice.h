/* The ways to let a service open a node: changes to the host, and to a user's own unit. */
#pragma once

#include "rules/container/binding.h"
#include "rules/fixes/changes.h"

/* Whether the plan is for a bare engine whose unit no user manager starts. */
bool is_system_service(const struct binding *binding);

/* Each adds its fixes to a failure, least privilege first. */
void fix_closed_node(json_t *finding, const struct target *target, const json_t *node);
void fix_remapped(json_t *finding, const struct target *target, const json_t *node);
void fix_stale_manager(json_t *finding, const struct target *target, const json_t *node);
void fix_oci_runtime(json_t *finding, const struct target *target, const json_t *node);

/* A node of this host that has a group, which is given by its name or its id; or NULL. */
const json_t *node_of_group(const json_t *census, const char *group);

/* Whether a rootful container's user can open a node. In a plain service, group names count too. */
bool opens_as_rootful_user(const struct binding *binding, const json_t *node);

/* A group that may or may not be the node's: a name in the image, or a value that is not known. */
const struct setting *doubtful_group(const struct binding *binding, const json_t *node);

/* Adds the group that the container lacks to open a node, if one would do it. */
void changes_grant_group(struct changes *changes, const struct binding *binding,
			 const json_t *node);

/* The changes that write keep-groups in place of every other group, as Podman takes it only alone.
 */
struct changes changes_to_keep_groups(const struct binding *binding);

/* Whether every group that the container adds is there for a GPU or an NPU. */
bool has_only_device_groups(const struct binding *binding);
