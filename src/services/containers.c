/* Matches a runtime's containers to the services that were defined in files. */
#include "probes/files/compose.h"
#include "probes/live/inspect.h"
#include "rules/container/format.h"
#include "rules/container/ownership.h"
#include "src/definition.h"
#include "src/services/instance.h"
#include "src/services/search.h"

/*
 * Returns the service whose definition gives its container this name, or NULL. The existing
 * container with that name may belong to something else.
 */
static struct service *claimant_of(const struct search *s, const char *runtime, const char *name)
{
	FOREACH_OWN_SERVICE(service, s)
		if (streq(service->host->runtime->name, runtime) &&
		    streq(service->binding->container->instance.value, name))
			return service;
	return NULL;
}

static void add_container(struct search *s, const json_t *container)
{
	const json_t *state = source_describe(container).state;
	const char *name = j_str(state, "name");
	struct service *service = claimant_of(s, j_str(container, "runtime"), name);

	if (service && !container_owns(service->binding->container, state)) {
		j_set((json_t *)service->binding->surroundings.seen, "namesake", (json_t *)state);
		name = text("%s (container)", name);
		service = NULL;
	}
	/* Skip the containers that were started by a unit that we have already ignored. */
	if (!service && !j_get(state, "unit") && search_is_relevant(s, container))
		service = search_add(s, compose_service_of_container(container) ?: container);
	if (!service)
		return;
	service->instance.observed = true;
	service->instance.settings = definition_read(container, service->host);
	if (service->binding->container->format == &quadlet_format)
		return;
	if (!service->unit)
		service->name = name;
	service->instance.container = state;
	instance_note_changed_files(service, j_int(state, "created"));
}

/*
 * True if a container has to be inspected. That is unnecessary for a running Quadlet whose files
 * have not changed, because the unit describes the container fully.
 */
static bool needs_inspection(const struct service *owner)
{
	return !owner || owner->binding->container->format != &quadlet_format ||
	       j_at(owner->instance.changed, 0) || !service_runs(owner);
}

void search_add_containers(struct search *s, const char *runtime)
{
	const struct inspection how = { runtime, s->options.user, s->options.timeout };
	const char *problem = NULL;
	json_auto_t *all = containers_list(&how, &problem), *wanted = json_array();

	J_FOREACH_STR(name, all)
		if (needs_inspection(claimant_of(s, runtime, name)))
			j_add_str(wanted, name);
	J_FOREACH(container,
		  j_at(wanted, 0) ? pool_json(containers_inspect(&how, wanted, &problem)) : NULL)
		add_container(s, container);
	if (!problem)
		return;
	j_add_str(s->found->left_out, text("the containers of user %s in %s, since %s",
					   either(s->request.user, "root"), runtime, problem));
	FOREACH_OWN_SERVICE(service, s)
		if (streq(service->host->runtime->name, runtime))
			service->instance.problem = problem;
}
