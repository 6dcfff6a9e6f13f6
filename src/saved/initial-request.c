#include "src/saved/initial-request.h"

#include "lib/file.h"
#include "lib/formats/compose/project.h"
#include "probes/files/model.h"
#include "probes/files/variables.h"
#include "rules/container/format.h"
#include "rules/migration/convert.h"
#include "rules/migration/retire.h"
#include "rules/plan/container.h"
#include "rules/plan/profile.h"
#include "src/commands/commands.h"
#include "src/planning.h"
#include "src/saved/record.h"
#include "src/saved/secrets.h"
#include "src/services/find.h"
#include "src/services/judge.h"
#include "src/services/plan.h"

/* Returns the service that --service names, or else the one most likely to be a speech engine. */
static const struct service *find_source(const struct request *request, struct service_query query)
{
	/* Ignore --runtime here: it names the new runtime, not the one the service uses now. */
	struct request so_far = *request;
	json_auto_t *rivals = json_array();

	so_far.runtime = NULL;
	query.request = &so_far;
	query.options = host_probe_options(request);
	query.options.skip =
		pool_json(j_split(query.asks_programs ? "vulkan xrt" : "vulkan xrt tenants", " "));
	json_array_extend(query.options.skip, request->skip);
	query.options.device = NULL;
	query.options.validate = false;
	query.names = request->service;
	query.takes_all = true;

	const struct services found = services_find(&query);
	const struct service *engine = services_engine(&found, rivals);

	services_add_plans(&found, &(struct request){ .census = request->census,
						      .need = UNKNOWN,
						      .reserve = UNKNOWN });
	if (query.paths && json_array_size(rivals) > 1)
		die("--from %s: choose one of %s with --service", request->from,
		    j_join(rivals, ", "));
	FOREACH_ITEM(other, found.list)
		if (query.paths && other != engine && other->binding->speech &&
		    !service_definition(other)->source.disabled)
			notice("using service %s, which has the GPU; give --service %s to use that one instead",
			       service_definition(engine)->name, service_definition(other)->name);
	return engine;
}

static const struct format *format_to_write(const struct request *request, const char *runtime)
{
	return streq(request->print, "compose") ? &compose_format : runtime_named(runtime)->format;
}

/* Returns a pooled array of the container's definition files that other accounts cannot read. */
static json_t *private_sources(const json_t *parsed)
{
	json_t *private = pool_json(json_array());
	json_auto_t *files = json_pack("[O*]", j_get(parsed, "file"));

	json_array_extend(files, j_get(parsed, "project.files"));
	J_FOREACH_STR(source, j_get(parsed, "project.sources"))
		j_add_str(files, either(startswith(source, text("%s/", either(real_path("."), ""))),
					source));
	J_FOREACH(entry, j_get(parsed, "entries"))
		j_add_once(files, j_str(entry, "file"));
	J_FOREACH_STR(file, files)
		j_add_str(private, file_is_private(file) ? file : NULL);
	return private;
}

static void carry(struct request *request, const struct service *source)
{
	const struct binding *binding = source->as_written;
	json_t *parsed = (json_t *)binding->container->source.document;
	struct request carried = carry_plan(binding, request);
	json_auto_t *models = models_observe(carried.model);
	_cleanup_plan_ struct plan plan = plan_make(&carried, binding->host->census,
						    profile_built_in(carried.engine), models);

	request->not_carried = pool_json(json_array());
	request->source_findings = service_judge(source);
	request->source_runs = service_seems_to_run(source);
	request->source = binding->container->origin.file;
	carry_rest(&(struct migration){
		binding, format_to_write(request, request->no_container ? "none" : carried.runtime),
		plan_force(&plan) ? plan_container(&plan, NULL) : NULL, private_sources(parsed),
		&carried, request->not_carried, real_path(path_parent(request->source)) });
	request->private_env = carried.private_env;
	request->private_words = carried.private_words;
	request->retirement = retirement_advice(binding, either(request->unit, carried.unit));
	request->kept = carried.kept;
	request->references = carried.references;
	record_apply(request, pool_json(record_options(&carried)));
}

