/* Finds the GPUs and NPUs in sysfs, and their DRM and accel device nodes. */
#include <libudev.h>
#include <pci/pci.h>
#include <setjmp.h>

#include "lib/census/hardware.h"
#include "lib/file.h"
#include "lib/number.h"
#include "probes/census/host.h"
#include "probes/node.h"
#include "probes/probe.h"

#define PCI_BASE_CLASS_ACCELERATOR 0x12
#define INTEL_IGPU_SLOT "0000:00:02.0"
#define NVGPU_NODE "/dev/nvgpu/igpu0/ctrl"
#define NVGPU_LEGACY_NODE "/dev/nvhost-ctrl-gpu"

struct scan {
	struct udev *udev;
	json_t *census;
	json_t *by_syspath;
	struct pci_access *names;
};

static void ignore_message(char *format, ...)
{
}

static jmp_buf database_error;

/* libpci's error handler must not return. */
static __attribute__((noreturn)) _printf_(1, 2) void on_database_error(char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	const char *message = vtext(format, ap);
	va_end(ap);
	notice("warning: cannot read the PCI database: %s", message);
	longjmp(database_error, 1);
}

static const char *look_up_name(struct scan *scan, const char *pci_id)
{
	char *device;
	long vendor = strtol(pci_id, &device, 16);
	char name[256];

	/* Set the message handlers by hand, because pci_init() would also scan the bus. */
	if (!scan->names) {
		scan->names = must(pci_alloc());
		scan->names->error = on_database_error;
		scan->names->warning = scan->names->debug = ignore_message;
		scan->names->id_lookup_mode = 0; /* no cache in the home directory */
	}
	if (setjmp(database_error))
		return NULL;

	const char *found =
		pci_lookup_name(scan->names, name, sizeof(name),
				PCI_LOOKUP_DEVICE | PCI_LOOKUP_NO_NUMBERS | PCI_LOOKUP_NO_HWDB,
				(int)vendor, (int)strtol(device + (*device == ':'), NULL, 16));
	return found ? text("%s", found) : NULL;
}

static json_t *add_device(struct scan *scan, struct udev_device *d, const char *kind)
{
	const char *syspath = udev_device_get_syspath(d);
	json_t *device = device_add(scan->census, udev_device_get_sysname(d), kind,
				    udev_device_get_driver(d));
	const char *state = probe_read("%s/power/runtime_status", syspath);

	j_set_str(device, "bus", udev_device_get_subsystem(d));
	j_set_str(device, "syspath", syspath);
	if (in_words("suspended suspending", state))
		j_set_str(device, "power_state", "suspended");
	else if (in_words("active resuming unsupported", state))
		j_set_str(device, "power_state", "active");
	j_set_str(device, "power_control", probe_read("%s/power/control", syspath));
	if (j_get(device, "power_state") || !path_exists(text("%s/power/runtime_status", syspath)))
		device_read_temperature(device);
	j_set(scan->by_syspath, syspath, device);
	return device;
}

/*
 * Converts a uevent's PCI_ID to "vvvv:dddd". The uevent is used because libpci would read PCI
 * config space, which wakes a suspended card.
 */
static const char *pci_id_of(const char *property)
{
	json_auto_t *ids = j_split(property, ":");
	int64_t vendor = parse_number(j_at(ids, 0), 16), device = parse_number(j_at(ids, 1), 16);

	return vendor < 0 || device < 0 ? NULL :
					  text("%04x:%04x", (unsigned)vendor, (unsigned)device);
}

static json_t *add_pci_device(struct scan *scan, struct udev_device *d, const char *kind)
{
	json_t *device = add_device(scan, d, kind);
	const char *pci_id = pci_id_of(udev_device_get_property_value(d, "PCI_ID"));
	const char *vendor = vendor_by_pci_id(pci_id);
	int64_t revision = probe_read_int("%s/revision", udev_device_get_syspath(d));
	const json_t *npu = npu_by_pci_id(pci_id, revision);
	const json_t *gpu = gpu_by_pci_id(pci_id);

	j_set_str(device, "pci_id", pci_id);
	j_set_int(device, "revision", revision);
	if (vendor)
		j_set_str(device, "vendor", vendor);
	j_set_str(device, "name",
		  npu ? j_str(npu, "name") :
			udev_device_get_property_value(d, "ID_MODEL_FROM_DATABASE"));
	if (npu) {
		j_set_str(device, "arch", j_str(npu, "arch"));
		j_set_bool(device, "integrated", true);
		j_set_int(j_object(device, "npu"), "contexts_limit", j_int(npu, "contexts"));
	} else if (gpu) {
		j_set_str(device, "arch", j_str(gpu, "arch"));
		j_set_bool(device, "integrated", j_true(gpu, "integrated"));
	} else if (in_words("intel nvidia", vendor)) {
		j_set_bool(device, "integrated",
			   streq(vendor, "intel") && j_is(device, "id", INTEL_IGPU_SLOT));
	}
	return device;
}

