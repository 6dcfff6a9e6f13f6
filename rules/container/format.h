/* A kind of file that describes a container: how it is read and written, and how a fix is spelt. */
#pragma once

#include "rules/container/container.h"
#include "rules/host.h"

/* What a fix may ask the user to set. */
enum setting_kind {
	SETTING_DEVICE, /* A path or a CDI name. */
	SETTING_GPU,	/* A request for an NVIDIA GPU, by its UUID or as "all". */
	SETTING_GROUP,
	SETTING_IMAGE,
	SETTING_NETWORK,
	SETTING_OCI_RUNTIME,
	SETTING_PORT,
	SETTING_USER,
	SETTING_USERNS,
};

struct change {
	enum setting_kind kind;
	const char *value;	       /* Several devices are given a line each. */
	const struct origin *replaced; /* The value that it takes the place of, or NULL. */
};

struct format {
	const char *name; /* A parsed file has it as its "format"; one without is a Quadlet. */
	const char *noun; /* What messages call one of its containers. */
	unsigned rules;	  /* The flag of the rules that are about it alone. */

	/* From a parsed file, of which the container keeps what it needs. */
	struct container *(*read)(const json_t *parsed, const struct host *host);

	/* Its templates are filled in with the new object that this returns. */
	json_t *(*values)(const struct container *container, const struct host *host);
	bool long_mounts; /* The paths of a mount may hold colons. */

	/* The line that makes a change, and where a new line goes. */
	const char *(*line)(struct change change, const struct container *container,
			    const struct host *host);
	const char *place;
};

extern const struct format quadlet_format, compose_format, command_format, service_format;

const struct format *format_of(const json_t *parsed);

/* The host as that file's container has it: with its runtime, and under its account. */
struct host format_host(const json_t *parsed, const struct request *request, json_t *census);

/* The container of a parsed file, with all that the host's runtime makes of it. */
struct container *format_read(const json_t *parsed, const struct host *host);
