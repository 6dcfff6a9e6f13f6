#include "rules/diff/fields.h"

static int compare_strings(const json_t *a, const json_t *b)
{
	return strcmp(json_string_value(a), json_string_value(b));
}

/* Formats an array's items or an object's members as a sorted list. NULL if there are none. */
static const char *show_set(const json_t *all, const char *(*show)(const char *, const json_t *))
{
	json_auto_t *words = json_array();
	const char *key;
	json_t *member;

	J_FOREACH(item, all)
		j_add_once(words, show(NULL, item));
	json_object_foreach((json_t *)all, key, member)
		j_add_once(words, show(key, member));
	j_sort(words, compare_strings);
	return json_array_size(words) ? j_join(words, ", ") : NULL;
}

static const char *word_of(const char *key, const json_t *value)
{
	return either(key, j_show(value, ""));
}

static const char *setting_of(const char *key, const json_t *value)
{
	value = json_is_object(value) ? j_get(value, "value") : value;
	return key && value ? text("%s=%s", key, j_show(value, "")) : key;
}

static const char *vulkan_driver_of(const char *key, const json_t *entry)
{
	return text("%s (%s)", j_show(entry, "driver_version"), j_show(entry, "driver"));
}

static const char *spec_of(const char *key, const json_t *spec)
{
	if (j_get(spec, "error"))
		return text("%s (unreadable)", j_show(spec, "path"));
	return text("%s (%s%s)", j_show(spec, "path"), j_show(spec, "version"),
		    j_count(spec, "missing") ? ", stale" : "");
}

static const char *firmware_of(const char *key, const json_t *file)
{
	return either(j_str(file, "version"), path_name(j_str(file, "path")));
}

static const char *show_words(const json_t *value)
{
	return show_set(value, word_of);
}

static const char *show_settings(const json_t *value)
{
	return show_set(value, setting_of);
}

static const char *show_vulkan(const json_t *value)
{
	return show_set(value, vulkan_driver_of);
}

static const char *show_specs(const json_t *value)
{
	return show_set(value, spec_of);
}

static const char *show_firmware(const json_t *value)
{
	return show_set(value, firmware_of);
}

/*
 * User entries in the ACL of a uaccess node are left out, because logind changes them at each
 * login.
 */
static const char *show_permissions(const json_t *node)
{
	const char *s =
		text("%s:%s %s", either(j_str(node, "owner"), j_show(node, "uid")),
		     either(j_str(node, "group"), j_show(node, "gid")), j_show(node, "mode"));

	J_FOREACH(entry, j_get(node, "acl"))
		if (j_is(entry, "type", "user") ? !j_true(node, "uaccess") :
						  j_int(entry, "id") != j_int(node, "gid"))
			s = text("%s %s:%s:%s", s, j_show(entry, "type"), j_show(entry, "id"),
				 j_show(entry, "permissions"));
	return j_get(node, "mode") ? s : NULL;
}

static const char *show_giga(const json_t *value)
{
	return text("%.0f", j_real(value, "") / 1e9);
}

static const char *show_microseconds(const json_t *value)
{
	return text("%.1f", j_real(value, "") * 1e6);
}

/* clang-format off */
#define SPEED    { "check", "this changes the speed forecast" }
#define FIT      { "check", "this changes the memory available to an engine" }
#define DOCKER { "check", "this affects how a container gets its GPU" }
#define ACCESS   { "check", "this affects whether the service can open its device nodes" }
#define ROOTLESS { "check", "rootless units depend on this" }
#define MEMLOCK  { "check", "an NPU's buffers count against this limit" }
#define NPU      { "verify", "the NPU's firmware, driver and runtime must be compatible" }
#define NVIDIA   { "check", "the kernel module, the libraries and the CDI spec must have the same version" }