/*
 * Returns "gpu" or "npu" for a PCI device, or NULL if it is neither. Reads the uevent directly,
 * because most PCI functions are not accelerators and libudev needs fifty system calls to open each
 * one.
 */
static const char *pci_kind(const char *path)
{
	const char *uevent = probe_read("%s/uevent", path);
	const char *pci_id = pci_id_of(field_of(uevent, "PCI_ID"));
	int64_t class = parse_number(field_of(uevent, "PCI_CLASS"), 16);

	if (!uevent)
		probe_failed("%s: the device was removed, or has no uevent file", path);
	else if (class < 0 || !pci_id)
		probe_failed("%s/uevent: no PCI class or id", path);
	else if (npu_by_pci_id(pci_id, UNKNOWN))
		return "npu";
	else if (class >> 16 == PCI_BASE_CLASS_DISPLAY)
		return "gpu";
	else if (class >> 16 == PCI_BASE_CLASS_ACCELERATOR)
		return startswith(pci_id, "1002:") ? "gpu" : "npu";
	return NULL;
}

static struct udev_device *open_device(struct scan *scan, const char *path)
{
	struct udev_device *d = udev_device_new_from_syspath(scan->udev, path);

	if (!d)
		probe_failed("%s: the device was removed, or has no uevent file", path);
	return d;
}

static void walk_pci(struct scan *scan)
{
	json_auto_t *paths = list_directory("/sys/bus/pci/devices", "*");

	J_FOREACH_STR(path, paths) {
		const char *kind = pci_kind(path);
		struct udev_device *d = kind ? open_device(scan, path) : NULL;

		if (d)
			add_pci_device(scan, d, kind);
		udev_device_unref(d);
	}
}

static struct udev_device *node_owner(struct udev_device *node)
{
	struct udev_device *parent = udev_device_get_parent(node);

	if (parent && streq(udev_device_get_subsystem(parent), "virtio"))
		return udev_device_get_parent(parent);
	return parent;
}

static json_t *device_of(struct scan *scan, struct udev_device *node)
{
	struct udev_device *owner = node_owner(node);

	return owner ? json_object_get(scan->by_syspath, udev_device_get_syspath(owner)) : NULL;
}

/*
 * Adds the device that owns a render or accel node. Such a device is an accelerator whatever its
 * PCI class.
 */
static json_t *add_node_owner(struct scan *scan, struct udev_device *node, bool accel)
{
	struct udev_device *owner = node_owner(node);

	if (owner && streq(udev_device_get_subsystem(owner), "pci"))
		return add_pci_device(scan, owner, accel ? "npu" : "gpu");
	/*
	 * Skip virtual devices such as vgem, which have no driver. The parent of the rocket NPU's
	 * accel node has no driver either, but is kept.
	 */
	if (!owner || (!accel && !udev_device_get_driver(owner)))
		return NULL;

	json_t *device = add_device(scan, owner, accel ? "npu" : "gpu");
	j_set_bool(device, "integrated", true);
	return device;
}

static void add_node(json_t *device, struct udev_device *d, const char *type)
{
	struct udev_list_entry *link;

	if (!device || !udev_device_get_devnode(d))
		return;

	json_t *node = node_add(device, type, udev_device_get_devnode(d));
	j_set_bool(node, "uaccess", udev_device_has_current_tag(d, "uaccess") > 0);
	j_set_str(node, "granted", udev_device_get_property_value(d, "TTS_PREFLIGHT_ACCESS"));
	node_find_copies(node);
	j_array(node, "links");
	udev_list_entry_foreach(link, udev_device_get_devlinks_list_entry(d))
		if (streq(real_path(udev_list_entry_get_name(link)), udev_device_get_devnode(d)))
			j_add_str(j_array(node, "links"), udev_list_entry_get_name(link));
		else if (real_path(udev_list_entry_get_name(link)))
			j_add_str(j_array(node, "lost_links"), udev_list_entry_get_name(link));
}

/*
 * Records whether a virtio GPU supports Venus (Vulkan), which needs the features VIRGL,
 * RESOURCE_BLOB and CONTEXT_INIT. The "features" file has one character per feature bit.
 */
