#include "rules/plan/headroom.h"

#include "lib/census/census.h"

/*
 * Memory of the running engine. It counts as free, since that engine stops before the new one
 * starts.
 */
struct own_memory {
	int64_t gtt, vram, host;
	int64_t memory_max;
};

/* Compares cgroups and not unit names, because another account may have a unit of the same name. */
static bool belongs_to(const json_t *tenant, const json_t *unit)
{
	return j_get(unit, "cgroup") && startswith(text("%s/", j_show(tenant, "cgroup")),
						   text("%s/", j_show(unit, "cgroup")));
}

static struct own_memory own_memory_of(const struct placement *place)
{
	const json_t *unit = place->running;
	struct own_memory own = { .memory_max = j_int(unit, "memory_max_bytes") };

	J_FOREACH(tenant, j_get(place->device, "tenants"))
		if (belongs_to(tenant, unit)) {
			own.gtt = add_known(own.gtt, j_int(tenant, "gtt_bytes"));
			own.vram = add_known(own.vram, j_int(tenant, "vram_bytes"));
			own.host = add_known(own.host, j_int(tenant, "host_bytes"));
		}
	if (j_int(unit, "anon_bytes") >= 0)
		own.host = j_int(unit, "anon_bytes");
	return own;
}

/* Returns the sum of `key` over the device's processes (tenants) that are outside the unit. */
static int64_t held_by_others(const struct placement *place, const char *key)
{
	const json_t *unit = place->running;
	int64_t sum = 0;

	J_FOREACH(tenant, j_get(place->device, "tenants"))
		if (!belongs_to(tenant, unit))
			sum = add_known(sum, j_int(tenant, key));
	return sum;
}

static int64_t room_left(int64_t total, int64_t used, int64_t own)
{
	return total < 0 || used < 0 ? UNKNOWN : max64(total - max64(used - own, 0), 0);
}

/* Adds two sizes. Unlike with add_known(), the sum is unknown if `bytes` is unknown. */
static int64_t plus(int64_t bytes, int64_t more)
{
	return bytes < 0 ? UNKNOWN : add_known(bytes, more);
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
	int64_t total = j_int(device, "memory.gtt_total_bytes");
	int64_t ttm = j_int(census, "host.ttm.limit_bytes");

	if (j_true(census, "host.ttm.unreadable"))
		return UNKNOWN;
	return ttm < 0 ? total : min64(total, ttm);
}

bool is_partitioned(const json_t *device)
{
	return in_words("DPX TPX QPX CPX", j_str(device, "compute_partition"));
}

/* MemAvailable leaves out TTM's page pool and ZFS's cache, which both shrink on demand. */
static int64_t reclaimable_ram(const json_t *census)
{
	return add_known(j_int(census, "host.memory.gpu_reclaim_bytes"),
			 j_int(census, "host.memory.zfs_reclaim_bytes"));
}

static int64_t free_vram(const json_t *device, int64_t own)
{
	return room_left(j_int(device, "memory.vram_total_bytes"),
			 j_int(device, "memory.vram_used_bytes"), own);
}

static int64_t free_gtt(const struct placement *place, const struct own_memory *own)
{
	return room_left(gtt_ceiling(place->census, place->device),
			 j_int(place->device, "memory.gtt_used_bytes"), own->gtt);
}

/* Returns the sum of `key` over the Vulkan heaps that can hold a model. */
static int64_t sum_of_heaps(const json_t *device, const char *key)
{
	int64_t sum = UNKNOWN;

	J_FOREACH(heap, j_get(device_vulkan(device), "heaps")) {
		if (!j_true(device, "integrated") && !j_true(heap, "device_local"))
			continue;
		if (j_int(heap, key) < 0)
			return UNKNOWN;
		sum = add_known(sum, j_int(heap, key));
	}
	return sum;
}

static int64_t vulkan_budget(const struct placement *place, const struct own_memory *own)
{
	int64_t budget = sum_of_heaps(place->device, "budget_bytes");
	int64_t size = sum_of_heaps(place->device, "size_bytes");

	if (budget < 0 || !j_true(place->device, "integrated"))
		return plus(budget, own->vram);
	/* RADV takes an APU's budget from its GTT. The other drivers take it from MemAvailable. */
	if (!j_is(place->device, "driver", "amdgpu") && budget < size)
		budget = min64(add_known(budget, reclaimable_ram(place->census)), size);
	return budget + own->vram + own->gtt;
}

