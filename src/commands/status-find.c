#include "src/commands/status-find.h"

#include "probes/account.h"
#include "probes/census/docker-endpoint.h"
#include "probes/files/audited.h"
#include "probes/files/compose.h"
#include "probes/live/holdings.h"
#include "probes/live/inspect.h"
#include "probes/live/units.h"
#include "rules/container/format.h"
#include "rules/container/ownership.h"
#include "src/definition.h"
#include "src/host.h"
#include "src/surroundings.h"

/* One manager and its runtimes. */
struct search {
	struct services *found;
	struct request request; /* With this account. */
	struct probe_options options;
	const json_t *account; /* NULL for root. */
	json_t *census;
	size_t first; /* In the list, of this account's services. */
};

static json_t *take_census(struct search *s)
{
	if (!s->census)
		s->census = pool_json(host_census(&s->request, &s->options));
	s->found->census = s->found->census ?: s->census;
	return s->census;
}

static const struct binding *bind(struct search *s, const json_t *parsed, json_t *census,
				  bool look_around)
{
	struct host host = format_host(parsed, &s->request, census);
	const struct container *container =
		look_around ? definition_read(parsed, &host) : format_read(parsed, &host);

	return binding_resolve(
		pool_copy(&host, sizeof(host)), container, &(struct intent){ 0 },
		(struct surroundings){
			.seen = look_around ? surroundings_observe(container, &host) : NULL });
}

static bool holds_a_device(const json_t *census, const struct container *container)
{
	J_FOREACH(device, census_devices(census))
		if (container->service &&
		    j_find(j_get(device, "tenants"), "unit", container->service))
			return true;
	return false;
}

static bool is_a_job(const json_t *parsed)
{
	return j_is(parsed, "runtime", "none") &&
	       (streq(unit_value(parsed, "Service", "Type"), "oneshot") ||
		endswith(j_str(parsed, "name"), "@"));
}

/* Any census will do to tell what is of interest, so an account with nothing needs none of its own.
 */
static struct service *add_service(struct search *s, const json_t *parsed)
{
	const struct binding *glance = bind(s, parsed, s->found->census, false);

	if (j_false(parsed, "enabled") || is_a_job(parsed) ||
	    !(binding_is_of_interest(glance) || glance->profile ||
	      holds_a_device(s->found->census, glance->container)))
		return NULL;

	const struct binding *binding = bind(s, parsed, take_census(s), true);
	const struct container *container = binding->container;
	bool by_unit = container->service && !j_get(parsed, "project");
	struct service *service = POOL_NEW(
		struct service,
		by_unit ? container->name : either(container->instance.value, container->name),
		s->census, binding->profile, binding_device(binding), binding,
		.foreign = s->account && j_int(s->account, "uid") != geteuid(),
		.seen = pool_json(json_object()));

	LIST_APPEND(s->found->list, service);
	return service;
}

static void add_units(struct search *s)
{
	json_t *search = pool_json(quadlet_search(s->request.user));
	json_t *files = pool_json(audited_managed(search, s->request.user));

	J_FOREACH(parsed, j_get(files, "units"))
		add_service(s, parsed);
	J_FOREACH(entry, j_get(files, "unreadable"))
		j_add_str(s->found->left_out, j_str(entry, "error"));
}

static void read_states(struct search *s)
{
	json_auto_t *names = json_array();
	const char *problem = NULL;

	for (size_t i = s->first; i < s->found->list.n; i++)
		j_add_once(names, s->found->list.items[i]->binding->container->service);

	struct child *child =
		j_at(names, 0) ? units_ask(s->account, names, s->options.timeout, &problem) : NULL;
	json_auto_t *units = child ? units_answer(child, &problem) : NULL;

	for (size_t i = s->first; i < s->found->list.n; i++) {
		struct service *service = s->found->list.items[i];
		json_t *unit =
			json_object_get(units, either(service->binding->container->service, ""));

		j_set(service->seen, "unit", unit);
		if (unit)
			j_set(unit, "uid", j_get(s->account, "uid"));
		else
			j_set_str(service->seen, "problem",
				  either(problem, "its manager does not know it"));
	}
}

static void note_changed_files(struct service *service, int64_t since)
{
	const json_t *parsed = service->binding->container->source.document;
	json_auto_t *files = json_array();

	j_add_once(files, j_get(parsed, "words") ? NULL : j_str(parsed, "file"));
	J_FOREACH_STR(file, j_get(parsed, "dropins"))
		j_add_once(files, file);
	J_FOREACH_STR(file, j_get(parsed, "project.sources"))
		j_add_once(files, file);
	J_FOREACH_STR(file, files)
		if ((since >= 0 && file_changed_at(file) > since) ||
		    (J_INDEX(file) == 0 && j_true(service->seen, "unit.needs_reload")))
			j_add_once(j_array(service->seen, "changed"), file);
}

