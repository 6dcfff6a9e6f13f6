/* Parses the usage statistics that DRM and accel drivers report in /proc/PID/fdinfo. */
#pragma once

#include "lib/util.h"

/* Values that the driver does not report are UNKNOWN or an empty string. */
struct fdinfo {
	char pdev[32];
	int64_t client_id;
	int64_t gtt_bytes; /* system memory, whatever the driver calls it */
	int64_t vram_bytes;
	int64_t evicted_vram_bytes; /* memory that amdgpu has temporarily moved out of VRAM */
	int64_t engine_ns;	    /* busy time, summed over all GPU engines */
	int64_t engine_cycles;	    /* busy cycles, which xe reports instead of busy time */
};

struct fdinfo fdinfo_parse(char *content);
