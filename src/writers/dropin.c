/* A drop-in can reset AddDevice= and GroupAdd= alone: the other keys carry more than devices. */
#include "src/writers/dropin.h"

#include "probes/files/quadlet.h"
#include "rules/container/unit-reach.h"

static void add_leftover(json_t *lines, const json_t *option)
{
	j_add_once(lines, printable(text("%s:%s: %s", j_str(option, "file"), j_show(option, "line"),
					 option_text(option))));
}

json_t *dropin_leftovers(const struct plan *plan)
{
	json_auto_t *unit =
		plan->request->census ? NULL : quadlet_find(plan->host.user, plan->unit);
	json_t *lines = json_array();

	if (!unit)
		return lines;

	json_auto_t *view =
		view_make(unit, plan->host.service, j_str(plan->host.census, "podman.version"));
	view_reach(view, plan->host.census, NULL);
	J_FOREACH(pass, j_get(view, "passes"))
		if (j_true(pass, "accelerator") && !j_is(pass, "key", "AddDevice"))
			add_leftover(lines, pass);
	/* Podman takes keep-groups only as the sole group. */
	FOREACH_PODMAN_OPTION(option, view, "group-add")
		if (plan->identity.groups && !j_is(option, "key", "GroupAdd") &&
		    !j_is(option, "value", "keep-groups"))
			add_leftover(lines, option);
	return lines;
}