/* Returns the headroom in system RAM. The limit_*() functions then adjust it for the device. */
static struct headroom room_in_ram(const struct placement *place, const struct own_memory *own)
{
	const json_t *memory = j_get(place->census, "host.memory");
	int64_t available = plus(j_int(memory, "available_bytes"), own->host + own->gtt);
	struct headroom room = {
		.bytes = plus(available, reclaimable_ram(place->census)),
		.limited_by = "host-ram",
		.capacity_bytes = j_int(memory, "total_bytes"),
		/* More of ZFS's cache becomes evictable as it is written out. */
		.hard_limit_bytes = plus(available, add_known(j_int(memory, "gpu_reclaim_bytes"),
							      j_int(memory, "zfs_arc_bytes"))),
		.budget_bytes = vulkan_budget(place, own),
		.own_bytes = own->vram + own->gtt + own->host,
	};

	room.host_bytes = room.bytes;
	return room;
}

static void limit_cpu(struct headroom *room, const json_t *service, const struct own_memory *own)
{
	lower_to(room,
		 room_left(j_int(service, "memory_limit.max_bytes"),
			   max64(j_int(service, "memory_limit.used_bytes"), 0), own->host),
		 "cgroup");
	lower_to(room, own->memory_max, "cgroup");
	if (streq(room->limited_by, "cgroup"))
		room->hard_limit_bytes = room->bytes;
}

/*
 * HIP allocates from one pool, either the reserved VRAM (carve-out) or GTT. The pool's size shows
 * which.
 */
static void limit_hip_on_apu(struct headroom *room, const json_t *device, int64_t carve_out)
{
	int64_t pool = j_int(device, "memory.kfd_pool_bytes");
	int64_t vram = j_int(device, "memory.vram_total_bytes");

	if (pool == vram) {
		room->bytes = carve_out;
		room->limited_by = "vram";
		room->capacity_bytes = vram;
	} else if (pool < 0 && vram >= j_int(device, "memory.gtt_total_bytes")) {
		/* The census lacks the size, and kernels differ in which pool they choose here. */
		room->bytes = UNKNOWN;
	} else {
		lower_to(room, pool, "gtt");
	}
}

/* Free GTT is a quota; the pages behind it come out of the RAM that is available. */
static void limit_apu(struct headroom *room, const struct placement *place,
		      const struct own_memory *own)
{
	int64_t quota = free_gtt(place, own), carve_out = free_vram(place->device, own->vram);

	room->capacity_bytes =
		plus(room->capacity_bytes, j_int(place->device, "memory.vram_total_bytes"));
	if (quota < 0 || carve_out < 0 || room->bytes < 0) {
		room->bytes = UNKNOWN;
		return;
	}
	lower_to(room, quota, "gtt");
	/* This holds for HIP too, where an engine can ask for managed memory outside the pool. */
	room->hard_limit_bytes = min64(room->hard_limit_bytes, quota) + carve_out;
	if (backend_is(place->backend, "hip"))
		limit_hip_on_apu(room, place->device, carve_out);
	else
		room->bytes += carve_out;
}

static bool sees_every_tenant(struct headroom *room, const struct placement *place)
{
	room->needs_root = j_false(place->census, "tenants.complete");
	return j_true(place->census, "tenants.complete");
}

/* For drivers that do not report the VRAM in use, adds up the use of each process. */
static void limit_by_tenants(struct headroom *room, const struct placement *place, int64_t total)
{
	bool counted = j_count(place->device, "tenants") == 0;

	J_FOREACH(tenant, j_get(place->device, "tenants"))
		counted |= j_int(tenant, "vram_bytes") >= 0;
	room->capacity_bytes = total;
	room->bytes = UNKNOWN;
	if (sees_every_tenant(room, place) && counted)
		room->bytes = room_left(total, held_by_others(place, "vram_bytes"), 0);
}

static void limit_radeon(struct headroom *room, const struct placement *place,
			 const struct own_memory *own)
{
	int64_t whole_card = room->bytes;

	/* The kernel puts in GTT what does not fit in VRAM. That is slow, but it works. */
	room->hard_limit_bytes = plus(whole_card, free_gtt(place, own));
	if (is_partitioned(place->device)) {
		limit_by_tenants(room, place, j_int(place->device, "memory.kfd_pool_bytes"));
		lower_to(room, whole_card, "vram");
	} else if (device_asleep(place->device) && !sees_every_tenant(room, place)) {
		room->bytes = UNKNOWN;
	} else {
		/*
		 * A suspended card has evicted its VRAM. Each process gets its part back when it
		 * next uses the GPU.
		 */
		room->bytes = room_left(whole_card, held_by_others(place, "evicted_vram_bytes"), 0);
	}
}