/* The service that would give its container this name, whoever has the name now. */
static struct service *claimant_of(const struct search *s, const char *runtime, const char *name)
{
	for (size_t i = s->first; i < s->found->list.n; i++) {
		const struct container *container = s->found->list.items[i]->binding->container;

		if (streq(container->runtime->name, runtime) &&
		    streq(container->instance.value, name))
			return s->found->list.items[i];
	}
	return NULL;
}

/* The service of the Compose project that made a container, if its files can still be read. */
static const json_t *source_of(const json_t *container)
{
	const json_t *state = j_get(container, "state");
	json_auto_t *files = j_split(j_str(state, "files"), ",");
	const char *error;
	json_t *project =
		j_at(files, 0) && *j_at(files, 0) == '/' ?
			pool_json(compose_read(path_parent(j_at(files, 0)), files, &error)) :
			NULL;
	json_t *service = project ? j_find(pool_json(compose_services(project)), "service",
					   j_str(state, "service")) :
				    NULL;

	if (!service)
		return container;
	j_set(project, "name", j_get(state, "project"));
	j_set(service, "runtime", j_get(container, "runtime"));
	j_set(service, "owner", j_get(container, "owner"));
	j_set_bool(service, "enabled", true);
	return service;
}

static void add_container(struct search *s, const json_t *container)
{
	const json_t *state = j_get(container, "state");
	const char *name = j_str(state, "name");
	struct service *service = claimant_of(s, j_str(container, "runtime"), name);

	if (service && !container_owns(service->binding->container, state)) {
		j_set((json_t *)service->binding->surroundings.seen, "namesake", (json_t *)state);
		name = text("%s (container)", name);
		service = NULL;
	}
	/* What a unit of no interest runs is of none either. */
	if (!service && !j_get(state, "unit") &&
	    binding_is_of_interest(bind(s, container, s->found->census, false)))
		service = add_service(s, source_of(container));
	if (!service)
		return;
	service->instance = definition_read(container, service->binding->host);
	if (service->binding->container->format == &quadlet_format)
		return;
	if (!service->binding->container->service)
		service->name = name;
	j_set(service->seen, "container", (json_t *)state);
	json_object_del(service->seen, "changed");
	note_changed_files(service, j_int(state, "created"));
}

static void add_containers(struct search *s, const char *runtime)
{
	const struct inspection how = { runtime, s->options.user, s->options.timeout };
	const char *problem = NULL;
	json_auto_t *all = containers_list(&how, &problem), *wanted = json_array();

	/* A Quadlet's unit tells all, unless it has changed or is down. */
	J_FOREACH_STR(name, all) {
		const struct service *owner = claimant_of(s, runtime, name);

		if (!owner || owner->binding->container->format != &quadlet_format ||
		    j_get(owner->seen, "changed") || !service_runs(owner))
			j_add_str(wanted, name);
	}
	J_FOREACH(container,
		  j_at(wanted, 0) ? pool_json(containers_inspect(&how, wanted, &problem)) : NULL)
		add_container(s, container);
	if (!problem)
		return;
	j_add_str(s->found->left_out, text("%s's containers under %s, since %s",
					   either(s->request.user, "root"), runtime, problem));
	for (size_t i = s->first; i < s->found->list.n; i++)
		if (streq(s->found->list.items[i]->binding->container->runtime->name, runtime))
			j_set_str(s->found->list.items[i]->seen, "problem", problem);
}

static void search_account(struct services *found, const struct request *request, const char *user,
			   const char *caller)
{
	struct search s = { found, *request, .account = pool_json(account_describe(user)),
			    .first = found->list.n };

	s.request.user = user;
	s.request.rootful = !user;
	s.options = host_probe_options(&s.request);
	s.options.skip = pool_json(j_split("vulkan xrt deployments", " "));
	json_array_extend(s.options.skip, request->skip);
	s.options.names = true;
	s.options.docker = DOCKER_NEEDED;
	if (!found->census)
		take_census(&s);
	add_units(&s);
	read_states(&s);
	for (size_t i = s.first; i < found->list.n; i++)
		note_changed_files(found->list.items[i],
				   j_int(found->list.items[i]->seen, "unit.started"));
	if (!j_has(request->skip, "podman") && (user || !caller))
		add_containers(&s, "podman");
	if (!j_has(request->skip, "docker") && (!user || docker_endpoint_find(user).rootless))
		add_containers(&s, "docker");
}

struct services services_find(const struct request *request)
{
	struct services found = { .left_out = pool_json(json_array()) };
	const char *caller =
		geteuid() == 0 ? NULL : host_probe_options(&(struct request){ 0 }).user;
	const char *named = request->user ? host_probe_options(request).user : NULL;
	json_auto_t *users = caller || named ? json_pack("[o]", j_string(either(named, caller))) :
					       accounts_with_manager(NULL);

	if (!named)
		search_account(&found, request, NULL, caller);
	J_FOREACH_STR(user, request->rootful || (request->user && !named) ? NULL : users)
		if (account_user_id(user) > 0)
			search_account(&found, request, pool_string(user), caller);
	if (caller && !named && !request->rootful)
		j_add_str(found.left_out, "other accounts' services, which only root can see");
	return found;
}
