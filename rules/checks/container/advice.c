#include "rules/checks/container/advice.h"

#include "lib/census/hardware.h"
#include "rules/checks/container/access-advice.h"
#include "rules/checks/container/cdi-advice.h"
#include "rules/container/cdi.h"
#include "rules/container/exposure.h"
#include "rules/container/gpu-request.h"
#include "rules/container/systemd/systemd.h"
#include "rules/plan/container.h"
#include "rules/plan/profile.h"
#include "rules/user-files.h"

#define CAPABILITIES_VARIABLE "NVIDIA_DRIVER_CAPABILITIES"

bool gpu_is_turned_off(const struct container *container)
{
	FOREACH_ITEM(variable, container->variables)
		if (in_globs("CUDA_VISIBLE_DEVICES,HIP_VISIBLE_DEVICES,ROCR_VISIBLE_DEVICES",
			     variable->name) &&
		    container_variable(container, variable->name) == variable && variable->value &&
		    (!*variable->value || *variable->value == '-'))
			return true;
	return false;
}

const char *definition_noun(const struct binding *binding)
{
	return binding->container->format->noun;
}

void changes_add_capability(struct changes *changes, const struct binding *binding,
			    const char *capability)
{
	const struct variable *variable =
		container_variable(binding->container, CAPABILITIES_VARIABLE);
	json_auto_t *names =
		j_split(variable && variable->value && *variable->value ? variable->value :
									  "compute,utility",
			",");

	if (j_has(names, "all") || (variable && j_has(names, capability)))
		return;
	j_add_once(names, capability);
	changes_set_variable(changes, binding, CAPABILITIES_VARIABLE, j_join(names, ","));
}

static const char *own_link(const struct binding *binding, const json_t *device)
{
	return device_link(binding->container->name, j_show(device, "kind"));
}

const char *usable_link(const struct binding *binding, const json_t *device, const json_t *node)
{
	const char *link = j_str(node, "foreseen_link");

	/*
	 * Docker's API passes a symlink under the link's name, where no driver looks. Use only a
	 * link that has a companion directory with a copy of the device node.
	 */
	if (binding->container->through_api) {
		const char *copy =
			either(j_str(node, "foreseen_copy"), j_at(j_get(node, "copies"), 0));

		return copy ? text("%.*s", (int)(strlen(copy) - strlen(NODE_COPY_SUFFIX)), copy) :
			      NULL;
	}
	J_FOREACH_STR(other, j_get(node, "links"))
		if (streq(other, own_link(binding, device)) || (!link && !contains(other, ":")))
			link = other;
	return link;
}

void fix_link_rule(json_t *way, const struct binding *binding, const json_t *device)
{
	const char *link = own_link(binding, device), *name = path_name(link);
	const char *copy =
		binding->container->through_api ? text(", %s", udev_copy_node(link)) : "";

	fix_udev_rule(way, name, device, device_main_node(device),
		      text("SYMLINK+=\"%s\", TAG+=\"systemd\"%s", name, copy));
}

/* Arguments shared by the functions that build a fix to pass one device to a container. */
struct passing {
	json_t *finding;
	const struct binding *binding;
	const json_t *device;
	const struct resolved_mapping *old;
};

/*
 * Returns the origin of the mapping that the fix replaces, or NULL to add a new line. For a
 * failure, a mapping of all of /dev is kept: adding the device is enough, and the container may
 * need other device nodes.
 */
static const struct origin *replaced_origin(const struct passing *p)
{
	bool stays = p->old && p->old->mapping->all_of_dev && j_is(p->finding, "status", "fail");

	return p->old && !stays ? &p->old->mapping->origin : NULL;
}

/* Returns a pooled array of the device nodes that the engine has to open. */
static const json_t *needed_nodes(const struct passing *p)
{
	const struct backend *backend = p->binding->backend;

	FOREACH_ITEM(target, p->binding->targets)
		if (target->device == p->device)
			return target->nodes;
	return backend && backend_suits(backend, p->device) ?
		       pool_json(backend_nodes(backend, p->device)) :
		       pool_json(json_pack("[O*]", device_main_node(p->device)));
}