static int64_t own_vram_in(const json_t *instance, const struct placement *place)
{
	const json_t *tenants = j_get(place->device, "tenants");
	int64_t sum = 0;

	J_FOREACH(process, j_get(instance, "nvml_processes"))
		if (belongs_to(j_find_int(tenants, "pid", j_int(process, "pid")), place->running))
			sum = add_known(sum, j_int(process, "vram_bytes"));
	return sum;
}

/* A process gets one MIG instance, and none of the memory of the others. */
static void limit_mig(struct headroom *room, const struct placement *place)
{
	room->bytes = UNKNOWN;
	room->needs_root = !j_get(place->device, "mig.instances");
	J_FOREACH(instance, j_get(place->device, "mig.instances")) {
		int64_t own = own_vram_in(instance, place), bytes = free_vram(instance, own);
		bool best_yet = !room->mig_instance || bytes > room->bytes;

		if (place->mig_instance ? instance != place->mig_instance : !best_yet)
			continue;
		room->mig_instance = instance;
		room->bytes = bytes;
		room->capacity_bytes = j_int(instance, "memory.vram_total_bytes");
		room->own_bytes = own;
	}
}

/* To unprivileged users, i915 reports all VRAM as free, and so does the Vulkan budget. */
static bool hides_its_use(const json_t *device)
{
	if (j_get(device, "memory.vram_used_bytes"))
		return false;
	return j_is(device, "driver", "i915") ||
	       (j_is(device, "driver", "xe") && j_get(device, "memory.vram_total_bytes"));
}

static void limit_discrete(struct headroom *room, const struct placement *place,
			   const struct own_memory *own)
{
	const json_t *device = place->device;
	int64_t total = j_int(device, "memory.vram_total_bytes");

	room->bytes = free_vram(device, own->vram);
	room->limited_by = "vram";
	room->capacity_bytes = total < 0 ? sum_of_heaps(device, "size_bytes") : total;
	room->hard_limit_bytes = UNKNOWN;
	room->own_bytes = own->vram;
	if (j_true(device, "mig.enabled")) {
		limit_mig(room, place);
	} else if (hides_its_use(device)) {
		limit_by_tenants(room, place, room->capacity_bytes);
	} else if (room->bytes < 0) {
		room->bytes = room->budget_bytes;
		room->limited_by = "vulkan-budget";
	} else if (j_is(device, "driver", "amdgpu")) {
		limit_radeon(room, place, own);
	} else if (j_is(device, "driver", "nvidia")) {
		/* Intel's drivers and Windows page VRAM out to make room. NVIDIA's does not. */
		room->hard_limit_bytes = room->bytes;
	}
}

struct headroom headroom_of(const struct placement *place)
{
	const json_t *device = place->device;
	struct own_memory own = own_memory_of(place);
	struct headroom room = room_in_ram(place, &own);

	if (!device)
		limit_cpu(&room, place->service, &own);
	else if (j_false(device, "integrated"))
		limit_discrete(&room, place, &own);
	else if (!j_true(device, "integrated"))
		room.bytes = room.capacity_bytes = UNKNOWN;
	else if (j_is(device, "driver", "amdgpu"))
		limit_apu(&room, place, &own);
	else if (is_nvidia(device)) /* CUDA can force other programs into swap. */
		room.hard_limit_bytes = UNKNOWN;

	if (backend_is(place->backend, "vulkan"))
		lower_to(&room, room.budget_bytes, "vulkan-budget");
	if (room.bytes < 0) {
		room.limited_by = NULL;
		room.hard_limit_bytes = UNKNOWN;
	}
	return room;
}

int64_t device_capacity(const json_t *census, const json_t *device)
{
	int64_t bytes = UNKNOWN, ceiling = gtt_ceiling(census, device);

	J_FOREACH(instance, j_get(device, "mig.instances"))
		bytes = max64(bytes, j_int(instance, "memory.vram_total_bytes"));
	if (j_true(device, "mig.enabled"))
		return bytes;
	bytes = headroom_of(&(struct placement){ census, device }).capacity_bytes;
	return j_true(device, "integrated") && ceiling >= 0 ?
		       min64(bytes, plus(ceiling, j_int(device, "memory.vram_total_bytes"))) :
		       bytes;
}
