#include "rules/container/unit-intent.h"

#include "lib/census/hardware.h"
#include "lib/number.h"
#include "rules/plan/profile.h"

/* How engines spell a backend in a device's name, and registries in an image's. */
static const struct {
	const char *backend, *devices, *images;
} spellings[] = {
	{ "vulkan", "[Vv]ulkan*", "*vulkan*" },
	{ "cuda", "CUDA*,cuda*", "*cuda*,*-cu1[0-9][0-9]*" },
	{ "hip", "ROCm*,hip", "*rocm*" },
	{ "hexagon", "HTP*", NULL },
	{ "cpu", "CPU,cpu", NULL },
};

static void set_backend(json_t *view, const char *name, const char *why, const json_t *entry)
{
	if (j_get(view, "backend") || !backend_by_name(name))
		return;

	json_t *backend = j_object(view, "backend");
	j_set_str(backend, "name", name);
	j_set_str(backend, "why", why);
	j_set(backend, "entry", (json_t *)entry);
}

static void backend_by_device_name(json_t *view, const char *name, const json_t *entry,
				   const char *why)
{
	FOREACH_ROW(spelling, spellings)
		if (!j_get(view, "backend") && in_globs(spelling->devices, name)) {
			set_backend(view, spelling->backend, why, entry);
			j_set_str(j_object(view, "backend"), "device_name", name);
		}
}

const json_t *view_vulkan_choice(const json_t *view)
{
	static const char *const names[] = { "VK_LOADER_DRIVERS_SELECT", "VK_DRIVER_FILES",
					     "VK_ICD_FILENAMES" };

	FOREACH_ROW(name, names)
		if (contains(variable_value(view_variable(view, *name)), "_icd"))
			return view_variable(view, *name);
	return NULL;
}

bool vulkan_choice_allows(const json_t *choice, const json_t *device)
{
	json_auto_t *names = j_split(variable_value(choice), ",:");

	J_FOREACH_STR(name, names) {
		const char *file = path_name(name);
		const struct manifest *manifest = manifest_by_file(file + strspn(file, "*"));

		if (manifest ? in_words(manifest->drivers, j_str(device, "driver")) :
			       !contains(file, "lvp_icd"))
			return true;
	}
	return false;
}

static void find_backend(json_t *view)
{
	static const char *const variables[] = { "GGML_BACKEND", "LLAMA_ARG_DEVICE" };
	const json_t *unit = j_get(view, "unit"), *image = unit_last(unit, "Container", "Image");
	json_auto_t *words = unit_split(unit_last(unit, "Container", "Exec"), UNIT_ARGS);

	J_FOREACH(word, words) {
		const char *s = j_str(word, "value"),
			   *next = j_str(json_array_get(words, J_INDEX(word) + 1), "value");

		if (in_words("--device -dev --backend", s) && next)
			backend_by_device_name(view, next, word, text("%s %s", s, next));
		else if (in_globs("--device=*,--backend=*", s))
			backend_by_device_name(view, strchr(s, '=') + 1, word, s);
	}
	FOREACH_ROW(name, variables) {
		const json_t *option = view_variable(view, *name);

		backend_by_device_name(view, variable_value(option), option,
				       j_str(option, "value"));
	}
	if (view_vulkan_choice(view))
		set_backend(view, "vulkan", j_str(view_vulkan_choice(view), "value"),
			    view_vulkan_choice(view));
	FOREACH_ROW(spelling, spellings)
		if (in_globs(spelling->images, path_name(j_str(image, "value"))) ||
		    in_globs(spelling->images,
			     path_name(path_parent(either(j_str(image, "value"), "")))))
			set_backend(view, spelling->backend, "the image's name", image);
}

static void set_meant(json_t *view, const json_t *device, const char *why, const json_t *entry)
{
	if (j_get(view, "meant") || !device)
		return;

	json_t *meant = j_object(view, "meant");
	j_set(meant, "device", (json_t *)device);
	j_set_str(meant, "why", why);
	j_set(meant, "entry", (json_t *)entry);
}

static void meant_by_gate(json_t *view, const json_t *census)
{
	const char *selector = j_str(view, "gate.device");
	json_auto_t *matches = selector ? census_select(census, selector) : NULL;

	if (json_array_size(matches) == 1)
		set_meant(view, json_array_get(matches, 0), "its gate", j_get(view, "gate"));
	else if (matches && json_array_size(matches) == 0 && !j_get(view, "meant"))
		j_set_str(j_object(view, "meant"), "absent", selector);
}

