/*
 * Fixes that let a service open a device node, by changing the host or the user's container
 * definition.
 */
#pragma once

#include "rules/container/binding.h"
#include "rules/fixes/changes.h"

/*
 * True if the planned service runs without a container, as a system unit and not under a user
 * manager.
 */
bool is_system_service(const struct binding *binding);

/* Each function below adds fixes to a failed finding, starting with the one that grants the least.
 */
void fix_denied_node(json_t *finding, const struct target *target, const json_t *node);
void fix_remapped(json_t *finding, const struct target *target, const json_t *node);
void fix_stale_manager(json_t *finding, const struct target *target, const json_t *node);
void fix_oci_runtime(json_t *finding, const struct target *target, const json_t *node);

/* Returns a device node of this host that belongs to `group` (a name or a GID), or NULL. */
const json_t *node_of_group(const json_t *census, const char *group);

/*
 * True if the user of a rootful container can open the device node. Added groups are compared by
 * GID; for a service without a container, group names count too.
 */
bool opens_as_rootful_user(const struct binding *binding, const json_t *node);

/*
 * Returns a group added to the container that may or may not be the device node's group, or NULL.
 * Such a group is given by name, which is looked up in the image, or has an unknown value.
 */
const struct setting *doubtful_group(const struct binding *binding, const json_t *node);

/*
 * Adds a change that gives the container the group it needs to open a device node, if any would
 * help.
 */
void changes_grant_group(struct changes *changes, const struct binding *binding,
			 const json_t *node);

/*
 * Returns the changes that replace all added groups with keep-groups, because Podman refuses
 * keep-groups together with any other group.
 */
struct changes changes_to_keep_groups(const struct binding *binding);

/*
 * True if every group that the container adds is render, video or the group of a GPU or NPU device
 * node.
 */
bool has_only_device_groups(const struct binding *binding);
