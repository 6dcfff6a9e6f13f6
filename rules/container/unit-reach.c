#include "rules/container/unit-reach.h"

#include "rules/container/cdi.h"
#include "rules/plan/backend.h"

#define ACCELERATOR_PATHS                                                                     \
	"/dev/dri,/dev/dri/*,/dev/accel*,/dev/kfd,/dev/nvidia*,/dev/fastrpc*,/dev/dma_heap*," \
	"/dev/dxg,*gpu*,*[!i]npu*,*render*"
/* Real nodes that the census does not list, because no engine computes on them. */
#define UNLISTED_NODES \
	"/dev/dri/card*,/dev/dri/by-path/*-card,/dev/nvidia-*,/dev/fastrpc*,/dev/dma_heap/*,/dev/dxg"
#define SHARED_TYPES "kfd nvidiactl nvidia-uvm dma-heap"

/* Without empty parts, so that /dev/dri/ is /dev/dri. */
static const char *tidy_path(const char *path)
{
	json_auto_t *parts = j_split(path, "/");

	return text("/%s", j_join(parts, "/"));
}

/*
 * The links that an "ExecStartPre=ln -sfn TARGET LINK" makes: a way to pin a device without
 * root.
 */
static const json_t *own_links(const json_t *view)
{
	json_t *links = j_get(view, "own_links");

	if (links)
		return links;

	json_auto_t *entries = unit_all(j_get(view, "unit"), "Service", "ExecStartPre");
	links = j_object((json_t *)view, "own_links");
	J_FOREACH(entry, entries) {
		json_auto_t *words = unit_argv(entry);
		size_t n = json_array_size(words);

		if (n > 3 && in_globs("ln,*/ln", j_at(words, 0)) &&
		    startswith(j_at(words, n - 2), "/"))
			j_set_str(links, j_at(words, n - 1), j_at(words, n - 2));
	}
	return links;
}

const char *pass_host_path(const json_t *view, const json_t *pass)
{
	const char *written = j_str(pass, "value") + j_true(pass, "optional");
	const json_t *own = json_object_getn(own_links(view), written, strcspn(written, ":"));
	const char *path = either(json_string_value(own), j_str(pass, "source"));

	return startswith(path, "/") && !j_true(pass, "malformed") ? tidy_path(path) : NULL;
}

static void add_reach(json_t *pass, json_t *device, json_t *node)
{
	json_array_append_new(j_array(pass, "reaches"),
			      json_pack("{sO sO}", "device", device, "node", node));
}

static void reach_by_cdi(json_t *pass, const json_t *census)
{
	const char *name = j_str(pass, "source");
	const json_t *entry = cdi_entry(census, name), *spec = cdi_spec_of(census, name);
	const json_t *own = j_get(entry, "nodes");

	if (!j_get(census, "cdi"))
		j_set_str(pass, "unknown", "the CDI specs were not looked at");
	else
		j_set_bool(pass, "missing", !entry);
	J_FOREACH(device, census_devices(census)) {
		/* NVIDIA's entries choose a GPU by /dev/nvidiaN; their DRM nodes go stale. */
		bool nvidia = j_has(own, j_str(device_node(device, "nvidia"), "path"));

		J_FOREACH(node, j_get(device, "nodes"))
			if (startswith(name, CDI_NVIDIA) ?
				    nvidia :
				    j_has(own, j_str(node, "path")) ||
					    j_has(j_get(spec, "nodes"), j_str(node, "path")))
				add_reach(pass, device, node);
	}
}

static bool reach_by_path(json_t *pass, const char *path, const json_t *census, const json_t *links)
{
	const json_t *link = json_object_get(links, path);
	const char *inside = text("%s/", path);

	path = either(j_str(link, "node.path"), path);
	j_set_str(pass, "pending", j_str(link, "file"));
	J_FOREACH(device, census_devices(census))
		J_FOREACH(node, j_get(device, "nodes")) {
			bool within = startswith(j_str(node, "path"), inside);

			if (j_false(node, "present") ||
			    !(within || device_node_at(device, path) == node))
				continue;
			j_set_bool(pass, "directory", within);
			add_reach(pass, device, node);
		}
	return j_count(pass, "reaches") > 0;
}

