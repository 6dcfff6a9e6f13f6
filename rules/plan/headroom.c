#include "rules/plan/headroom.h"

#include "lib/census/census.h"

/* What a redeploy gives back: the running engine stops before the new one starts. */
struct own {
	int64_t gtt, vram, host;
	int64_t memory_max;
};

static struct own own_memory(const json_t *device, const json_t *service, const char *unit)
{
	const json_t *running = j_find(j_get(service, "units"), "name", text("%s.service", unit));
	const char *inside = text("%s/", j_show(running, "cgroup"));
	struct own own = { .memory_max = j_int(running, "memory_max_bytes") };

	/* By cgroup, since another account may have a unit of the same name. */
	J_FOREACH(tenant, j_get(device, "tenants"))
		if (running && startswith(text("%s/", j_show(tenant, "cgroup")), inside)) {
			own.gtt = add_known(own.gtt, j_int(tenant, "gtt_bytes"));
			own.vram = add_known(own.vram, j_int(tenant, "vram_bytes"));
			own.host = add_known(own.host, j_int(tenant, "host_bytes"));
		}
	if (j_int(running, "anon_bytes") >= 0)
		own.host = j_int(running, "anon_bytes");
	return own;
}

static int64_t room_left(int64_t total, int64_t used, int64_t own)
{
	return total < 0 || used < 0 ? UNKNOWN : max64(total - max64(used - own, 0), 0);
}

static void lower_to(struct headroom *room, int64_t bytes, const char *limit)
{
	if (bytes >= 0 && bytes < room->bytes) {
		room->bytes = bytes;
		room->limited_by = limit;
	}
}

int64_t gtt_ceiling(const json_t *census, const json_t *device)
{
	int64_t total = j_int(device, "memory.gtt_total_bytes"),
		ttm = j_int(census, "host.ttm.limit_bytes");

	if (j_true(census, "host.ttm.unreadable"))
		return UNKNOWN;
	return ttm < 0 ? total : min64(total, ttm);
}

static int64_t free_vram(const json_t *device, const struct own *own)
{
	return room_left(j_int(device, "memory.vram_total_bytes"),
			 j_int(device, "memory.vram_used_bytes"), own->vram);
}

static int64_t vulkan_budget(const json_t *device, const struct own *own)
{
	bool all_heaps = j_true(device, "integrated");
	int64_t sum = UNKNOWN;

	J_FOREACH(heap, j_get(device_vulkan(device), "heaps")) {
		if (!all_heaps && !j_true(heap, "device_local"))
			continue;
		if (j_int(heap, "budget_bytes") < 0)
			return UNKNOWN;
		sum = add_known(sum, j_int(heap, "budget_bytes"));
	}
	return sum < 0 ? UNKNOWN : sum + own->vram + (all_heaps ? own->gtt : 0);
}

/* Free GTT is a quota; the pages behind it come out of the RAM that is available. */
static void limit_apu(struct headroom *room, const json_t *census, const json_t *device,
		      const struct own *own)
{
	int64_t quota = room_left(gtt_ceiling(census, device),
				  j_int(device, "memory.gtt_used_bytes"), own->gtt);
	int64_t carve_out = free_vram(device, own);

	if (quota < 0 || carve_out < 0 || room->bytes < 0) {
		room->bytes = UNKNOWN;
		return;
	}
	room->bytes = add_known(room->bytes, j_int(census, "host.memory.gpu_reclaim_bytes"));
	lower_to(room, quota, "gtt");
	room->bytes += carve_out;
}

static void limit_cpu(struct headroom *room, const json_t *service, const struct own *own)
{
	lower_to(room,
		 room_left(j_int(service, "memory_limit.max_bytes"),
			   max64(j_int(service, "memory_limit.used_bytes"), 0), own->host),
		 "cgroup");
	lower_to(room, own->memory_max, "cgroup");
}

static void limit_discrete(struct headroom *room, const json_t *device, const struct own *own)
{
	room->bytes = free_vram(device, own);
	room->limited_by = "vram";
	if (room->bytes < 0) {
		room->bytes = room->budget_bytes;
		room->limited_by = "vulkan-budget";
	}
}

struct headroom headroom_of(const json_t *census, const json_t *device, const json_t *service,
			    const char *unit)
{
	struct own own = own_memory(device, service, unit);
	int64_t available = j_int(census, "host.memory.available_bytes");
	struct headroom room = {
		.bytes = available < 0 ? UNKNOWN : available + own.host + own.gtt,
		.limited_by = "host-ram",
		.budget_bytes = vulkan_budget(device, &own),
		.own_bytes = own.vram + (j_false(device, "integrated") ? 0 : own.gtt + own.host),
	};

	room.host_bytes = room.bytes;
	if (!device)
		limit_cpu(&room, service, &own);
	else if (j_false(device, "integrated"))
		limit_discrete(&room, device, &own);
	else if (!j_true(device, "integrated"))
		room.bytes = UNKNOWN;
	else if (j_is(device, "driver", "amdgpu"))
		limit_apu(&room, census, device, &own);
	lower_to(&room, room.budget_bytes, "vulkan-budget");
	if (room.bytes < 0)
		room.limited_by = NULL;
	return room;
}
