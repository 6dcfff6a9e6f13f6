/*
 * Works out which device nodes of a census a udev rules file matches at boot, and how it changes
 * them.
 */
#pragma once

#include "lib/census/census.h"
#include "lib/formats/udev-rules.h"

#define UDEV_COPY "/bin/cp -a $devnode " /* The target directory is appended. */

/* A udev rules file, with the context that the udev checks need. */
struct udev_file {
	const json_t *census;
	const json_t *rules;  /* The parsed rules, annotated by udev_match(). */
	const json_t *device; /* The device that --device names, or NULL. */
	bool world_access;    /* --access world was given. */
	const json_t *claims; /* From udev_claim_links(), for this file and those before it. */
};

/* Functions that look up a UID or GID by name. Each returns UNKNOWN if there is no such name. */
struct accounts {
	int64_t (*user)(const char *name);
	int64_t (*group)(const char *name);
};

/*
 * Adds to each parsed rule an array "touches", with {device, node, certain} for every device node
 * that the rule may match.
 */
void udev_match(json_t *rules, const json_t *census);

/*
 * Records in the object `claims` the symlinks that these rules give each device node. Call
 * udev_match() first.
 */
void udev_claim_links(json_t *claims, const json_t *rules, const char *file);

/*
 * Updates the matched device nodes in the census to their state once the file is installed, and
 * adds each new symlink to `links` as {node, file}. `accounts` is NULL when the census is from
 * another machine.
 */
void udev_simulate(const json_t *rules, const char *file, const json_t *census,
		   const struct accounts *accounts, json_t *links);

/*
 * True if udev's stock rules run after `file` and override this MODE, GROUP or setfacl assignment.
 */
bool udev_undoes(const char *file, const json_t *term);
bool udev_sets_acl(const json_t *term);

/* Returns udev conditions that match only this device node, whatever its number. */
const char *udev_node_conditions(const json_t *device, const json_t *node);

/*
 * Returns the text of a rule with its conditions replaced by those of udev_node_conditions(). The
 * ACTION condition and the assignments are kept.
 */
const char *udev_rule_for_node(const json_t *rule, const json_t *device, const json_t *node);

/* True if a udev rule changes who may open a device node. */
bool udev_sets_permissions(const json_t *rule);