static void read_virtio_features(json_t *device)
{
	if (!j_is(device, "driver", "virtio-pci"))
		return;

	json_auto_t *children = list_directory(j_str(device, "syspath"), "virtio[0-9]*");
	const char *features =
		j_at(children, 0) ? probe_read("%s/features", j_at(children, 0)) : NULL;

	if (in_globs("[01][01][01][01][01]*", features))
		j_set_bool(device, "venus", in_globs("1??11*", features));
}

static void visit_compute_node(struct scan *scan, struct udev_device *d)
{
	bool accel = startswith(udev_device_get_sysname(d), "accel");
	json_t *device = device_of(scan, d) ?: add_node_owner(scan, d, accel);

	add_node(device, d, accel ? "accel" : "render");
	read_virtio_features(device);
}

/*
 * Adds a Jetson's GPU, which has no DRM node. The driver has its own control node, under either a
 * current or a legacy name.
 */
static void visit_tegra_gpu(struct scan *scan, struct udev_device *d)
{
	json_t *device = add_device(scan, d, "gpu");
	bool legacy = !path_exists(NVGPU_NODE) && path_exists(NVGPU_LEGACY_NODE);

	j_set_str(device, "name", "NVIDIA Tegra GPU");
	j_set_bool(device, "integrated", true);
	node_add(device, "nvgpu", legacy ? NVGPU_LEGACY_NODE : NVGPU_NODE);
	node_add(device, "nvmap", "/dev/nvmap");
}

static void visit_card(struct scan *scan, struct udev_device *d)
{
	const char *name = udev_device_get_sysname(d);

	if (!contains(name, "-")) {
		add_node(device_of(scan, d), d, "card");
	} else if (udev_device_get_parent(d)) { /* a connector, such as card0-DP-1 */
		json_t *device = device_of(scan, udev_device_get_parent(d));

		/* Reading "status" would probe the hardware; reading "enabled" does not. */
		if (device && !j_true(device, "display"))
			j_set_bool(device, "display",
				   streq(probe_read("%s/enabled", udev_device_get_syspath(d)),
					 "enabled"));
	}
}

static void visit_kfd(struct scan *scan, struct udev_device *d)
{
	J_FOREACH(device, census_devices(scan->census))
		if (j_is(device, "driver", "amdgpu"))
			add_node(device, d, "kfd");
}

static void walk(struct scan *scan, const char *directory, const char *globs,
		 void (*visit)(struct scan *, struct udev_device *))
{
	/* udev_enumerate would open every device twice, which doubles the cost of a census. */
	json_auto_t *paths = list_directory(directory, globs);

	J_FOREACH_STR(path, paths) {
		struct udev_device *d = open_device(scan, path);

		if (d)
			visit(scan, d);
		udev_device_unref(d);
	}
}

/*
 * Adds the NVIDIA GPU of a WSL2 guest. WSL2 shows every GPU as a Microsoft adapter, so only the
 * libraries that Windows mounts reveal the vendor. All GPUs are reached through /dev/dxg, so they
 * appear as one device with the id "dxg".
 */
static void add_wsl_gpu(json_t *census)
{
	if (!path_exists("/dev/dxg") || !path_exists("/usr/lib/wsl/lib/libcuda.so.1"))
		return;

	json_t *device = device_add(census, "dxg", "gpu", "dxg");
	j_set_bool(device, "integrated", false);
	node_add(device, "dxg", "/dev/dxg");
}

static void bus_start(json_t *census, const struct probe_options *options)
{
	json_auto_t *by_syspath = json_object();
	struct scan scan = { must(udev_new()), census, by_syspath, NULL };

	j_array(census, "devices");
	if (!path_exists("/sys/class"))
		probe_failed("/sys is not mounted");
	walk_pci(&scan);
	walk(&scan, "/sys/class/drm", "renderD*", visit_compute_node);
	walk(&scan, "/sys/class/accel", "accel*", visit_compute_node);
	walk(&scan, "/sys/class/drm", "card*", visit_card);
	walk(&scan, "/sys/class/kfd", "kfd", visit_kfd);
	walk(&scan, "/sys/bus/platform/drivers/gk20a", "*.*", visit_tegra_gpu);
	add_wsl_gpu(census);

	bool by_name = options->device && !pci_address(options->device) &&
		       !census_named(census, options->device);
	J_FOREACH(device, census_devices(census))
		if (j_get(device, "pci_id") && !j_get(device, "name") &&
		    (options->names || by_name || !j_get(device, "driver")))
			j_set_str(device, "name", look_up_name(&scan, j_str(device, "pci_id")));
	if (scan.names)
		pci_cleanup(scan.names);
	udev_unref(scan.udev);
}

const struct probe bus_probe = { "bus", bus_start, NULL };
