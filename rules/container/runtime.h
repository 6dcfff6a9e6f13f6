/*
 * The runtimes that can run an engine: Podman, Docker, or systemd alone. Rules test the properties
 * in struct runtime, and never a runtime's name.
 */
#pragma once

#include "rules/plan/request.h"

struct runtime {
	/* The value of --runtime, the name of the program, and the runtime's key in the census. */
	const char *name;
	const char *title;
	const struct format *format; /* The format that "generate" writes for this runtime. */
	unsigned rules;	 /* The RULE_* flag of the rules that apply only to this runtime. */
	bool containers; /* False when the engine is an ordinary process. */
	/*
	 * True if a daemon starts the containers. They then get none of the account's groups, and
	 * GPU requests are served by a vendor's container toolkit, not by CDI.
	 */
	bool daemon;
	const char *gpus_since; /* The first version in which --gpus has an effect. */
	const char *cdi_specs;	/* The census key that lists the CDI specs this runtime finds. */
	const char *cdi_gids_since; /* The first version that reads CDI 0.7. */
	const char *cdi_setting;    /* Advice on how to make the runtime search /etc/cdi. */
};

/* Returns the runtime with this name, or NULL. */
const struct runtime *runtime_named(const char *name);

/* Returns the requested runtime, or else the installed one. `census` may be NULL. */
const struct runtime *runtime_for(const struct request *request, const json_t *census);

/* Returns the runtime that will run a Compose file. */
const struct runtime *runtime_for_compose(const struct request *request, const json_t *census);
