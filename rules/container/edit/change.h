/* What a fix asks to change in a container, whichever format defines it. */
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
	const char *value;	       /* NULL only removes `replaced`. */
	const struct origin *replaced; /* NULL only adds `value`. It may be of another kind. */
};

struct changes {
	LIST(struct change) list;
};

/* The edits that carry changes out, as in lib/edit/patch.h. */
struct file_edits {
	json_t *own; /* They affect this container alone. NULL if that cannot be done. */
	/* Where the setting is shared: the edits of its one definition, and who all uses that. */
	json_t *shared, *sharers;
	const char *project, *name; /* For a Compose service: what tells it from all others. */
};

void changes_add(struct changes *changes, enum setting_kind kind, const char *value,
		 const struct origin *replaced);

/* The same, for a list that has only this change. */
struct changes one_change(enum setting_kind kind, const char *value, const struct origin *replaced);

/* The long option of "run" for a kind, without its dashes; NULL for an operand. */
const char *setting_option(enum setting_kind kind);

/* The origin of a setting, or NULL if it is not set or only the image sets it. */
const struct origin *origin_of_setting(const struct setting *setting);
const struct origin *origin_of_variable(const struct container *container, const char *name);
