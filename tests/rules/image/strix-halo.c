/*
 * Preloaded ahead of Mesa's drm-shim with AMDGPU_GPU_ID=gfx1150, this turns that GPU into the
 * reference host's gfx1151. Only the kernel's answers are made up; the heaps are RADV's own work.
 */
#include <amdgpu_drm.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdint.h>

#define MIB (UINT64_C(1) << 20)
#define VRAM (2048 * MIB)
#define GTT (116733 * MIB)

static struct drm_amdgpu_heap_info heap(uint64_t size)
{
	return (struct drm_amdgpu_heap_info){ .total_heap_size = size,
					      .usable_heap_size = size,
					      .max_allocation = size };
}

int ioctl(int fd, unsigned long request, ...)
{
	int (*shim)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
	va_list ap;

	va_start(ap, request);
	struct drm_amdgpu_info *info = va_arg(ap, void *);
	va_end(ap);
	if (request != DRM_IOCTL_AMDGPU_INFO)
		return shim(fd, request, info);

	union {
		uint64_t bytes;
		struct drm_amdgpu_info_vram_gtt sizes;
		struct drm_amdgpu_memory_info memory;
		struct drm_amdgpu_info_device device;
	} *answer = (void *)(uintptr_t)info->return_pointer; /* NOLINT(performance-no-int-to-ptr) */

	switch (info->query) {
	case AMDGPU_INFO_VRAM_USAGE:
	case AMDGPU_INFO_VIS_VRAM_USAGE:
		answer->bytes = 174 * MIB;
		return 0;
	case AMDGPU_INFO_GTT_USAGE:
		answer->bytes = 18523 * MIB;
		return 0;
	case AMDGPU_INFO_VRAM_GTT:
		answer->sizes = (struct drm_amdgpu_info_vram_gtt){ VRAM, VRAM, GTT };
		return 0;
	case AMDGPU_INFO_MEMORY:
		answer->memory =
			(struct drm_amdgpu_memory_info){ heap(VRAM), heap(VRAM), heap(GTT) };
		return 0;
	case AMDGPU_INFO_DEV_INFO:
		if (shim(fd, request, info) < 0)
			return -1;
		answer->device.device_id = 0x1586;
		answer->device.external_rev = 0xc1;
		return 0;
	default:
		return shim(fd, request, info);
	}
}