/*
 * Adds changes that pass the needed device nodes by path, skipping `except` and those that another
 * line already passes.
 */
static void add_other_nodes(struct changes *changes, const struct passing *p, const json_t *except)
{
	J_FOREACH(node, needed_nodes(p)) {
		const struct resolved_mapping *by = exposed_by_path(p->binding, node);

		if (node != except && !j_false(node, "present") && (!by || by == p->old))
			changes_add(changes, SETTING_DEVICE, j_show(node, "path"), NULL);
	}
}

/*
 * True if the fix would replace a line for one vendor's GPU with another vendor's, and the user did
 * not ask for that. The image is probably built for the old vendor, so the container would start
 * and silently run on the CPU.
 */
static bool changes_vendor_unasked(const struct passing *p)
{
	const struct binding *binding = p->binding;
	const struct device_mapping *old = p->old ? p->old->mapping : NULL;
	bool asked = binding->intended == p->device && !binding->intended_reason.text;

	if (!old || asked || (binding->backend && backend_suits(binding->backend, p->device)))
		return false;
	FOREACH_ITEM(exposed, p->old->nodes)
		if (exposed->device == p->device && !p->old->directory)
			return false;
	return is_nvidia(p->device) !=
	       (contains(old->source, "nvidia") || (old->gpu && !streq(old->driver, "amd")));
}

static bool needs_no_choice(const struct passing *p)
{
	const struct device_mapping *old = p->old && replaced_origin(p) ? p->old->mapping : NULL;
	bool told_to_take_none = old && old->dropped && streq(old->option, "runtime");

	/*
	 * A service that is not an engine, such as a database, may have the device line only
	 * because it inherited settings from another service.
	 */
	return p->binding->targets.n <= 1 && !streq(p->binding->task, "other") &&
	       !told_to_take_none && !gpu_is_turned_off(p->binding->container) &&
	       !profile_image_is_cpu_only(p->binding->profile,
					  p->binding->container->image.value) &&
	       !(old && old->all_of_dev) && !changes_vendor_unasked(p);
}

static json_t *add_fix(const struct passing *p, struct changes changes, const char *remark)
{
	J_FOREACH(node, needed_nodes(p))
		changes_grant_group(&changes, p->binding, node);
	return automatic_if(needs_no_choice(p),
			    fix_changes(p->finding, p->binding, changes, remark));
}

static const char *for_device(const struct passing *p)
{
	return text(", for %s", device_label(p->device));
}

static json_t *fix_by_path(const struct passing *p, const char *path, const char *remark)
{
	struct changes changes = one_change(SETTING_DEVICE, path, replaced_origin(p));

	if (!device_cdi_kind(p->device))
		add_other_nodes(&changes, p, device_main_node(p->device));
	return add_fix(p, changes, remark);
}

static void fix_by_cdi(const struct passing *p)
{
	const struct host *host = p->binding->host;
	const char *name = either(cdi_name(host, p->device), CDI_NVIDIA "=all");
	json_t *way = fix_by_path(p, name, for_device(p));

	if (!cdi_entry(host, name))
		fix_generate_spec(needs_commands_first(way), host, cdi_spec(host, CDI_NVIDIA),
				  NULL);
}

