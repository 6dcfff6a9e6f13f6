/* What runs the engine. A rule asks its row here, and never for a runtime by name. */
#pragma once

#include "rules/plan/request.h"

struct runtime {
	const char *title;
	bool containers;	     /* False when the engine is an ordinary process. */
	const char *census_member;   /* Where the census describes it. */
	const struct format *format; /* What generate writes for it. */
	const char *gpus_since;	     /* The version from which --gpus does anything. */
};

const struct runtime *runtime_for(const struct request *request);