static bool could_serve(const json_t *view, const json_t *device)
{
	const struct backend *backend = backend_by_name(j_str(view, "backend.name"));
	const json_t *choice =
		j_is(view, "backend.name", "vulkan") ? view_vulkan_choice(view) : NULL;

	if (choice && !vulkan_choice_allows(choice, device))
		return false;
	if (backend && backend->kind)
		return backend_suits(backend, device) && !backend_obstacle(backend, device);
	return device_main_node(device);
}

/* What kind of device the unit tries to pass, and whether it goes about it as for NVIDIA. */
static const char *kind_tried(const json_t *view, bool *ret_nvidia)
{
	const char *kind = NULL;

	*ret_nvidia = false;
	J_FOREACH(pass, j_get(view, "passes"))
		if (j_true(pass, "accelerator") && !kind) {
			kind = in_globs("*accel*,*npu*,*fastrpc*", j_str(pass, "value")) ? "npu" :
											   "gpu";
			*ret_nvidia = contains(j_str(pass, "source"), "nvidia");
		}
	return either(kind, "gpu");
}

/* Those that the unit's way of passing would work for come first. Returns how many they are. */
static size_t find_offers(json_t *view, const json_t *census)
{
	bool nvidia, by_backend = j_get(view, "backend") && !j_is(view, "backend.name", "cpu");
	const char *kind = kind_tried(view, &nvidia);
	json_t *offers = j_array(view, "offers");
	size_t first = 0;

	J_FOREACH(device, census_devices(census))
		if (could_serve(view, device) && (by_backend || j_is(device, "kind", kind)))
			json_array_insert(offers,
					  device_needs_cdi(device) == nvidia ?
						  first++ :
						  json_array_size(offers),
					  device);
	return first ? first : json_array_size(offers);
}

static void add_target(json_t *view, const json_t *device)
{
	const struct backend *backend = backend_by_name(j_str(view, "backend.name"));
	json_t *target = j_add_object(j_array(view, "targets"));

	if (!backend || !backend_suits(backend, device))
		backend = device_needs_cdi(device) ? backend_by_name("cuda") :
			  reach_has(view_reached(view, device), device_node(device, "kfd")) ?
						     backend_by_name("hip") :
						     backend_for(device);
	j_set(target, "device", (json_t *)device);
	j_set_str(target, "backend", backend ? backend->name : NULL);
}

json_t *target_nodes(const json_t *target)
{
	const struct backend *backend = backend_by_name(j_str(target, "backend"));
	json_t *nodes = backend ? backend_nodes(backend, j_get(target, "device")) : json_array();

	if (!backend)
		json_array_append(nodes, device_main_node(j_get(target, "device")));
	return nodes;
}

/*
 * Each device that is passed by name has to work. Of those that come with a whole directory one of
 * each kind will do, so one that the account can open is taken.
 */
static void targets_by_passes(json_t *view, const struct plan *plan)
{
	struct credentials who = plan_credentials(plan, j_get(plan->host.service, "groups"));
	json_auto_t *chosen = json_object();

	J_FOREACH(reach, j_get(view, "reached")) {
		json_t *device = j_get(reach, "device");
		const char *kind = j_show(device, "kind");

		if (!reach_serves(reach) || !could_serve(view, device))
			continue;
		if (j_true(reach, "named"))
			add_target(view, device);
		else if (!permission_granted(device_main_node(json_object_get(chosen, kind)), &who,
					     "rw"))
			j_set(chosen, kind, device);
	}
	J_FOREACH(device, census_devices(plan->host.census))
		if (json_object_get(chosen, j_show(device, "kind")) == device)
			add_target(view, device);
}

/* The N of keep-id:uid=N, or else the account's own id. */
static int64_t kept_id(const char *userns, const char *field, int64_t own)
{
	const char *given = strstr(userns, field);

	return given ? leading_number(given + strlen(field)) : own;
}

/* Whether the engine's image is known to have a USER of its own. */
static bool runs_as_another(const json_t *view, const struct plan *plan)
{
	const char *engine = j_str(view, "gate.engine");

	if (plan->request->engine || !engine)
		return j_true(view, "speech") && j_true(plan->profile, "non_root");
	return j_true(profile_built_in(engine), "non_root");
}

