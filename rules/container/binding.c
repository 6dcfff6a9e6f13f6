#include "rules/container/binding.h"

#include "rules/container/engine-detection.h"
#include "rules/container/exposure.h"
#include "rules/container/local-image.h"
#include "rules/plan/profile.h"

/* Records the device that the container is meant to use. The first evidence found wins. */
static void set_intended(struct binding *binding, const json_t *device, struct reason reason)
{
	if (binding->intended || binding->absent || !device)
		return;
	binding->intended = device;
	binding->intended_reason = reason;
}

static void intended_from_gate(struct binding *binding)
{
	const struct container *container = binding->container;
	const char *selector = container->gate ? container->gate->device : NULL;

	if (!selector || binding->intended)
		return;

	json_auto_t *matches = census_select(binding->host->census, selector);
	set_intended(binding, census_named(binding->host->census, selector),
		     (struct reason){ "its ExecStartPre= check", &container->gate_origin });
	binding->absent = json_array_size(matches) == 0 ? selector : NULL;
}

/* A service that sees every NVIDIA GPU is restricted to one with CUDA_VISIBLE_DEVICES. */
static void intended_from_variable(struct binding *binding)
{
	const struct variable *visible =
		container_variable(binding->container, "CUDA_VISIBLE_DEVICES");

	if (visible && startswith(visible->value, "GPU-"))
		set_intended(binding, census_named(binding->host->census, visible->value),
			     (struct reason){ visible->name, &visible->origin });
}

static bool wants_accelerator(const struct binding *binding)
{
	return binding->backend && binding->backend->kind;
}

static bool can_run_engine(const struct binding *binding, const json_t *device)
{
	const struct variable *filter = vulkan_driver_filter(binding->container);

	if (filter && backend_is(binding->backend, "vulkan") &&
	    !vulkan_filter_allows(filter, device))
		return false;
	if (wants_accelerator(binding))
		return backend_suits(binding->backend, device) &&
		       !backend_obstacle(binding->backend, device);
	return device_main_node(device);
}

static const struct device_mapping *first_accelerator_mapping(const struct binding *binding)
{
	FOREACH_ITEM(resolved, binding->mappings)
		if (resolved->accelerator)
			return resolved->mapping;
	return NULL;
}

/*
 * Lists the devices that could run the engine. Those that match how the container tries to pass a
 * device (CDI for NVIDIA, a path for other vendors) come first. Returns the number of equally
 * likely candidates.
 */
static size_t find_alternatives(struct binding *binding)
{
	const struct device_mapping *tried = first_accelerator_mapping(binding);
	bool npu = tried && mapping_is_for_npu(tried);
	bool nvidia = tried ? contains(tried->source, "nvidia") :
			      j_true(binding->server, "prefers_nvidia");
	json_t *devices = binding->alternatives = pool_json(json_array());
	size_t likely = 0;

	J_FOREACH(device, census_devices(binding->host->census)) {
		if (!can_run_engine(binding, device) ||
		    !(wants_accelerator(binding) || j_is(device, "kind", npu ? "npu" : "gpu")))
			continue;
		if (is_nvidia(device) == nvidia)
			json_array_insert(devices, likely++, device);
		else
			json_array_append(devices, device);
	}
	return likely ?: json_array_size(devices);
}

static const struct backend *likely_backend(const struct binding *binding, const json_t *device)
{
	/* /dev/kfd is only ever passed for ROCm, and Python frameworks do not use Vulkan. */
	if (exposed_has_node(exposed_find(binding, device), device_node(device, "kfd")) ||
	    (j_get(binding->profile, "framework") &&
	     backend_suits(backend_by_name("hip"), device) && device_node(device, "kfd")))
		return backend_by_name("hip");
	return backend_native_to(device);
}

static void add_target(struct binding *binding, const json_t *device)
{
	const struct exposed_device *exposed = exposed_find(binding, device);
	const struct backend *backend = binding->backend;

	if (!backend || !backend_suits(backend, device))
		backend = likely_backend(binding, device);

	json_t *nodes = pool_json(backend ? backend_nodes(backend, device) : json_array());
	if (!backend)
		json_array_append(nodes, device_main_node(device));
	LIST_APPEND(binding->targets,
		    POOL_NEW(struct target, binding, device, backend, exposed, nodes));
}

static bool is_for_rocm(const struct binding *binding)
{
	FOREACH_ITEM(resolved, binding->mappings)
		if (streq(resolved->mapping->source, "/dev/kfd") && resolved->nodes.n > 0)
			return true;
	return false;
}

/*
 * Derives the targets from the device mappings. Every device that is passed by name must work. When
 * a whole directory is passed, one device of each kind is enough, so prefer a device that the
 * service's account can open.
 */
static void targets_from_mappings(struct binding *binding)
{
	struct credentials who = identity_credentials(&binding->identity, binding->host,
						      j_get(binding->host->service, "groups"));
	json_auto_t *by_kind = json_object();

	FOREACH_ITEM(exposed, binding->exposed) {
		const char *kind = j_show(exposed->device, "kind");

		if (!exposed_is_usable(exposed) || !can_run_engine(binding, exposed->device))
			continue;
		if (exposed->by_name)
			add_target(binding, exposed->device);
		else if (is_for_rocm(binding) && j_is(exposed->device, "kind", "gpu") &&
			 !device_node(exposed->device, "kfd"))
			continue;
		else if (!permission_granted(device_main_node(json_object_get(by_kind, kind)), &who,
					     "rw"))
			j_set(by_kind, kind, (json_t *)exposed->device);
	}
	J_FOREACH(device, census_devices(binding->host->census))
		if (json_object_get(by_kind, j_show(device, "kind")) == device)
			add_target(binding, device);
}

