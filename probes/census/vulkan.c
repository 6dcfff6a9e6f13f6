/*
 * Runs the Vulkan helper once for each driver manifest, and matches the results to the devices in
 * the census.
 */
#include "probes/census/vulkan.h"

#include "lib/census/hardware.h"
#include "lib/child.h"
#include "lib/file.h"
#include "probes/probe.h"

#define DRIVERS_MAX 64

static struct {
	struct child *child;
	json_t *driver;
} jobs[DRIVERS_MAX];
static size_t n_jobs;

const char *vulkan_helper_path(void)
{
	static const char *const places[] = { ".", "../libexec/tts-preflight" };
	const char *self = program_path();

	FOREACH_ROW(place, places) {
		const char *path =
			self ? real_path(text("%s/%s/" VULKAN_HELPER, path_parent(self), *place)) :
			       NULL;

		if (path)
			return path;
	}
	return NULL;
}

static const char *getenv_or(const char *variable, const char *fallback)
{
	const char *value = getenv(variable);

	return value && *value ? value : fallback;
}

static void add_manifests(json_t *manifests, const char *places, const char *suffix)
{
	json_auto_t *list = j_split(places, ":");

	J_FOREACH_STR(place, list) {
		json_auto_t *found = list_directory(text("%s%s", place, suffix), "*.json");

		if (!*suffix && endswith(place, ".json"))
			j_add_once(manifests, place);
		J_FOREACH_STR(path, found)
			j_add_once(manifests, path);
	}
}

/* Returns a new array of the driver manifests that the Vulkan loader would read, in its order. */
static json_t *find_manifests(void)
{
	const char *chosen = getenv_or("VK_DRIVER_FILES", getenv_or("VK_ICD_FILENAMES", NULL));
	const char *home = getenv_or("HOME", "/nonexistent");
	json_t *manifests = json_array();

	add_manifests(manifests, either(chosen, getenv("VK_ADD_DRIVER_FILES")), "");
	if (!chosen)
		add_manifests(manifests,
			      text("%s:%s:/etc:%s:%s",
				   getenv_or("XDG_CONFIG_HOME", text("%s/.config", home)),
				   getenv_or("XDG_CONFIG_DIRS", "/etc/xdg"),
				   getenv_or("XDG_DATA_HOME", text("%s/.local/share", home)),
				   getenv_or("XDG_DATA_DIRS", "/usr/local/share:/usr/share")),
			      "/vulkan/icd.d");
	return manifests;
}

static void set_status(json_t *driver, const char *status, const char *reason)
{
	j_set_str(driver, "status", status);
	j_set_str(driver, "reason", reason);
}

/*
 * Returns a suspended GPU that loading this Vulkan driver might wake, or NULL. An unknown driver is
 * assumed to open every GPU.
 */
static const json_t *gpu_at_risk_of_waking(const json_t *census, const struct manifest *known)
{
	J_FOREACH(device, census_devices(census)) {
		bool reachable = device_node(device, "render") || is_nvidia(device);

		if (known && !known->opens_every_node)
			reachable = in_words(known->drivers, j_str(device, "driver"));
		if (reachable && !probe_may_open(device))
			return device;
	}
	return NULL;
}

/* True if the driver should be loaded. Otherwise sets the driver's status and reason. */
static bool should_load(const json_t *census, json_t *driver)
{
	const char *file = path_name(j_str(driver, "manifest"));
	const struct manifest *known = manifest_by_file(file);
	bool software = in_globs("lvp_icd*,vk_swiftshader_icd*", file);
	const json_t *suspended = software ? NULL : gpu_at_risk_of_waking(census, known);
	bool present = false, wanted = false, focused = false;

	if (sizeof(void *) == 8 &&
	    in_globs("*.i?86.json,*.armhf.json,*.armv*.json,*icd32.json", file)) {
		set_status(driver, "skipped", "for 32-bit programs");
		return false;
	}
	J_FOREACH(device, census_devices(census)) {
		focused |= !probe_wants(device);
		if (!known || !in_words(known->drivers, j_str(device, "driver")))
			continue;
		present = true;
		wanted |= probe_wants(device);
	}
	if (known && !present)
		set_status(driver, "left-over", text("no device here uses %s", known->drivers));
	else if (suspended)
		set_status(driver, "skipped",
			   text("%s is asleep, not probed", device_id(suspended)));
	else if (known ? !wanted : software && focused)
		set_status(driver, "skipped", "not needed for the selected device");
	return !j_get(driver, "status");
}