const struct diff_field host_fields[] = {
	{ "kernel", "host.kernel", NULL, { "verify", "the GPU and NPU drivers change with the kernel" } },
	{ "kernel options", "host.kernel_options", "modules",
	  { "check", "kernel options set memory limits, and can disable a device" }, show_settings },
	{ "blacklisted modules", "host.blacklist", "modules",
	  { "check", "a blacklisted driver does not load at boot" }, show_words },
	{ "RAM", "host.memory.total_bytes", NULL, FIT },
	{ "TTM limit", "host.ttm.limit_bytes", NULL, FIT },
	{ "SELinux", "host.selinux.mode", NULL, ACCESS },
	{ "SELinux booleans", "host.selinux.booleans", "host", ACCESS, show_settings },
	{ "path of tts-preflight", "host.tool_path", NULL,
	  { "regenerate", "the ExecStartPre= check of a generated unit uses the old path" } },
	{ "Vulkan loader", "vulkan.loader_version", NULL, { "none", "a container image has its own loader" } },
	{ "NVIDIA module", "nvidia.module_version", NULL, NVIDIA },
	{ "NVIDIA libraries", "nvidia.library_version", NULL, NVIDIA },
	{ "CUDA", "nvidia.cuda_version", NULL, { "check", "an image must not need a newer CUDA" } },
	{ "CDI specs", "cdi", "cdi", { "check", "Podman needs a CDI spec to pass an NVIDIA GPU" }, show_specs },
	{ "XRT installed", "xrt.installed", NULL, NPU },
	{ "XRT", "xrt.version", NULL, NPU },
	{ "XRT's NPU plugin", "xrt.plugin", NULL, NPU },
	{ "Podman installed", "podman.installed", NULL, { "check", "every Quadlet needs Podman" } },
	{ "Podman", "podman.version", NULL,
	  { "check", "Quadlet drops a unit that has a key it does not know" } },
	{ "Podman's runtime", "podman.runtime", NULL,
	  { "check", "only crun keeps the account's groups" } },
	{ "Docker", "docker.version", NULL, DOCKER },
	{ "Docker's mode", "docker.mode", NULL, ACCESS },
	{ "Docker's runtimes", "docker.runtimes", NULL, DOCKER, show_words },
	{ "Docker's CDI directories", "docker.cdi_directories", NULL, DOCKER, show_words },
	{ "Docker's cgroup driver", "docker.cgroup_driver", NULL, DOCKER },
	{ "Docker Compose", "docker.compose_version", NULL, DOCKER },
	{ "NVIDIA's container toolkit", "toolkit.nvidia.version", NULL, DOCKER },
	{},
};

const struct diff_field service_fields[] = {
	{ "the account's groups", "groups", NULL, ACCESS, show_words },
	{ "the user manager's groups", "manager.groups", NULL, ACCESS, show_words },
	{ "memlock limit", "manager.memlock_bytes", NULL, MEMLOCK },
	{ "unlimited memlock", "manager.memlock_unlimited", NULL, MEMLOCK },
	{ "lingering", "linger", NULL, ROOTLESS },
	{ "subordinate uids", "subuid.count", NULL, ROOTLESS },
	{ "subordinate gids", "subgid.count", NULL, ROOTLESS },
	{ "the service's memory limit", "memory_limit.max_bytes", "service", FIT },
	{},
};

const struct diff_field device_fields[] = {
	{ "address", "id", NULL,
	  { "regenerate", "the udev rule and the ExecStartPre= check name the old address" } },
	{ "UUID", "uuid", NULL,
	  { "regenerate", "this is another card; the CDI spec and the unit name the old one" } },
	{ "driver", "driver", "bus", { "regenerate", "the udev rule matches the old driver" } },
	{},
};

const struct diff_field driver_fields[] = {
	{ "DRM driver version", "drm.version", NULL,
	  { "verify", "the image's Mesa now talks to another driver" } },
	{ "Vulkan driver", "vulkan", "vulkan",
	  { "verify", "an engine outside a container uses this driver; an image has its own Mesa" }, show_vulkan },
	{ "VRAM", "memory.vram_total_bytes", NULL, FIT },
	{ "VRAM that the CPU sees", "memory.vis_vram_total_bytes", NULL,
	  { "verify", "without Resizable BAR a discrete card is much slower" } },
	{ "GTT", "memory.gtt_total_bytes", NULL, FIT },
	{ "performance level", "performance_level", NULL, { "verify", "the performance level sets the GPU's clock speeds" } },
	{ "runtime power management", "power_control", NULL,
	  { "check", "a discrete card that suspends moves its VRAM into RAM" } },
	{ "firmware", "npu.firmware", NULL, NPU },
	{ "firmware files", "npu.firmware_files", "xdna", NPU, show_firmware },
	{ "NPU driver version", "npu.module_version", NULL, NPU },
	{ "NPU driver API", "npu.api_level", NULL, NPU },
	{ "in-tree NPU driver", "npu.in_tree", NULL, NPU },
	{ "NPU contexts at most", "npu.contexts_limit", NULL,
	  { "check", "each engine needs at least one context" } },
	{ "NPU state", "npu.state", NULL, { "check", "the NPU accepts work only while its core is running" } },
	{},
};

const struct diff_field speed_fields[] = {
	{ "bandwidth in GB/s", "read_bytes_per_second", NULL, SPEED, show_giga },
	{ "microseconds for a dispatch", "dispatch_seconds", NULL, SPEED, show_microseconds },
	{ "billions of multiply-adds a second", "multiply_adds_per_second", NULL, SPEED, show_giga },
	{},
};

const struct diff_field node_fields[] = {
	{ "node", "path", NULL,
	  { "none", "generated units follow the device; a unit that names the old device node does not" } },
	{ "node exists", "present", NULL,
	  { "check", "a unit that passes a missing device node does not start" } },
	{ "node's permissions", "", NULL, ACCESS, show_permissions },
	{},
};
/* clang-format on */