static void find_identity(json_t *view, const struct plan *plan)
{
	const char *userns = either(j_str(view_option(view, "userns"), "value"), "host");
	const char *given = j_str(view_option(view, "user"), "value");
	const char *user = unit_expand(j_get(view, "unit"), plan->host.service, given);
	json_auto_t *ids = j_split(user, ":");
	bool keep = startswith(userns, "keep-id") && plan->host.user;
	int64_t own_uid = keep ? kept_id(userns, "uid=", j_int(plan->host.service, "uid")) : 0;
	int64_t own_gid = keep ? kept_id(userns, "gid=", j_int(plan->host.service, "gid")) : 0;
	int64_t uid = streq(j_at(ids, 0), "root") ? 0 : parse_number(j_at(ids, 0), 10);
	int64_t gid = streq(j_at(ids, 1), "root") ? 0 : parse_number(j_at(ids, 1), 10);
	bool mapped = keep || streq(userns, "host");
	bool same = given ? uid == own_uid : keep || !runs_as_another(view, plan);
	json_t *identity = j_object(view, "identity");

	j_set_bool(identity, "user", mapped && same);
	j_set_bool(identity, "group", mapped && (j_at(ids, 1) ? gid == own_gid : same));
	j_set_bool(identity, "unsure",
		   view_option(view, "uidmap") || view_option(view, "pod") ||
			   (given && (!user || (keep && uid < 0))));
	j_set_int(identity, "gid", mapped && !plan->host.user ? gid : UNKNOWN);
	FOREACH_PODMAN_OPTION(option, view, "group-add")
		if (j_is(option, "value", "keep-groups"))
			j_set_bool(identity, "groups", true);
}

struct identity view_identity(const json_t *view)
{
	return (struct identity){ j_true(view, "identity.user"), j_true(view, "identity.group"),
				  j_true(view, "identity.groups") };
}

bool view_is_served(const json_t *view)
{
	J_FOREACH(target, j_get(view, "targets"))
		if (reach_serves(view_reached(view, j_get(target, "device"))))
			return true;
	return false;
}

/*
 * A link can have any name. Where the device is wanting, a path that leads nowhere is taken
 * for it.
 */
static void suspect_lost_passes(json_t *view)
{
	if (!j_get(view, "targets") || view_is_served(view))
		return;
	J_FOREACH(pass, j_get(view, "passes"))
		if (!j_true(pass, "mount") && (j_true(pass, "missing") || j_get(pass, "unknown")))
			j_set_bool(pass, "accelerator", true);
}

void view_intend(json_t *view, const struct plan *plan, bool told)
{
	struct plan as_written = *plan;

	if (told) {
		set_backend(view, plan->request->backend, NULL, NULL);
		set_meant(view, plan->named ? plan->named->device : NULL, NULL, NULL);
	}
	set_backend(view, j_str(view, "gate.backend"), "its gate", j_get(view, "gate"));
	find_backend(view);
	meant_by_gate(view, plan->host.census);
	find_identity(view, plan);
	as_written.identity = view_identity(view);

	size_t best = find_offers(view, plan->host.census);
	bool tries = view_passes_accelerator(view) ||
		     (j_get(view, "backend") && !j_is(view, "backend.name", "cpu"));

	if (!j_get(view, "meant") && (tries || told || j_true(view, "speech")))
		targets_by_passes(view, &as_written);
	if (tries && !j_get(view, "targets")) {
		J_FOREACH(pass, j_get(view, "passes"))
			set_meant(view, j_get(pass, "intended"), "the address in its path", pass);
		if (best == 1)
			set_meant(view, json_array_get(j_get(view, "offers"), 0),
				  "no other device can be passed that way", NULL);
	}
	if (j_get(view, "meant.device"))
		add_target(view, j_get(view, "meant.device"));
	suspect_lost_passes(view);
}

const char *view_inference(const json_t *view, const struct plan *plan)
{
	const char *backend = j_str(view, "backend.why"), *why = j_str(view, "meant.why");
	json_auto_t *devices = json_array(), *parts = json_array();

	J_FOREACH(target, j_get(view, "targets"))
		j_add_str(devices, device_label(j_get(target, "device")));
	if (json_array_size(devices) > 0 && (why || !j_get(view, "meant")))
		j_add_str(parts, text("for %s, %s%s", j_join(devices, " and "),
				      !why			 ? "which it passes" :
				      j_get(view, "meant.entry") ? "from " :
								   "since ",
				      either(why, "")));
	if (backend)
		j_add_str(parts,
			  text("on %s, from %s",
			       backend_by_name(j_str(view, "backend.name"))->title, backend));
	return json_array_size(parts) ? text("taken to be %s; run by %s", j_join(parts, "; "),
					     either(plan->host.user, "root")) :
					NULL;
}
