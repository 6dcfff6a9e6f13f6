#include "src/saved/start.h"

#include "lib/file.h"
#include "probes/files/audited.h"
#include "probes/files/model.h"
#include "rules/container/format.h"
#include "rules/plan/carry.h"
#include "rules/plan/container.h"
#include "rules/plan/profile.h"
#include "src/commands/commands.h"
#include "src/commands/verify-unit.h"
#include "src/definition.h"
#include "src/deployment.h"
#include "src/saved/record.h"
#include "src/saved/secrets.h"
#include "src/surroundings.h"

static json_t *take_census(const struct request *request, const json_t *parsed)
{
	struct probe_options options = host_probe_options(request);

	options.skip = pool_json(j_split("vulkan xrt tenants deployments", " "));
	json_array_extend(options.skip, request->skip);
	options.device = NULL;
	options.validate = false;
	options.docker = format_of(parsed) == &compose_format ? DOCKER_NEEDED : DOCKER_SPARED;
	return pool_json(host_census(request, &options));
}

static const struct binding *bind(const struct request *request, const json_t *parsed,
				  json_t *census)
{
	/* --runtime says where it is to go, and not what has run it so far. */
	struct host host = format_host(
		parsed, &(struct request){ .user = request->user, .rootful = request->rootful },
		census);
	const struct container *container = definition_read(parsed, &host);

	return binding_resolve(
		pool_copy(&host, sizeof(host)), container, &(struct intent){ 0 },
		(struct surroundings){
			.seen = request->census ? NULL : surroundings_observe(container, &host) });
}

/* The one that --service names, or else the one that is most like a speech engine. */
static const struct binding *choose(const struct request *request, const json_t *units)
{
	json_t *census = take_census(request, json_array_get(units, 0));
	json_auto_t *rivals = json_array(), *all = json_array();
	const struct binding *best = NULL;

	J_FOREACH(parsed, units) {
		const struct binding *unit = bind(request, parsed, census);

		j_add_str(all, unit->container->name);
		if (request->service && !j_has(request->service, unit->container->name))
			continue;
		if (!best || binding_likeness_to_engine(unit) > binding_likeness_to_engine(best)) {
			best = unit;
			json_array_clear(rivals);
		}
		if (binding_likeness_to_engine(unit) == binding_likeness_to_engine(best))
			j_add_str(rivals, unit->container->name);
	}
	if (json_array_size(rivals) != 1)
		die("--from %s: choose one of %s with --service", request->from,
		    j_join(best ? rivals : all, ", "));
	return best;
}

static void carry(struct request *request, const struct binding *binding)
{
	struct request carried = carry_plan(binding, request);
	json_auto_t *models = models_observe(carried.model);
	_cleanup_plan_ struct plan plan = plan_make(&carried, binding->host->census,
						    profile_built_in(carried.engine), models);

	request->not_carried = pool_json(json_array());
	request->source = binding->container->origin.file;
	carry_rest(&carried, binding, plan_force(&plan) ? plan_container(&plan, NULL) : NULL,
		   request->not_carried);
	request->private_env = carried.private_env;
	request->private_words = carried.private_words;
	record_apply(request, pool_json(record_options(&carried)));
}

static void start_from_file(struct request *request)
{
	json_auto_t *operands = json_pack("[o]", j_string(request->from));
	json_t *files = pool_json(audited_files(operands, NULL));

	if (j_count(files, "units") == 0)
		die("--from %s: no saved deployment, Quadlet, Compose file or service is there",
		    request->from);
	carry(request, choose(request, j_get(files, "units")));
}

static void start_from_installed(struct request *request)
{
	struct request named = *request;
	struct probe_options options = host_probe_options(request);

	named.user = options.user;
	named.unit = unit_name(request->unit);

	const struct container *unit = unit_find(&named, options.timeout);
	if (!unit)
		return;

	const struct binding *binding =
		bind(&named, unit->parsed, take_census(request, unit->parsed));
	if (request->engine && !streq(request->engine, binding->engine))
		return;
	notice("what the options leave out is taken from %s", unit->origin.file);
	carry(request, binding);
}

static void start_from_record(struct request *request, const char *path, bool generates)
{
	json_t *options = j_get(record_load(path), "options");

	secrets_restore(path, options, request, generates);
	record_apply(request, options);
}

/* Each census says for itself whose service it describes. */
static void start_for_fleet(struct request *request, const char *record)
{
	if (!record)
		die("--from %s: a unit names the nodes of one host, so fleet needs a saved deployment; generate --from makes one",
		    request->from);

	json_t *options = j_get(record_load(record), "options");

	secrets_restore(record, options, request, false);
	json_object_del(options, "user");
	json_object_del(options, "rootful");
	record_apply(request, options);
}

void deployment_start(struct request *request, const struct command *command)
{
	bool generates = command == &generate_command;
	const char *record = request->from ? record_find(request->from) : NULL;

	secrets_read_env_files(request);
	if (command != &census_command && request->device &&
	    strcasecmp(request->device, "cpu") == 0) {
		if (!streq(either(request->backend, "cpu"), "cpu"))
			die("--device cpu and --backend %s exclude each other", request->backend);
		request->device = NULL;
		request->backend = "cpu";
	}
	if (command == &fleet_command && request->from)
		start_for_fleet(request, record);
	else if (record)
		start_from_record(request, record, generates);
	else if (request->from)
		start_from_file(request);
	/* With --engine, a generate line is whole, and can drop what the installed unit has. */
	else if (request->unit && !request->census && !request->gate &&
		 (command == &check_command || (generates && !request->engine)))
		start_from_installed(request);
}
