#include "rules/checks/container/advice.h"

#include "lib/census/hardware.h"
#include "rules/checks/container/cdi-advice.h"
#include "rules/container/cdi.h"
#include "rules/container/gpu-request.h"
#include "rules/container/service/service.h"
#include "rules/plan/container.h"
#include "rules/written.h"

const char *setting_line(const struct binding *binding, enum setting_kind kind, const char *value)
{
	return replacing_line(binding, kind, value, NULL);
}

const char *replacing_line(const struct binding *binding, enum setting_kind kind, const char *value,
			   const struct origin *replaced)
{
	return binding->container->format->line((struct change){ kind, value, replaced },
						binding->container, binding->host);
}

const char *noun_of(const struct binding *binding)
{
	return binding->container->format->noun;
}

const char *in_place_of(const struct binding *binding, const struct resolved_mapping *old)
{
	return old ? text("in place of %s", old->mapping->origin.text) :
		     binding->container->format->place;
}

const char *place_for_keep_groups(const struct binding *binding)
{
	json_auto_t *others = json_array();

	FOREACH_ITEM(group, binding->container->groups)
		j_add_str(others, group->origin.text);
	if (json_array_size(others) == 0)
		return in_place_of(binding, NULL);
	return text("in place of %s", j_join(others, " and "));
}

static const char *own_link(const struct binding *binding, const json_t *device)
{
	return device_link(binding->container->name, j_show(device, "kind"));
}

const char *usable_link(const struct binding *binding, const json_t *device, const json_t *node)
{
	const char *link = j_str(node, "foreseen_link");

	/* Where a link would keep its name, only one with a directory of its own is of use. */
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

static json_t *fix_device_line(json_t *finding, const struct binding *binding, const char *device,
			       const struct resolved_mapping *old, const char *where)
{
	return fix_line(
		finding, "",
		replacing_line(binding, SETTING_DEVICE, device, old ? &old->mapping->origin : NULL),
		where);
}

static void fix_by_cdi(json_t *finding, const struct binding *binding, const json_t *device,
		       const struct resolved_mapping *old, const char *where)
{
	const struct host *host = binding->host;
	const char *name = either(cdi_name(host, device), CDI_NVIDIA "=all");
	json_t *way = fix_device_line(finding, binding, name, old, where);

	if (!cdi_entry(host, name))
		fix_generate_spec(way, host, cdi_spec(host, CDI_NVIDIA), NULL);
}

static void fix_pass_nvidia(json_t *finding, const struct binding *binding, const json_t *device,
			    const struct resolved_mapping *old, const char *where)
{
	const struct host *host = binding->host;
	const char *id = request_id(host->census, device);
	bool vulkan = backend_is(binding->backend, "vulkan");
	enum nvidia_way way = nvidia_way(host, device, vulkan);

	if (!host->runtime->containers)
		fix_device_line(finding, binding,
				device_node(device, "nvidia") ?
					NVIDIA_CLASS :
					j_show(device_compute_node(device), "path"),
				old, where);
	else if (way == NVIDIA_BY_CDI)
		fix_by_cdi(finding, binding, device, old, where);
	else if (way == NVIDIA_BY_HOOK)
		fix_line(finding, "", setting_line(binding, SETTING_GPU, id), where);
	else
		fix_line(
			finding, "", setting_line(binding, SETTING_OCI_RUNTIME, "nvidia"),
			text("%s, and set NVIDIA_VISIBLE_DEVICES=%s%s in its environment", where,
			     id,
			     vulkan ? " and NVIDIA_DRIVER_CAPABILITIES=" VULKAN_CAPABILITIES : ""));
}

static void fix_by_new_link(json_t *finding, const struct binding *binding, const json_t *device,
			    const struct resolved_mapping *old)
{
	const json_t *node = device_main_node(device);

	fix_link_rule(
		fix_device_line(finding, binding,
				link_as_passed(binding->container, own_link(binding, device), node),
				old,
				text("%s, and have udev link it to %s", in_place_of(binding, old),
				     device_id(device))),
		binding, device);
	if (j_is(finding, "status", "fail"))
		fix_device_line(finding, binding, j_show(node, "path"), old,
				"there, which holds until the nodes are renumbered");
}

void fix_pass_device(json_t *finding, const struct binding *binding, const json_t *device,
		     const struct resolved_mapping *old)
{
	const json_t *node = device_main_node(device);
	const char *link = usable_link(binding, device, node);
	const char *where = text("%s, for %s", in_place_of(binding, old), device_label(device));

	if (device_cdi_kind(device))
		fix_pass_nvidia(finding, binding, device, old, where);
	else if (!node || j_false(node, "present"))
		fix(finding, "", "it has no node yet; \"tts-preflight check --device %s\" says why",
		    device_id(device));
	else if (link)
		fix_device_line(finding, binding, link_as_passed(binding->container, link, node),
				old, where);
	else if (!node_can_be_renumbered(binding->host->census, node))
		fix_device_line(finding, binding, j_show(node, "path"), old, where);
	else
		fix_by_new_link(finding, binding, device, old);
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
	if (!j_get(finding, "fix"))
		fix(finding, "",
		    "this host has no device for it; \"tts-preflight check\" says why");
}
