/* A drop-in resets only AddDevice= and GroupAdd=, since other keys also hold unrelated settings. */
#include "src/writers/dropin.h"

#include "probes/files/quadlet.h"
#include "rules/container/format.h"
#include "rules/plan/container.h"

static void add_leftover(json_t *lines, const struct origin *origin)
{
	j_add_once(lines, printable(text("%s:%lld: %s", origin->file, (long long)origin->line,
					 origin->text)));
}

json_t *dropin_leftovers(const struct plan *plan)
{
	json_auto_t *unit =
		plan->request->census ? NULL : quadlet_find(plan->host.user, plan->unit);
	json_t *lines = json_array();

	if (!unit)
		return lines;

	const struct container *container = format_read(unit, &plan->host);
	const struct binding *binding = binding_resolve(
		&plan->host, container, &(struct intent){ 0 }, (struct surroundings){ 0 });

	FOREACH_ITEM(resolved, binding->mappings)
		if (resolved->accelerator && !streq(resolved->mapping->origin.key, "AddDevice"))
			add_leftover(lines, &resolved->mapping->origin);
	/* Podman takes keep-groups only once, and as the sole group. */
	FOREACH_ITEM(group, container->groups)
		if (plan_identity(plan).groups && !streq(group->origin.key, "GroupAdd"))
			add_leftover(lines, &group->origin);
	return lines;
}