/* Adds the override file next to a standard Compose file, as "docker compose up" does. */
static void add_override_file(json_t *operands, const char *path)
{
	json_auto_t *names = j_split(COMPOSE_OVERRIDES, " ");

	J_FOREACH_STR(name, names) {
		const char *override = text("%.*s%s", (int)(path_name(path) - path), path, name);

		if (in_words(COMPOSE_FILES, path_name(path)) && path_exists(override)) {
			notice("reading %s too, as Compose does", override);
			j_add_str(operands, override);
			return;
		}
	}
}

static void start_from_file(struct request *request, const char *path, bool generates)
{
	json_auto_t *operands = json_pack("[o]", j_string(path));

	add_override_file(operands, path);

	const struct service *source = find_source(
		request, (struct service_query){ .paths = operands, .asks_programs = !generates });

	if (!source)
		die("--from %s: found no saved deployment, Quadlet, Compose file or systemd service file",
		    request->from);
	carry(request, source);
}

static void start_from_installed(struct request *request)
{
	struct request named = *request;

	named.user = host_probe_options(request).user;

	const struct service *source =
		find_source(&named, (struct service_query){ .unit = unit_name(request->unit),
							    .may_be_absent = true,
							    .in_owners_manager = true });

	if (!source || (request->engine && !streq(request->engine, source->binding->engine)))
		return;
	notice("settings not given as options are taken from %s",
	       source->binding->container->origin.file);
	carry(request, source);
}

/*
 * Converts a saved deployment to another format. Its kept settings (the user's settings that have
 * no option) use the old format's syntax, so the generated unit is migrated again.
 */
static void migrate_record(struct request *request, const char *path, json_t *options)
{
	json_auto_t *in_unit =
		j_split("after entrypoint env exec image listen network port publish volume", " ");
	const char *unit = generated_unit_path(path, options);

	if (!unit)
		die("%s has settings for %s, and converting them needs the generated unit, which is missing from the same directory",
		    path, j_show(options, "runtime"));
	J_FOREACH_STR(name, in_unit)
		json_object_del(options, name);
	record_apply(request, options);
	start_from_file(request, unit, true);
	request->source = NULL;
	request->source_findings = NULL;
}

static void start_from_record(struct request *request, const char *path, bool generates)
{
	json_t *record = record_load(path), *options = j_get(record, "options");
	const char *runtime = request->no_container || request->python ?
				      "none" :
				      either(request->runtime, j_str(options, "runtime"));

	if (j_get(record, "kept") && runtime_named(runtime) &&
	    !j_is(record, "kept.format", format_to_write(request, runtime)->name)) {
		migrate_record(request, path, options);
		return;
	}
	request->kept = record_kept(path, record, generates);
	secrets_restore(path, options, request, generates);
	if (!j_is(options, "runtime", runtime))
		request->references = NULL;
	record_apply(request, options);
}

/* Applies a saved deployment without its account, because each host's census names its own. */
static void start_for_fleet(struct request *request, const char *record)
{
	if (!record)
		die("--from %s: a unit refers to the device nodes of one host, so fleet needs a saved deployment; create one with generate --from",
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
			die("--device cpu and --backend %s cannot be used together",
			    request->backend);
		request->device = NULL;
		request->backend = "cpu";
	}
	if (command == &fleet_command && request->from)
		start_for_fleet(request, record);
	else if (record)
		start_from_record(request, record, generates);
	else if (request->from)
		start_from_file(request, request->from, generates);
	/*
	 * Take defaults from the installed unit. "generate --engine" does not, so that its command
	 * line is complete and can drop settings that the installed unit has.
	 */
	else if (request->unit && !request->census && !request->gate &&
		 (command == &check_command || (generates && !request->engine)))
		start_from_installed(request);
}