static void fix_by_toolkit(const struct passing *p, enum nvidia_way way)
{
	const struct binding *binding = p->binding;
	const struct setting *runtime = &binding->container->oci_runtime;
	const char *id = request_id(binding->host->census, p->device);
	struct changes changes = { 0 };

	if (way == NVIDIA_BY_HOOK) {
		changes_add(&changes, SETTING_GPU, id, replaced_origin(p));
	} else {
		if (!streq(runtime->value, "nvidia"))
			changes_add(&changes, SETTING_OCI_RUNTIME, "nvidia",
				    origin_of_setting(runtime));
		changes_set_variable(&changes, binding, "NVIDIA_VISIBLE_DEVICES", id);
		if (backend_is(binding->backend, "vulkan"))
			changes_add_capability(&changes, binding, "graphics");
		if (replaced_origin(p) && !streq(p->old->mapping->option, "runtime"))
			changes_add(&changes, SETTING_DEVICE, NULL, replaced_origin(p));
	}
	if (nvidia_way_needs_nodes(binding->host, p->device, way))
		add_other_nodes(&changes, p, NULL);

	json_t *added = add_fix(p, changes, for_device(p));

	/*
	 * Without NVIDIA's container toolkit, this fix would stop a container that now runs on the
	 * CPU from starting at all.
	 */
	if (j_false(binding->host->census, "toolkit.nvidia.installed") &&
	    !j_get(host_runtime_facts(binding->host), "desktop_version") &&
	    !j_is(host_runtime_facts(binding->host), "edition", "snap"))
		j_set_str(needs_commands_first(added), "summary",
			  text("install NVIDIA's container toolkit, and then %s",
			       j_str(added, "summary")));
}

static void fix_pass_nvidia(const struct passing *p)
{
	const struct host *host = p->binding->host;
	enum nvidia_way way =
		nvidia_way(host, p->device, backend_is(p->binding->backend, "vulkan"));

	if (!host->runtime->containers) {
		struct changes changes =
			one_change(SETTING_DEVICE,
				   device_node(p->device, "nvidia") ?
					   NVIDIA_CLASS :
					   j_show(device_compute_node(p->device), "path"),
				   replaced_origin(p));

		add_fix(p, changes, for_device(p));
	} else if (way == NVIDIA_BY_CDI) {
		fix_by_cdi(p);
	} else {
		fix_by_toolkit(p, way);
	}
}

/*
 * Adds a fix that passes the device by a new udev symlink. The container cannot start with that
 * link until udev has created it, so a failure also gets a fix that uses the device node's current
 * name.
 */
static void fix_by_new_link(const struct passing *p)
{
	const json_t *node = device_main_node(p->device);
	const char *link =
		link_as_passed(p->binding->container, own_link(p->binding, p->device), node);

	fix_link_rule(
		needs_commands_first(fix_by_path(
			p, link, text(", and have udev link it to %s", device_id(p->device)))),
		p->binding, p->device);
	if (j_is(p->finding, "status", "fail"))
		fix_by_path(p, j_show(node, "path"),
			    ", which works until the device nodes are renumbered");
}

void fix_pass_device(json_t *finding, const struct binding *binding, const json_t *device,
		     const struct resolved_mapping *old)
{
	const struct passing p = { finding, binding, device, old };
	const json_t *node = device_main_node(device);
	const char *link = usable_link(binding, device, node);

	if (device_cdi_kind(device))
		fix_pass_nvidia(&p);
	else if (!node || j_false(node, "present"))
		fix(finding, "",
		    "the device has no device node yet; \"tts-preflight check --device %s\" says why",
		    device_id(device));
	else if (link)
		fix_by_path(&p, link_as_passed(binding->container, link, node), for_device(&p));
	else if (!node_can_be_renumbered(binding->host->census, node))
		fix_by_path(&p, j_show(node, "path"), for_device(&p));
	else
		fix_by_new_link(&p);
}

void fix_pass_intended(json_t *finding, const struct binding *binding,
		       const struct resolved_mapping *old)
{
	const json_t *intended = binding->intended;

	if (!intended && old)
		intended = old->addressed;
	if (intended)
		fix_pass_device(finding, binding, intended, old);
	else
		J_FOREACH(device, binding->alternatives)
			fix_pass_device(finding, binding, device, old);
	if (!intended && json_array_size(binding->alternatives) > 1)
		needs_choice(finding);
	if (!j_get(finding, "fix"))
		fix(finding, "",
		    "this host has no suitable device; \"tts-preflight check\" says why");
}
