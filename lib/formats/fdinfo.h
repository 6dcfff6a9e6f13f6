/* The usage statistics that DRM and accel drivers put in /proc/PID/fdinfo. */
#pragma once

#include "lib/util.h"

/* What the driver does not report is UNKNOWN, or an empty string. */
struct fdinfo {
	char pdev[32];
	int64_t client_id;
	int64_t gtt_bytes; /* system memory, whatever the driver calls it */
	int64_t vram_bytes;
	int64_t evicted_vram_bytes; /* amdgpu moved it out of VRAM, and will move it back */
	int64_t engine_ns;	    /* over all engines */
	int64_t engine_cycles;	    /* likewise; xe counts these in place of time */
};

struct fdinfo fdinfo_parse(char *content);
