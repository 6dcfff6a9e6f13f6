/*
 * Finds the place at which one service of a project can be changed without changing the others,
 * with which it may share anchors and bases.
 */
#pragma once

#include "lib/edit/yaml-edit.h"

struct service_editor {
	struct yaml_editor yaml;
	const json_t *project;
	const char *service;
	/* If this is set, shared nodes are changed where they are, and it gets all who use them. */
	json_t *sharers;
	bool met_sharing; /* Something had to be copied, or could not be changed, for being shared.
			   */
	bool removes;	  /* A shared map must be copied, since a merged key cannot be removed. */
};

/* Whether a node may be changed where it is. For a map, `key` names the member in question. */
bool service_may_change(struct service_editor *editor, const struct syntax_node *node,
			const char *key);

/* The map of a service in one file, or NULL. */
struct syntax_node *service_node(const char *file, const char *name);

/*
 * Returns a collection of the service that may be changed, at a path of keys joined by dots, which
 * may be "". One that is absent is made, and one that is shared is copied. `file` defines the
 * service. The patch fails if there is no such place.
 */
struct syntax_node *service_claim(struct service_editor *editor, const char *file, const char *path,
				  enum syntax_type type);

/*
 * Prepares a node that service_claim() led to for a change, by giving its present value to all who
 * refer to it. For a map, `key` is the member that changes, and `type` is that member's.
 */
void service_unshare(struct service_editor *editor, struct syntax_node *node, const char *key,
		     enum syntax_type type);