struct child *vulkan_helper_start(const char *manifest, const json_t *words, double timeout)
{
	json_auto_t *argv = json_pack("[o]", j_string(vulkan_helper_path()));
	json_auto_t *env =
		json_pack("{ss ss sn sn sn ss ss ss ss}", "VK_DRIVER_FILES", manifest,
			  "VK_ICD_FILENAMES", manifest, "VK_ADD_DRIVER_FILES",
			  "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE",
			  /*
			   * Disable layers, which reorder and hide devices, and shader caches,
			   * which would leave files behind.
			   */
			  "VK_LOADER_LAYERS_DISABLE", "~implicit~", "NODEVICE_SELECT", "1",
			  "MESA_SHADER_CACHE_DISABLE", "true", "__GL_SHADER_DISK_CACHE", "0");

	json_array_extend(argv, (json_t *)words);
	return child_start(&(struct child_spec){ .label = text("%s", manifest),
						 .timeout = timeout,
						 .done_when_closed = !words,
						 .argv = argv,
						 .env = env });
}

static void vulkan_start(json_t *census, const struct probe_options *options)
{
	json_auto_t *manifests = find_manifests();
	json_t *vulkan = j_object(census, "vulkan");
	const char *helper = vulkan_helper_path();

	n_jobs = 0;
	j_set_null(vulkan, "loader_version");
	j_array(vulkan, "drivers");
	j_array(vulkan, "software");
	if (!helper) {
		probe_failed(VULKAN_HELPER
			     " was not found next to this program or in ../libexec/tts-preflight");
		return;
	}
	if (json_array_size(manifests) == 0)
		probe_skipped("no Vulkan driver is installed");
	J_FOREACH_STR(manifest, manifests) {
		json_t *driver = j_add_object(j_array(vulkan, "drivers"));

		j_set_str(driver, "manifest", manifest);
		if (n_jobs == DRIVERS_MAX) {
			set_status(driver, "skipped", "too many manifests");
		} else if (should_load(census, driver)) {
			jobs[n_jobs].driver = driver;
			jobs[n_jobs++].child =
				vulkan_helper_start(manifest, NULL, options->timeout);
		}
	}
}

json_t *vulkan_entry_device(const json_t *census, const json_t *entry)
{
	if (j_get(entry, "pci_address"))
		return j_find(census_devices(census), "id", j_str(entry, "pci_address"));
	J_FOREACH(device, census_devices(census)) {
		const json_t *node = device_node(device, "render");

		if (json_equal(j_get(node, "major"), j_get(entry, "render_major")) &&
		    json_equal(j_get(node, "minor"), j_get(entry, "render_minor")))
			return device;
	}
	return NULL;
}

static void attach_to_device(json_t *census, json_t *entry)
{
	json_t *vulkan = j_object(census, "vulkan");
	json_t *device = j_is(entry, "type", "cpu") ? NULL : vulkan_entry_device(census, entry);

	if (!device) {
		json_array_append(
			j_array(vulkan, j_is(entry, "type", "cpu") ? "software" : "unmatched"),
			entry);
		return;
	}
	json_array_append(j_array(device, "vulkan"), entry);
	if (in_words("integrated discrete", j_str(entry, "type")))
		j_set_bool(device, "integrated", j_is(entry, "type", "integrated"));
	if (!j_get(device, "name"))
		j_set(device, "name", j_get(entry, "name"));
}

static void vulkan_finish(json_t *census, const struct probe_options *options)
{
	for (size_t i = 0; i < n_jobs; i++) {
		json_t *driver = jobs[i].driver;
		const char *problem;
		json_auto_t *answer = child_json(jobs[i].child, &problem);

		if (j_false(answer, "loader")) {
			set_status(driver, "skipped", "no Vulkan loader is installed");
			probe_skipped("no Vulkan loader is installed");
			continue;
		}
		problem = either(problem, j_str(answer, "error"));
		if (problem) {
			set_status(driver,
				   jobs[i].child->end == CHILD_TIMEOUT ? "timeout" : "failed",
				   problem);
			probe_child_failed(jobs[i].child, problem);
			continue;
		}
		set_status(driver, "ok", j_count(answer, "devices") ? NULL : "found no device");
		j_set(j_object(census, "vulkan"), "loader_version",
		      j_get(answer, "loader_version"));
		J_FOREACH(entry, j_get(answer, "devices")) {
			j_set(entry, "manifest", j_get(driver, "manifest"));
			attach_to_device(census, entry);
		}
	}
}

const struct probe vulkan_probe = { "vulkan", vulkan_start, vulkan_finish };
