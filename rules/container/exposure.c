#include "rules/container/exposure.h"

#include "lib/census/hardware.h"
#include "lib/number.h"
#include "rules/container/cdi.h"
#include "rules/container/gpu-request.h"

#define ACCELERATOR_PATHS                                                                     \
	"/dev/dri,/dev/dri/*,/dev/accel*,/dev/kfd,/dev/nvidia*,/dev/fastrpc*,/dev/dma_heap*," \
	"/dev/dxg,*gpu*,*[!i]npu*,*render*"
#define REQUESTS_TRY_CDI_SINCE version_threshold("docker_requests_by_cdi")
/* Device nodes that exist but that the census omits, because no engine computes on them. */
#define UNLISTED_NODES \
	"/dev/dri/card*,/dev/dri/by-path/*-card,/dev/nvidia-*,/dev/fastrpc*,/dev/dma_heap/*,/dev/dxg"

static void add_node(struct resolved_mapping *resolved, const json_t *device, const json_t *node)
{
	LIST_APPEND(resolved->nodes, POOL_NEW(struct exposed_node, device, node));
}

static void follow_cdi_name(struct resolved_mapping *resolved, const struct host *host)
{
	const char *name = resolved->mapping->source;
	const json_t *entry = cdi_entry(host, name), *spec = cdi_spec_of(host, name);
	const json_t *own = j_get(entry, "nodes");

	resolved->cdi = true;
	if (!cdi_specs(host))
		resolved->unknown = "the CDI specs were not probed";
	else
		resolved->missing = !entry;
	J_FOREACH(device, census_devices(host->census)) {
		/* /dev/nvidiaN identifies the GPU of a CDI entry; its DRM nodes can be stale. */
		const json_t *numbered = device_node(device, "nvidia");
		/* On Jetson and WSL2 there is only one GPU, and it has no /dev/nvidiaN. */
		bool chosen = numbered ? j_has(own, j_str(numbered, "path")) :
					 entry && device_cdi_kind(device) &&
						 !contains(device_id(device), ":");

		J_FOREACH(node, j_get(device, "nodes")) {
			bool listed = j_has(own, j_str(node, "path")) ||
				      j_has(j_get(spec, "nodes"), j_str(node, "path"));

			if (startswith(name, CDI_NVIDIA) ? chosen : listed)
				add_node(resolved, device, node);
		}
	}
}

static void follow_request(struct resolved_mapping *resolved, const struct host *host)
{
	const struct device_mapping *request = resolved->mapping;

	if (streq(request->option, "gpus") && cdi_entry(host, request->source) &&
	    version_at_least(host_runtime_version(host), REQUESTS_TRY_CDI_SINCE)) {
		follow_cdi_name(resolved, host);
		return;
	}
	resolved->toolkit = toolkit_serving(request, host);
	J_FOREACH(device, census_devices(host->census))
		if (j_is(device, "vendor", resolved->toolkit->name) &&
		    j_is(device, "kind", "gpu") &&
		    (is_nvidia(device) || device_node(device, "kfd")) &&
		    request_selects(host->census, request->gpu, device))
			J_FOREACH(node, j_get(device, "nodes"))
				add_node(resolved, device, node);
	resolved->missing = resolved->nodes.n == 0;
}

/*
 * Adds the census's device nodes that `path` refers to, directly, as a symlink or as their
 * directory. Returns true if there are any.
 */
static bool follow_to_nodes(struct resolved_mapping *resolved, const char *path,
			    const json_t *census, const json_t *links)
{
	const json_t *link = json_object_get(links, path);
	const char *inside = text("%s/", path);

	resolved->copied = endswith(path, NODE_COPY_SUFFIX);
	path = either(j_str(link, "node.path"), path);
	resolved->pending_rules = j_str(link, "file");
	J_FOREACH(device, census_devices(census))
		J_FOREACH(node, j_get(device, "nodes")) {
			bool within = startswith(j_str(node, "path"), inside) ||
				      (endswith(path, "*") && in_globs(path, j_str(node, "path")));

			if (j_false(node, "present") ||
			    !(within || device_node_at(device, path) == node))
				continue;
			resolved->directory = within;
			add_node(resolved, device, node);
		}
	return resolved->nodes.n > 0;
}

static void follow_path(struct resolved_mapping *resolved, const char *path,
			const struct binding *binding)
{
	const json_t *census = binding->host->census, *links = binding->surroundings.links;
	const json_t *seen = binding_path(binding, path);

	if (follow_to_nodes(resolved, path, census, links) ||
	    (j_get(seen, "real") && follow_to_nodes(resolved, j_str(seen, "real"), census, links)))
		return;
	resolved->directory = j_true(seen, "directory") || streq(path, "/dev/dri/by-path");
	if (j_get(seen, "error"))
		resolved->unknown = j_str(seen, "error");
	else if (seen)
		resolved->missing = !j_true(seen, "exists");
	else if (!startswith(path, "/dev/") || !in_globs(ACCELERATOR_PATHS, path))
		resolved->unknown =
			"a saved census records only device nodes and their udev symlinks";
	else
		resolved->missing = !resolved->directory && !in_globs(UNLISTED_NODES, path);
}

