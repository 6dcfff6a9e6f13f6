/* Describes the changes that a fix makes to a container, independent of its file format. */
#pragma once

#include "rules/container/container.h"

enum setting_kind {
	SETTING_ARGUMENT, /* Words for the engine's command line, separated by spaces. */
	SETTING_DEVICE,	  /* A path or a CDI name. */
	SETTING_GPU,	  /* A request for an NVIDIA GPU, by its UUID or as "all". */
	SETTING_GROUP,
	SETTING_IMAGE,
	SETTING_MOUNT, /* SOURCE:TARGET:OPTIONS */
	SETTING_NETWORK,
	SETTING_OCI_RUNTIME,
	SETTING_PORT,
	SETTING_USER,
	SETTING_USERNS,
	SETTING_VARIABLE, /* NAME=VALUE */
};

struct change {
	enum setting_kind kind;
	const char *value; /* The new value; NULL to just remove `replaced`. */
	/* The setting to replace, which may be of another kind; NULL to just add `value`. */
	const struct origin *replaced;
};

struct changes {
	LIST(struct change) list;
};

/* The file edits that apply a list of changes; see lib/edit/patch.h. */
struct file_edits {
	json_t *own; /* Edits that affect only this container; NULL if that is not possible. */
	/*
	 * For a shared setting: the edits to its common definition, and the services that use it.
	 */
	json_t *shared, *sharers;
	/* For a Compose service: its project's files and its name, which together identify it. */
	const char *project, *name;
};

void changes_add(struct changes *changes, enum setting_kind kind, const char *value,
		 const struct origin *replaced);

/* Returns a list that holds just one change. */
struct changes one_change(enum setting_kind kind, const char *value, const struct origin *replaced);

/* Returns the long "run" option for a kind of setting, without dashes; NULL for an operand. */
const char *setting_option(enum setting_kind kind);

/* The functions below return the origin of a setting, or NULL if it is unset or only the image sets
 * it. */
const struct origin *origin_of_setting(const struct setting *setting);
const struct origin *origin_of_variable(const struct container *container, const char *name);
