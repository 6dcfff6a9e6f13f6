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

/*
 * Returns the "evidence" value that marks a process as being on the driver's list of clients, or
 * NULL if the driver has no such list.
 */
static const char *client_list_evidence(const json_t *device)
{
	if (j_get(device, "npu.contexts"))
		return "contexts";
	return j_get(device, "nvml_processes") ? "nvml" : NULL;
}

enum footprint footprint_of_tenants(const json_t *device, const json_t *tenants, int64_t *ret_bytes)
{
	int64_t bytes = UNKNOWN, listed = client_list_evidence(device) ? 0 : UNKNOWN;

	J_FOREACH(tenant, tenants) {
		listed += j_has(j_get(tenant, "evidence"), client_list_evidence(device));
		bytes = add_known(
			bytes, add_known(j_int(tenant, "gtt_bytes"), j_int(tenant, "vram_bytes")));
	}
	*ret_bytes = bytes;
	return footprint_on(device, json_array_size(tenants) > 0, listed, bytes);
}
