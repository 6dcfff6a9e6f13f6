/* What runs the engine. A rule asks its row here, and never for a runtime by name. */
#pragma once

#include "rules/plan/request.h"

struct runtime {
	const char *name; /* For --runtime. It is also its program, and its member of the census. */
	const char *title;
	const struct format *format; /* What generate writes for it. */
	unsigned rules;		     /* The flag of the rules that are about it alone. */
	bool containers;	     /* False when the engine is an ordinary process. */
	/*
	 * A daemon starts its containers. They get none of the account's groups, and a vendor's
	 * toolkit, not CDI, serves a request for a GPU.
	 */
	bool daemon;
	const char *gpus_since;	    /* The version from which --gpus does anything. */
	const char *cdi_specs;	    /* Where the census lists those that it finds. */
	const char *cdi_gids_since; /* The first version that reads CDI 0.7. */
	const char *cdi_setting;    /* What makes it look in /etc/cdi. */
};

/* NULL for a name that is none of them. */
const struct runtime *runtime_named(const char *name);

/* The one that was asked for, or else the one that is installed. `census` may be NULL. */
const struct runtime *runtime_for(const struct request *request, const json_t *census);

/* The one that will run a Compose file. */
const struct runtime *runtime_for_compose(const struct request *request, const json_t *census);
