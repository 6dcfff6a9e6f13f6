/*
 * Finds where one service of a Compose project can be edited without affecting the other services,
 * which may share YAML anchors with it or be linked to it by "extends".
 */
#pragma once

#include "lib/edit/yaml-edit.h"

struct service_editor {
	struct yaml_editor yaml;
	const json_t *project;
	const char *service;
	/*
	 * If set, shared nodes are edited in place, and this array receives the services using
	 * them.
	 */
	json_t *sharers;
	/* True if a node had to be copied, or could not be edited, because it is shared. */
	bool met_sharing;
	/*
	 * True while removing a key. A shared map must then be copied, because a key that is merged
	 * with "<<" cannot be removed.
	 */
	bool removes;
};

/* True if a YAML node may be edited in place. For a map, `key` names the member to be edited. */
bool service_may_change(struct service_editor *editor, const struct syntax_node *node,
			const char *key);

/* Returns the YAML map that defines a service in one file, or NULL. */
struct syntax_node *service_node(const char *file, const char *name);

/*
 * Returns an editable map or list at a dotted key path (possibly "") in the service. A missing one
 * is created, and a shared one is copied. `file` must define the service. The patch fails if there
 * is no such place.
 */
struct syntax_node *service_claim(struct service_editor *editor, const char *file, const char *path,
				  enum syntax_type type);

/*
 * Prepares a node from service_claim() for editing, by copying its current value to every alias
 * that refers to it. For a map, `key` and `type` describe the member that will change.
 */
void service_unshare(struct service_editor *editor, struct syntax_node *node, const char *key,
		     enum syntax_type type);
