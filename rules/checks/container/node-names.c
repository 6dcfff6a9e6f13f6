/*
 * Checks that the names of device nodes, on the host and in the container, are still right after a
 * reboot.
 */
#include "rules/checks/container/advice.h"
#include "rules/judge.h"
#include "rules/user-files.h"

/* Returns the target device whose main device node this mapping passes by path, or NULL. */
static const json_t *target_passed_by(const struct binding *binding,
				      const struct resolved_mapping *resolved)
{
	FOREACH_ITEM(exposed, resolved->nodes)
		FOREACH_ITEM(target, binding->targets)
			if (target->device == exposed->device && !resolved->cdi &&
			    !resolved->toolkit && !device_cdi_kind(target->device) &&
			    exposed->node == device_main_node(target->device))
				return target->device;
	return NULL;
}

/*
 * True if this is the only device that ROCm can use. ROCm skips the device nodes of other vendors,
 * so their order does not matter.
 */
static bool is_sole_choice(const struct binding *binding, const json_t *device)
{
	const struct backend *backend = binding_backend(binding);

	if (!backend_is(backend, "hip") || !binding->host->runtime->containers)
		return false;
	J_FOREACH(other, census_devices(binding->host->census))
		if (other != device && backend_suits(backend, other))
			return false;
	return true;
}

static void judge_numbered(const struct binding *binding, struct findings *out)
{
	FOREACH_ITEM(resolved, binding->mappings) {
		const json_t *device = out->device = target_passed_by(binding, resolved);
		const json_t *node = device_main_node(device);

		if (!node_can_be_renumbered(binding->host->census, node))
			continue;
		at_origin(out, &resolved->mapping->origin);
		if (resolved->directory && !resolved->mapping->all_of_dev &&
		    is_sole_choice(binding, device))
			continue;
		if (resolved->directory)
			fix_pass_device(
				warn(out,
				     "%s passes %zu devices, and which comes first can change at any boot",
				     resolved->mapping->origin.text,
				     node_rivals(binding->host->census, node)),
				binding, device, resolved);
		else if (j_is(node, "path", mapping_host_path(resolved->mapping)))
			fix_pass_device(
				warn(out,
				     "%s is %s on this boot, but device node numbers can change at the next boot",
				     j_show(node, "path"), device_label(device)),
				binding, device, resolved);
	}
}

/*
 * Returns the path of a device node inside the container, or NULL if the node always keeps the
 * kernel's name there, whatever its number.
 */
static const char *name_inside(const struct binding *binding,
			       const struct resolved_mapping *resolved, const json_t *node)
{
	const struct device_mapping *m = resolved->mapping;
	const char *own = j_show(node, "path");

	if (resolved->copied) {
		const char *inside =
			text("%s/%s", path_parent(text("%s/.", either(m->target, m->source))),
			     path_name(own));

		return in_globs(text("%s,%s//%s", own, path_parent(own), path_name(own)), inside) ?
			       NULL :
			       inside;
	}
	if (resolved->directory)
		return NULL;
	return m->target || !binding->container->through_api ? m->target : mapping_host_path(m);
}

static void judge_name(const struct binding *binding, struct findings *out,
		       const struct resolved_mapping *resolved, const char *inside)
{
	const struct device_mapping *m = resolved->mapping;
	const json_t *device = out->device, *node = device_main_node(device);
	const char *own = j_show(node, "path");
	bool numbered = in_globs("/dev/dri/renderD*,/dev/accel/accel*", inside);
	bool in_user_namespace = binding->host->user || binding->identity.remapped;

	if (streq(inside, own)) {
		if (binding->container->through_api && !streq(mapping_host_path(m), own) &&
		    node_can_be_renumbered(binding->host->census, node))
			fix_pass_device(
				warn(out,
				     "%s is a stable name for the device, but its name in the container is right only until the device nodes are renumbered",
				     m->origin.text),
				binding, device, resolved);
	} else if (binding->container->through_api && !numbered && !m->mount) {
		fix_pass_device(
			fail(out, "%s appears in the container as %s, where no driver looks for it",
			     own, inside),
			binding, device, resolved);
	} else if (binding->host->runtime->daemon && in_user_namespace && !m->mount) {
		fix_pass_device(
			fail(out,
			     "in a user namespace %s gives the container the host's own %s, not %s",
			     binding->host->runtime->title, inside, own),
			binding, device, resolved);
	} else {
		const char *right = binding->container->through_api ? own : m->source;

		fix_changes(warn(out, "%s is renamed to %s in the container, %s", own, inside,
				 numbered ?
					 "but libdrm still reports the kernel's name to programs" :
					 "where drivers do not look for it"),
			    binding, one_change(SETTING_DEVICE, right, &m->origin),
			    ", unless the program wants that name");
	}
}

static void judge_rename(const struct binding *binding, struct findings *out)
{
	FOREACH_ITEM(resolved, binding->mappings) {
		const json_t *node =
			device_main_node(out->device = target_passed_by(binding, resolved));
		const char *inside = name_inside(binding, resolved, node);

		if (node_type_of(node)->numbered && inside)
			judge_name(binding, at_origin(out, &resolved->mapping->origin), resolved,
				   inside);
	}
}

const struct rule naming_rules[] = {
	{ "unit.numbered", &question_device, RULE_CONTAINER, { .binding = judge_numbered } },
	{ "unit.rename", &question_device, RULE_CONTAINER, { .binding = judge_rename } },
	{},
};
