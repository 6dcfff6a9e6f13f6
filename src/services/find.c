#include "src/services/find.h"

#include "lib/formats/unit.h"
#include "probes/account-files.h"
#include "probes/census/docker-endpoint.h"
#include "probes/files/unit-podman.h"
#include "rules/container/exposure.h"
#include "rules/container/format.h"
#include "src/census-source.h"
#include "src/definition.h"
#include "src/profile.h"
#include "src/services/instance.h"
#include "src/services/search.h"
#include "src/surroundings.h"

static const char *project_key(const json_t *project)
{
	return j_join(j_get(project, "sources"), "\n");
}

static bool needs_docker(const struct search *s)
{
	J_FOREACH(document, j_get(s->files, "units"))
		if (format_of(document) == &compose_format || j_is(document, "runtime", "docker"))
			return true;
	return s->query->scope != SCOPE_NAMED && !in_words("podman none", s->request.runtime);
}

static bool needs_podman(const struct search *s)
{
	bool composes_with_docker = !streq(s->request.runtime, "podman") &&
				    docker_endpoint_find(s->options.user).program;

	J_FOREACH(document, j_get(s->files, "units"))
		if (j_get(document, "runtime") ?
			    !j_is(document, "runtime", "docker") :
			    format_of(document) != &compose_format || !composes_with_docker)
			return true;
	return !s->query->asks_programs || s->query->scope != SCOPE_NAMED ||
	       j_count(s->files, "units") == 0 || j_count(s->files, "containerfiles") > 0;
}

/*
 * Returns the device to probe. If only one device is probed and the options select none, it is the
 * device named in the unit's ExecStartPre= check.
 */
static const char *device_to_probe(const struct search *s)
{
	const json_t *document = json_array_get(j_get(s->files, "units"), 0);
	const struct gate *gate = gate_of_unit(source_describe(document).starter ?: document, NULL);

	return s->options.focus && gate && !s->options.device && !s->request.backend ?
		       gate->device :
		       s->options.device;
}

json_t *search_census(struct search *s)
{
	if (!s->census) {
		s->options.docker = needs_docker(s) ? DOCKER_NEEDED : DOCKER_NOT_QUERIED;
		s->options.skip_podman_version = s->options.skip_podman_version || !needs_podman(s);
		s->options.device = device_to_probe(s);
		s->census = pool_json(host_census(&s->request, &s->options));
	}
	s->found->census = s->found->census ?: s->census;
	return s->census;
}

/*
 * Resolves a service definition from its text only, without looking at the files or ports that it
 * refers to. The census of any account is sufficient for this.
 */
static const struct binding *bind_text_only(const struct search *s, const json_t *document)
{
	struct host host = format_host(document, &s->request, s->found->census);

	return binding_resolve(pool_copy(&host, sizeof(host)), format_read(document, &host),
			       &(struct intent){ 0 }, (struct surroundings){ s->links });
}

/*
 * Resolves a service definition fully: reads its environment files, and looks at the paths and
 * ports that it needs.
 */
static const struct binding *bind(struct search *s, const json_t *document)
{
	struct host host = format_host(document, &s->request, search_census(s));
	bool live = !s->request.census;

	if (live && format_of(document) == &quadlet_format)
		host.census =
			pool_json(census_for_unit(host.census, document, host.user)) ?: host.census;

	const struct container *container = definition_read(document, &host);
	json_t *seen = live ? surroundings_observe(container, &host) : NULL;

	return binding_resolve(pool_copy(&host, sizeof(host)), container, &(struct intent){ 0 },
			       (struct surroundings){ s->links, seen });
}

static bool holds_a_device(const json_t *census, const struct container *container)
{
	J_FOREACH(device, census_devices(census))
		if (container->service &&
		    j_find(j_get(device, "tenants"), "unit", container->service))
			return true;
	return false;
}

static bool is_oneshot_or_template(const json_t *document)
{
	return j_is(document, "runtime", "none") &&
	       (streq(unit_value(document, "Service", "Type"), "oneshot") ||
		endswith(j_str(document, "name"), "@"));
}

bool search_is_relevant(struct search *s, const json_t *document)
{
	const struct binding *binding = bind_text_only(s, document);

	if (is_oneshot_or_template(document))
		return false;
	if (binding_is_of_interest(binding) || holds_a_device(s->found->census, binding->container))
		return true;
	/* The device may be passed through a symlink with any name, so resolve the paths too. */
	return binding->container->runtime->containers && binding->container->devices.n > 0 &&
	       binding_is_of_interest(bind(s, document));
}

/*
 * True for the only service of a Compose project that the user named. It is assumed to be the
 * engine, unless it is known to be something else, such as a database.
 */
static bool is_only_candidate(const struct search *s, const json_t *document)
{
	return s->query->paths && j_count(s->files, "units") == 1 &&
	       format_of(document) == &compose_format &&
	       !streq(bind_text_only(s, document)->task, "other");
}

/*
 * Chooses a service when all relevant services of a Compose project are in inactive profiles.
 * Returns the first that can use a GPU of this host, or else the first that requests no GPU.
 * Returns NULL if any relevant service is active.
 */
