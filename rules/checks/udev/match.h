/* Which of a census's nodes a udev rules file touches at boot, and what it would make of them. */
#pragma once

#include "lib/census/census.h"
#include "lib/formats/udev-rules.h"

#define UDEV_COPY "/bin/cp -a $devnode " /* The directory follows. */

/* A rules file, as its rules see it. */
struct udev_file {
	const json_t *census;
	const json_t *rules;  /* After udev_match(). */
	const json_t *device; /* The one that --device names, or NULL. */
	bool world_access;    /* --access world was given. */
	const json_t *claims; /* From udev_claim_links(), for this file and those before it. */
};

/* The ids of accounts, by name; each answers UNKNOWN for one that it cannot find. */
struct accounts {
	int64_t (*user)(const char *name);
	int64_t (*group)(const char *name);
};

/* Gives each parsed rule "touches": {device, node, certain} for every node that it may match. */
void udev_match(json_t *rules, const json_t *census);

/* Adds to the object `claims` the links that these rules give each node, after udev_match(). */
void udev_claim_links(json_t *claims, const json_t *rules, const char *file);

/*
 * Changes the touched nodes to what they will be once the file is installed, and adds each new link
 * to `links` as {node, file}. `accounts` is NULL when the census is of another machine.
 */
void udev_foresee(const json_t *rules, const char *file, const json_t *census,
		  const struct accounts *accounts, json_t *links);

/* Whether udev's own rules run later, and undo an assignment to MODE or GROUP, or a setfacl. */
bool udev_undoes(const char *file, const json_t *term);
bool udev_sets_acl(const json_t *term);

/* The conditions that match just this node, whatever its number. */
const char *udev_pin(const json_t *device, const json_t *node);

/* A rule's text with those conditions in place of its own. Its ACTION and its assignments stay. */
const char *udev_rematched(const json_t *rule, const json_t *device, const json_t *node);

/* Whether a rule decides who may open a node. */
bool udev_sets_permissions(const json_t *rule);