/* Guesses the intended device of a container that tries to pass one but gets none it can use. */
static void guess_intended(struct binding *binding, size_t n_likely)
{
	FOREACH_ITEM(resolved, binding->mappings)
		set_intended(binding, resolved->addressed,
			     (struct reason){ "the address in the device path",
					      &resolved->mapping->origin });
	if (n_likely == 1)
		set_intended(binding, json_array_get(binding->alternatives, 0),
			     (struct reason){ "no other device can be passed that way" });
}

/*
 * A symlink can have any name, so when no target is usable, a device path that does not resolve may
 * have been meant for the missing accelerator.
 */
static void mark_unresolved_paths(struct binding *binding)
{
	if (binding->targets.n == 0 || binding_has_usable_target(binding))
		return;
	FOREACH_ITEM(resolved, binding->mappings)
		if (!resolved->mapping->mount && (resolved->missing || resolved->unknown))
			resolved->accelerator = true;
}

static void find_targets(struct binding *binding, const struct intent *intent)
{
	size_t n_likely = find_alternatives(binding);
	bool tries = maps_accelerator(binding) || wants_accelerator(binding);

	binding->intended = intent->device;
	intended_from_gate(binding);
	intended_from_variable(binding);
	if (!binding->intended && !binding->absent &&
	    (tries || intent->wants_device || (binding->speech && !binding->backend)))
		targets_from_mappings(binding);
	if (tries && binding->targets.n == 0)
		guess_intended(binding, n_likely);
	if (binding->intended)
		add_target(binding, binding->intended);
	mark_unresolved_paths(binding);
}

struct binding *binding_resolve(const struct host *host, const struct container *container,
				const struct intent *intent, struct surroundings surroundings)
{
	container = container_with_image(container, image_to_be_run(surroundings.seen), host);

	struct binding *binding = POOL_NEW(struct binding, host, container, surroundings);

	exposure_resolve(binding);
	engine_identify(binding, intent);
	binding->identity = identity_of(container, binding->profile, host);
	find_targets(binding, intent);
	return binding;
}

const json_t *binding_device(const struct binding *binding)
{
	return binding->targets.n > 0 ? binding->targets.items[0]->device : NULL;
}

const struct backend *binding_backend(const struct binding *binding)
{
	const struct target *first = LIST_FIRST(binding->targets);

	return first && first->backend ? first->backend : binding->backend;
}

const json_t *binding_path(const struct binding *binding, const char *path)
{
	return path ? json_object_get(j_get(binding->surroundings.seen, "paths"), path) : NULL;
}

bool binding_is_confined(const struct binding *binding)
{
	return !binding->container->unconfined &&
	       !j_false(host_runtime_facts(binding->host), "label");
}

bool binding_is_of_interest(const struct binding *binding)
{
	return binding->speech || binding->profile || binding->server || binding->expects_gpu ||
	       maps_accelerator(binding) || (binding->backend && binding->backend->kind) ||
	       in_words("nvidia amd", binding->container->oci_runtime.value);
}

bool binding_has_usable_target(const struct binding *binding)
{
	FOREACH_ITEM(target, binding->targets)
		if (exposed_is_usable(target->exposed))
			return true;
	return false;
}

static const char *device_inference(const struct binding *binding)
{
	const struct reason *reason = &binding->intended_reason;
	json_auto_t *labels = json_array();

	FOREACH_ITEM(target, binding->targets)
		j_add_str(labels, device_label(target->device));
	if (binding->targets.n == 0 || (binding->intended && !reason->text))
		return NULL;
	if (!binding->intended)
		return text("to run on %s, based on the devices passed to it",
			    j_join(labels, " and "));
	return text("to run on %s, %s %s", j_join(labels, " and "),
		    reason->origin ? "according to" : "because", reason->text);
}

static const char *account_of(const struct binding *binding)
{
	const char *own =
		binding->host->runtime->containers ? NULL : binding->container->user.value;

	return streq(own, DYNAMIC_USER) ? "a dynamic user" : either(own, binding->host->user);
}

const char *binding_inference(const struct binding *binding)
{
	json_auto_t *parts = json_array();

	j_add_str(parts, device_inference(binding));
	if (binding->backend_reason.text)
		j_add_str(parts, text("to use the %s backend, according to %s",
				      binding->backend->title, binding->backend_reason.text));
	if (json_array_size(parts) == 0)
		return NULL;
	return text("assumed %s; it runs as %s", j_join(parts, ", and "),
		    either(account_of(binding), "root"));
}

bool binding_may_take_any_gpu(const struct binding *binding)
{
	return !binding->host->runtime->containers && !binding->backend &&
	       binding->targets.n == 0 && !profile_prefers_cpu(binding->profile) &&
	       json_array_size(binding->alternatives) > 0;
}
