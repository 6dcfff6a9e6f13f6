/* A kind of file that describes a container: how it is read and written, and how a fix is spelt. */
#pragma once

#include "rules/container/container.h"
#include "rules/host.h"

/* What a fix may ask the user to set. */
enum setting_kind {
	SETTING_DEVICE,
	SETTING_GROUP,
	SETTING_USER,
};

struct format {
	/* From a parsed file, of which the container keeps what it needs. */
	struct container *(*read)(const json_t *parsed, const struct host *host);

	/* The file is this template, filled in with the new object that `values` returns. */
	const char *template;
	json_t *(*values)(const struct container *container, const struct host *host);

	/* The line that sets something for this host's runtime, and where a new line goes. */
	const char *(*line)(enum setting_kind kind, const char *value, const struct host *host);
	const char *place;
};

extern const struct format quadlet_format;