static const json_t *service_of_fitting_profile(struct search *s, const json_t *project)
{
	const json_t *on_gpu = NULL, *on_cpu = NULL;

	J_FOREACH(document, j_get(s->files, "units")) {
		const struct source source = source_describe(document);

		if (source.project != project || !search_is_relevant(s, document))
			continue;
		if (!source.disabled || source.starter)
			return NULL;

		const struct binding *binding = bind_text_only(s, document);
		if (!maps_accelerator(binding))
			on_cpu = on_cpu ?: document;
		else if (binding_has_usable_target(binding))
			on_gpu = on_gpu ?: document;
	}
	return on_gpu ?: on_cpu;
}

static bool is_wanted(struct search *s, const json_t *document)
{
	const struct service_query *query = s->query;
	const struct source source = source_describe(document);

	if (source.project && query->names)
		return j_has(query->names, source.compose_service);
	if (query->names && query->takes_all)
		return j_has(query->names, j_str(document, "name"));
	if (query->takes_all || source.named ||
	    (query->paths && format_of(document) == &quadlet_format))
		return true;
	if (!search_is_relevant(s, document) && !is_only_candidate(s, document))
		return false;
	if (source.disabled && query->paths &&
	    document == service_of_fitting_profile(s, source.project))
		return true;
	if (source.disabled && query->scope != SCOPE_HOST)
		j_add_str(s->found->left_out,
			  text("the service %s, whose Compose profile is not active",
			       source.compose_service));
	return !source.disabled;
}

struct service *search_add(struct search *s, const json_t *document)
{
	struct service *service = service_of_binding(s->query->scope == SCOPE_GENERATED ?
							     bind_text_only(s, document) :
							     bind(s, document));

	service->foreign = s->account && j_int(s->account, "uid") != geteuid();
	LIST_APPEND(s->found->list, service);
	return service;
}

static bool is_unit_of_the_system(const json_t *files)
{
	const json_t *document = json_array_get(j_get(files, "units"), 0);
	const json_t *unit =
		source_describe(document).starter ?:
			document		  ?:
			j_get(json_array_get(j_get(files, "unreadable"), 0), "opaque_unit");

	return j_is(unit, "format", "service") && j_is(unit, "owner", "root");
}

static void set_account(struct search *s, const char *user)
{
	s->request.user = s->options.user = user;
	s->request.rootful = !user;
	s->account = pool_json(account_describe(user));
}

static struct search begin_search(const struct service_query *query, struct services *found)
{
	return (struct search){ query,
				found,
				*query->request,
				query->options,
				.census = query->census,
				.first = found->list.n };
}

static void add_siblings(struct search *s)
{
	json_auto_t *taken = json_object();

	FOREACH_OWN_SERVICE(service, s) {
		const struct source *source = &service_definition(service)->source;

		if (source->project)
			j_set_bool(j_object(taken, project_key(source->project)),
				   source->compose_service, true);
	}
	J_FOREACH(document, j_get(s->files, "units")) {
		const struct source source = source_describe(document);
		const json_t *names =
			source.project ? json_object_get(taken, project_key(source.project)) : NULL;

		if (names && !source.disabled && !json_object_get(names, source.compose_service))
			LIST_APPEND(s->found->siblings, service_of_binding(bind(s, document)));
	}
}

static void add_definitions(struct search *s)
{
	if (s->query->asks_programs && s->query->scope == SCOPE_NAMED)
		search_ask_early(s);
	/* Skip the census if the requested unit or container is optional and does not exist. */
	if (!s->found->census && (j_count(s->files, "units") > 0 || !s->query->may_be_absent))
		search_census(s);
	search_predict_udev_links(s);
	if (s->query->scope == SCOPE_ACCOUNT)
		search_add_running(s);
	if (s->query->asks_programs && !s->request.census && !j_has(s->request.skip, "podman"))
		search_ask_generator(s);
	J_FOREACH(document, j_get(s->files, "units"))
		if (is_wanted(s, document))
			search_add(s, document);
	if (s->query->asks_programs) {
		add_siblings(s);
		search_ask_programs(s);
	}
	J_FOREACH_STR(what, j_get(s->files, "left_out"))
		j_add_str(s->found->left_out, what);
}

static void search_one_account(const struct service_query *query, struct services *found)
{
	struct search s = begin_search(query, found);

	search_read_files(&s);
	found->files = s.files;
	found->rootful = query->in_owners_manager && is_unit_of_the_system(s.files);
	if (found->rootful)
		set_account(&s, NULL);
	add_definitions(&s);
}

/*
 * Finds the services of one account: `user`, or the system if that is NULL. `caller` is the account
 * that runs this program, or NULL for root.
 */
