#include "lib/census/footprint.h"

#define LOADED_BYTES (64 * MIB)

enum footprint footprint_on(const json_t *device, bool open, int64_t contexts, int64_t bytes)
{
	/*
	 * The driver's list of contexts is trusted over memory use, because just opening an NPU
	 * allocates a heap.
	 */
	if (contexts >= 0 ? contexts == 0 : !open || bytes == 0)
		return FOOTPRINT_NONE;
	if (bytes < 0 || bytes >= LOADED_BYTES || (contexts > 0 && j_is(device, "kind", "npu")))
		return FOOTPRINT_LOADED;
	return FOOTPRINT_BUFFERS;
}
