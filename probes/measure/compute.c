#include "probes/measure/compute.h"

#include <inttypes.h>

#include "lib/census/census.h"
#include "lib/pool.h"

#define BUFFER_BLIND (256 * MIB) /* Size of the test buffer if the free memory is unknown. */
#define FREE_SHARE 3		 /* The test buffer takes at most a third of the free memory. */

const char *vulkan_names(const json_t *device)
{
	const json_t *node = device_node(device, "render");

	return node ? text("%s,%s:%s", device_id(device), j_show(node, "major"),
			   j_show(node, "minor")) :
		      device_id(device);
}

int64_t spare_bytes(const json_t *census, const json_t *device)
{
	int64_t free_bytes = j_int(census, "host.memory.available_bytes");

	if (j_false(device, "integrated"))
		free_bytes = j_get(device, "memory.vram_used_bytes") ?
				     max64(j_int(device, "memory.vram_total_bytes") -
						   j_int(device, "memory.vram_used_bytes"),
					   0) :
				     UNKNOWN;
	return free_bytes < 0 ? BUFFER_BLIND : free_bytes / FREE_SHARE;
}

json_t *compute_words(const json_t *census, const json_t *device)
{
	return pool_json(json_pack("[s o o]", "compute", j_string(vulkan_names(device)),
				   j_string(text("%" PRId64, spare_bytes(census, device)))));
}

json_t *compute_result(json_t *answers)
{
	json_t *result = j_get(answers, "compute");

	if (result)
		j_set(result, "kernels", j_object(answers, "kernels"));
	json_object_del(answers, "kernels");
	return result;
}