static void reach_on_host(json_t *pass, const char *path, const json_t *census, const json_t *links)
{
	const json_t *look = j_get(pass, "look");

	if (reach_by_path(pass, path, census, links) ||
	    (j_get(look, "real") && reach_by_path(pass, j_str(look, "real"), census, links)))
		return;
	j_set_bool(pass, "directory", j_true(look, "directory") || streq(path, "/dev/dri/by-path"));
	if (j_get(look, "error"))
		j_set_str(pass, "unknown", j_str(look, "error"));
	else if (look)
		j_set_bool(pass, "missing", !j_true(look, "exists"));
	else if (!startswith(path, "/dev/") || !in_globs(ACCELERATOR_PATHS, path))
		j_set_str(pass, "unknown",
			  "a saved census knows only the nodes, and udev's links to them");
	else
		j_set_bool(pass, "missing",
			   !j_true(pass, "directory") && !in_globs(UNLISTED_NODES, path));
}

/* The device whose address is in a by-path name, however its colons were escaped. */
static void find_intended(json_t *pass, const json_t *census)
{
	json_auto_t *parts = j_split(j_str(pass, "value"), "\\");
	const char *whole = j_join(parts, "");

	J_FOREACH(device, census_devices(census))
		if (contains(whole, device_id(device)))
			j_set(pass, "intended", device);
}

static void note_reached(json_t *view, json_t *pass, const json_t *reach)
{
	json_t *device = j_get(reach, "device"), *node = j_get(reach, "node");
	json_t *entry = (json_t *)view_reached(view, device);
	bool chooses = !in_words(SHARED_TYPES, j_str(node, "type"));

	if (!entry) {
		entry = j_add_object(j_array(view, "reached"));
		j_set(entry, "device", device);
	}

	/* The pass that counts is the first that brings the node to compute on. */
	bool served = reach_serves(entry);
	j_add_once(j_array(entry, "nodes"), j_str(node, "path"));
	if (j_true(pass, "cdi"))
		j_set_bool(entry, "cdi", true);
	if (chooses && (!j_get(entry, "pass") || (!served && reach_serves(entry))))
		j_set(entry, "pass", pass);
	if (chooses && !j_true(pass, "directory"))
		j_set_bool(entry, "named", true);
}

/* Quadlet looks for an optional device by the very text, before systemd has filled anything in. */
static bool is_dropped(const json_t *pass)
{
	return j_true(pass, "optional") &&
	       (j_true(pass, "cdi") || strpbrk(j_str(pass, "value"), "%$"));
}

void view_reach(json_t *view, const json_t *census, const json_t *links)
{
	J_FOREACH(pass, j_get(view, "passes")) {
		const char *path = pass_host_path(view, pass);

		if (is_dropped(pass))
			j_set_bool(pass, "dropped", true);
		else if (j_true(pass, "cdi"))
			reach_by_cdi(pass, census);
		else if (path)
			reach_on_host(pass, path, census, links);
		else if (!j_get(pass, "source"))
			j_set_str(pass, "unknown",
				  "the unit alone does not tell what it expands to");
		if (j_true(pass, "malformed") || j_true(pass, "missing"))
			find_intended(pass, census);
		j_set_bool(pass, "accelerator",
			   j_count(pass, "reaches") > 0 ||
				   in_globs(ACCELERATOR_PATHS,
					    either(path, j_str(pass, "value") +
								 j_true(pass, "optional"))));
		J_FOREACH(reach, j_get(pass, "reaches"))
			note_reached(view, pass, reach);
	}
}

bool view_passes_accelerator(const json_t *view)
{
	J_FOREACH(pass, j_get(view, "passes"))
		if (j_true(pass, "accelerator") && !j_true(pass, "everything"))
			return true;
	return false;
}

const json_t *view_reached(const json_t *view, const json_t *device)
{
	J_FOREACH(entry, j_get(view, "reached"))
		if (j_get(entry, "device") == device)
			return entry;
	return NULL;
}

bool reach_has(const json_t *reach, const json_t *node)
{
	return j_has(j_get(reach, "nodes"), j_str(node, "path"));
}

bool reach_serves(const json_t *reach)
{
	const json_t *device = j_get(reach, "device");

	return reach_has(reach, device_needs_cdi(device) ? device_node(device, "nvidia") :
							   device_main_node(device));
}
