#include "rules/checks/container/advice.h"

#include "lib/census/hardware.h"
#include "rules/checks/container/cdi-advice.h"
#include "rules/container/cdi.h"
#include "rules/plan/container.h"
#include "rules/written.h"

const char *setting_line(const struct binding *binding, enum setting_kind kind, const char *value)
{
	return binding->container->format->line(kind, value, binding->host);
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

	J_FOREACH_STR(other, j_get(node, "links"))
		if (streq(other, own_link(binding, device)) || (!link && !contains(other, ":")))
			link = other;
	return link;
}

void fix_link_rule(json_t *way, const struct binding *binding, const json_t *device)
{
	const char *name = path_name(own_link(binding, device));

	fix_udev_rule(way, name, device, device_main_node(device),
		      text("SYMLINK+=\"%s\", TAG+=\"systemd\"", name));
}

static json_t *fix_device_line(json_t *finding, const struct binding *binding, const char *device,
			       const char *where)
{
	return fix_line(finding, "", setting_line(binding, SETTING_DEVICE, device), where);
}

static void fix_by_cdi(json_t *finding, const struct binding *binding, const json_t *device,
		       const char *where)
{
	const json_t *census = binding->host->census;
	const char *name = either(cdi_name(census, device), CDI_NVIDIA "=all");
	json_t *way = fix_device_line(finding, binding, name, where);

	if (!cdi_entry(census, name))
		fix_generate_spec(way, census, cdi_spec(census, CDI_NVIDIA), NULL);
}

static void fix_by_new_link(json_t *finding, const struct binding *binding, const json_t *device,
			    const struct resolved_mapping *old)
{
	fix_link_rule(fix_device_line(finding, binding, own_link(binding, device),
				      text("%s, and have udev link it to %s",
					   in_place_of(binding, old), device_id(device))),
		      binding, device);
	if (j_is(finding, "status", "fail"))
		fix_device_line(finding, binding, j_show(device_main_node(device), "path"),
				"there, which holds until the nodes are renumbered");
}

void fix_pass_device(json_t *finding, const struct binding *binding, const json_t *device,
		     const struct resolved_mapping *old)
{
	const json_t *node = device_main_node(device);
	const char *link = usable_link(binding, device, node);
	const char *where = text("%s, for %s", in_place_of(binding, old), device_label(device));

	if (device_cdi_kind(device))
		fix_by_cdi(finding, binding, device, where);
	else if (!node)
		fix(finding, "", "it has no node yet; \"tts-preflight check --device %s\" says why",
		    device_id(device));
	else if (link || !node_can_be_renumbered(binding->host->census, node))
		fix_device_line(finding, binding, either(link, j_show(node, "path")), where);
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