static void search_manager(const struct service_query *query, struct services *found,
			   const char *user, const char *caller)
{
	struct search s = begin_search(query, found);
	const json_t *skip = query->request->skip;

	set_account(&s, user);
	search_read_files(&s);
	add_definitions(&s);

	struct services own = { .list = { found->list.items ? found->list.items + s.first : NULL,
					  found->list.n - s.first } };

	if (query->scope == SCOPE_GENERATED) {
		instances_read_cgroup_state(&own, s.account);
		return;
	}
	J_FOREACH(entry, j_get(s.files, "unreadable"))
		j_add_str(found->left_out, j_str(entry, "error"));
	instances_ask_manager(&own, s.account, s.options.timeout);
	if (!j_has(skip, "podman") && (user || !caller))
		search_add_containers(&s, "podman");
	if (!j_has(skip, "docker") && (!user || docker_endpoint_find(user).rootless))
		search_add_containers(&s, "docker");
}

static void search_managers(const struct service_query *query, struct services *found, bool system,
			    const json_t *users, const char *caller)
{
	if (system)
		search_manager(query, found, NULL, caller);
	J_FOREACH_STR(user, users)
		if (account_user_id(user) > 0)
			search_manager(query, found, pool_string(user), caller);
}

static void search_host(const struct service_query *query, struct services *found)
{
	const struct request *request = query->request;
	const char *caller =
		geteuid() == 0 ? NULL : host_probe_options(&(struct request){ 0 }).user;
	const char *named = request->user ? host_probe_options(request).user : NULL;
	json_auto_t *users = caller || named ? json_pack("[o]", j_string(either(named, caller))) :
					       accounts_with_manager(NULL);

	search_managers(query, found, !named,
			request->rootful || (request->user && !named) ? NULL : users, caller);
	if (caller && !named && !request->rootful)
		j_add_str(found->left_out, "other accounts' services, which only root can see");
}

static struct intent intent_of(const struct request *request, const json_t *census)
{
	return (struct intent){
		.profile = request->engine ? pool_json(profile_load(request->engine)) : NULL,
		.backend = backend_by_name(request->backend),
		.device = request->device ? census_named(census, request->device) : NULL,
		.wants_device = request->device || request->backend,
	};
}

/*
 * Marks the services that --engine, --device and --backend apply to. If there are several services,
 * these are the speech engines and the services that the user named.
 */
static void choose(const struct service_query *query, struct services *found)
{
	bool any_speech = false;

	FOREACH_ITEM(service, found->list)
		any_speech |= service->binding->speech;
	FOREACH_ITEM(service, found->list) {
		const struct binding *binding = service->binding;
		const struct source *source = &binding->container->source;

		service->chosen = binding->speech || source->named ||
				  j_has(query->names, source->compose_service) ||
				  found->list.n == 1 || (!any_speech && maps_accelerator(binding));
		if (service->chosen && (found->intent.profile || found->intent.wants_device))
			service_rebind(service, &found->intent);
	}
}

/*
 * Returns a key that is equal for services that start together, or NULL for a service that starts
 * on its own.
 */
static const char *group_key(const struct service *service)
{
	const struct container *container = service_definition(service);

	if (container->source.project)
		return project_key(container->source.project);
	return container->service && container->wanted_by.written ? container->directory : NULL;
}

static void form_groups(const struct services *found)
{
	json_auto_t *index_by_key = json_object();
	LIST(struct service_group) groups = { 0 };
	LIST(struct service) all = { 0 };

	FOREACH_ITEM(service, found->list)
		LIST_APPEND(all, service);
	FOREACH_ITEM(service, found->siblings)
		LIST_APPEND(all, service);
	FOREACH_ITEM(service, all) {
		const char *key = group_key(service);
		int64_t index = key ? j_int(json_object_get(index_by_key, key), "") : UNKNOWN;

		if (!key)
			continue;
		if (index >= 0 && groups.items) {
			service->group = groups.items[index];
		} else {
			service->group =
				POOL_NEW(struct service_group, .totals = pool_json(json_object()));
			json_object_set_new_nocheck(index_by_key, key,
						    json_integer((json_int_t)groups.n));
			LIST_APPEND(groups, service->group);
		}
		LIST_APPEND(service->group->members, service);
		service->sharing = service->group;
	}
}

struct services services_find(const struct service_query *query)
{
	struct services found = { .left_out = pool_json(json_array()) };

	if (query->scope == SCOPE_HOST)
		search_host(query, &found);
	else if (query->scope == SCOPE_GENERATED)
		search_managers(query, &found, true,
				pool_json(accounts_with_manager(query->options.user)), NULL);
	else
		search_one_account(query, &found);
	if (query->applies_options)
		found.intent = intent_of(query->request, found.census);
	choose(query, &found);
	form_groups(&found);
	return found;
}

/*
 * Scores how likely a service is to be the speech engine. A service in an inactive Compose profile
 * ranks below every service that would be started.
 */
static int likeness_to_engine(const struct service *service)
{
	const struct binding *binding = service->binding;

	return 4 * !binding->container->source.disabled + 2 * binding->speech +
	       maps_accelerator(binding);
}

struct service *services_engine(const struct services *services, json_t *rivals)
{
	struct service *best = NULL;

	FOREACH_ITEM(service, services->list)
		if (!best || likeness_to_engine(service) > likeness_to_engine(best))
			best = service;
	FOREACH_ITEM(service, services->list)
		if (rivals && likeness_to_engine(service) == likeness_to_engine(best))
			j_add_str(rivals, service->binding->container->name);
	return best;
}