/* Returns the device whose address is in a by-path name, however the colons were escaped. */
static const json_t *device_addressed(const struct device_mapping *mapping, const json_t *census)
{
	json_auto_t *parts = j_split(mapping->written, "\\");
	const char *whole = j_join(parts, "");
	const json_t *last = NULL;

	J_FOREACH(device, census_devices(census))
		if (contains(whole, device_id(device)) ||
		    (j_get(device, "uuid") && mapping->dropped &&
		     contains(mapping->source, j_str(device, "uuid"))))
			last = device;
	return last;
}

static struct resolved_mapping *resolve(const struct device_mapping *mapping,
					const struct binding *binding)
{
	const json_t *census = binding->host->census;
	struct resolved_mapping *resolved = POOL_NEW(struct resolved_mapping, mapping);
	const char *path = mapping_host_path(mapping);

	if (!mapping->discarded && !mapping->dropped) {
		if (mapping->cdi)
			follow_cdi_name(resolved, binding->host);
		else if (mapping->gpu)
			follow_request(resolved, binding->host);
		else if (path)
			follow_path(resolved, path, binding);
		else if (!mapping->source)
			resolved->unknown =
				"its expansion cannot be determined from the file alone";
	}
	if (mapping->malformed || mapping->dropped || resolved->missing)
		resolved->addressed = device_addressed(mapping, census);
	resolved->accelerator = resolved->nodes.n > 0 ||
				in_words("gpus runtime", mapping->option) ||
				in_globs(ACCELERATOR_PATHS, either(path, mapping->written)) ||
				(mapping->cdi && in_globs(ACCELERATOR_PATHS, mapping->source));
	return resolved;
}

static void expose(struct binding *binding, const struct resolved_mapping *resolved,
		   const struct exposed_node *node)
{
	struct exposed_device *exposed =
		(struct exposed_device *)exposed_find(binding, node->device);

	if (!exposed) {
		exposed = POOL_NEW(struct exposed_device, node->device, pool_json(json_array()));
		LIST_APPEND(binding->exposed, exposed);
	}

	bool was_usable = exposed_is_usable(exposed);
	j_add_once(exposed->paths, j_str(node->node, "path"));
	exposed->by_cdi |= resolved->cdi;
	if (resolved->toolkit)
		exposed->request = resolved;
	if (node_type_of(node->node)->role == NODE_SHARED)
		return;
	/* Attribute the device to the first mapping that passes its compute node. */
	if (!exposed->by || (!was_usable && exposed_is_usable(exposed)))
		exposed->by = resolved;
	exposed->by_name |= !resolved->directory;
}

void exposure_resolve(struct binding *binding)
{
	FOREACH_ITEM(mapping, binding->container->devices) {
		struct resolved_mapping *resolved = resolve(mapping, binding);

		LIST_APPEND(binding->mappings, resolved);
		FOREACH_ITEM(node, resolved->nodes)
			expose(binding, resolved, node);
	}
}

bool maps_accelerator(const struct binding *binding)
{
	FOREACH_ITEM(resolved, binding->mappings)
		if (resolved->accelerator && !resolved->mapping->all_of_dev)
			return true;
	return false;
}

const struct exposed_device *exposed_find(const struct binding *binding, const json_t *device)
{
	FOREACH_ITEM(exposed, binding->exposed)
		if (exposed->device == device)
			return exposed;
	return NULL;
}

bool exposed_has_node(const struct exposed_device *exposed, const json_t *node)
{
	return exposed && j_has(exposed->paths, j_str(node, "path"));
}

const struct resolved_mapping *exposed_by_path(const struct binding *binding, const json_t *node)
{
	FOREACH_ITEM(resolved, binding->mappings)
		FOREACH_ITEM(exposed, resolved->nodes)
			if (j_is(exposed->node, "path", j_str(node, "path")) &&
			    !resolved->toolkit && !resolved->cdi && !resolved->mapping->mount)
				return resolved;
	return NULL;
}

bool exposed_is_usable(const struct exposed_device *exposed)
{
	return exposed && exposed_has_node(exposed, device_compute_node(exposed->device));
}

bool mapping_is_for_npu(const struct device_mapping *mapping)
{
	return in_globs("*accel*,*npu*,*fastrpc*", mapping->written);
}

int64_t exposed_count_for(const struct binding *binding, const struct backend *backend)
{
	int64_t n = 0;

	FOREACH_ITEM(exposed, binding->exposed)
		n += exposed_is_usable(exposed) && backend_suits(backend, exposed->device);
	return n;
}
