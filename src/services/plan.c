#include "src/services/plan.h"

#include "lib/number.h"
#include "probes/account-files.h"
#include "probes/files/model.h"
#include "probes/live/ollama.h"
#include "rules/migration/convert.h"
#include "rules/plan/profile.h"
#include "src/planning.h"
#include "src/services/inspect-files.h"
#include "src/services/runtime-checks.h"
#include "src/surroundings.h"

#define MODEL_NAMES "*.gguf,*.onnx"

bool request_states_size(const struct request *request)
{
	return request->model || request->need >= 0 || request->reserve >= 0;
}

/* Adds the host path of the model file that the engine opens as `path`, if there is one. */
static void add_named_model(json_t *paths, const struct container *container, const char *path)
{
	const struct mount *mount = container_mount_at(container, path);

	if (!in_globs(MODEL_NAMES, path) || *path != '/')
		return;
	if (!mount && !container->runtime->containers && path_exists(path))
		j_add_once(paths, path);
	if (!mount || !mount->host_path || !path_exists(mount->host_path))
		return;

	const char *file = text("%s%s", mount->host_path, mount_remainder(mount, path));

	/*
	 * A missing model counts only on a read-only mount: elsewhere the engine may download it.
	 */
	if (path_exists(file) || j_has(pool_json(j_split(mount->options, ",")), "ro"))
		j_add_once(paths, file);
}

/*
 * Returns a pooled array of the model files that the container's command line names, or that are
 * mounted individually.
 */
static json_t *guess_models(const struct container *container, const json_t *profile)
{
	const struct command_line line = command_arguments(container);
	const char *name =
		j_get(profile, "model_option") ?
			command_option(container, j_str(profile, "model_option"))->value :
			NULL;
	json_t *paths = pool_json(json_array());

	FOREACH_ITEM(argument, line.arguments)
		add_named_model(paths, container, argument->value);
	FOREACH_ITEM(mount, container->mounts) {
		const char *by_name =
			text("%s/%s.onnx", either(mount->host_path, ""), either(name, ""));

		if (in_globs(MODEL_NAMES, mount->target))
			add_named_model(paths, container, mount->target);
		else if (name && mount->host_path && path_exists(by_name))
			j_add_once(paths, by_name);
	}
	return paths;
}

/*
 * Returns the service's device, or NULL. A service without a container can see every GPU, so assume
 * that it uses none if its engine prefers the CPU and no backend is set.
 */
static const json_t *device_of(const struct service *service)
{
	const struct binding *binding = service->binding;

	if (!binding->container->runtime->containers && !binding->backend &&
	    profile_prefers_cpu(binding->profile))
		return NULL;
	return service->device;
}

static const json_t *words_of(const struct container *container)
{
	json_t *words = pool_json(json_array());

	FOREACH_ITEM(word, container->command)
		j_add_str(words, setting_text(word));
	return words;
}

static struct request *request_of(const struct service *service, const struct request *given)
{
	const struct binding *binding = service->binding;
	const struct gate *gate = binding->container->gate;
	const struct backend *backend =
		device_of(service) ? binding_backend(binding) : binding->backend;
	const struct request carried = carry_plan(binding, &(struct request){ 0 });

	return POOL_NEW(
		struct request, .user = binding->host->user, .rootful = !binding->host->user,
		.census = given->census, .wake = given->wake, .engine = binding->engine,
		.backend = backend ? backend->name : "cpu", .device = device_id(device_of(service)),
		.access = carried.access, .unit = service_census_name(service),
		.runtime = binding->host->runtime->name, .model = carried.model,
		.need = parse_size(gate ? gate->need : NULL), .reserve = UNKNOWN,
		.bandwidth = UNKNOWN, .image = binding->container->image.value,
		.engine_words = words_of(binding->container));
}

static json_t *observe_own_models(const struct service *service, const json_t *paths)
{
	/* A definition can refer to any file, so root reads models with its owner's permissions. */
	AS_OWNER_OF(either(service_definition(service)->source.file, "/"));
	json_t *models = models_observe(paths);

	/*
	 * Drop missing mounts, which unit.mounts reports, and files that the caller may not read,
	 * since the service's account may still be able to.
	 */
	for (size_t i = json_array_size(models); i-- > 0;)
		if (j_true(json_array_get(models, i), "denied") ||
		    j_false(binding_path(service->binding, j_at(paths, i)), "exists"))
			json_array_remove(models, i);
	return models;
}

/*
 * Discards the --need of the unit's ExecStartPre= check if it is too low, which happens when the
 * engine runs without the option that limits its peak memory.
 */
static void correct_need_of_gate(struct request *request, const json_t *profile, json_t *models)
{
	struct request unsized = *request;

	unsized.need = UNKNOWN;
	models_cast(models, profile);

	const struct need need = need_of(profile, request->backend, models, &unsized);

	if (need.avoidable_bytes > 0 && streq(need.source, "models") && need.bytes > request->need)
		request->need = UNKNOWN;
}

static void add_plan(struct service *service, const struct request *given)
{
	const struct container *container = service_definition(service);
	bool sized = service->chosen && request_states_size(given);

	if (!container->format || !(sized || service->profile || service->binding->speech))
		return;

	struct request *request = request_of(service, given);
	json_t *profile = (json_t *)service->profile ?: profile_built_in("generic");
	bool named = sized && given->model, guessed = !named && !container->gate;
	const json_t *own = guessed ? guess_models(container, profile) : request->model;
	json_auto_t *models = named ? deployment_models(given, profile) :
				      observe_own_models(service, given->census ? NULL : own);

	correct_need_of_gate(request, profile, models);
	/* Read files from an image only if the current command has already looked the image up. */
	if (j_at(profile_program_words(profile), 0) &&
	    (!service->host->runtime->containers ||
	     j_get(service->binding->surroundings.seen, "image")))
		request->program_options = ask_program_options(container, service->host, given,
							       profile_program_words(profile));
	if (sized) {
		request->need = given->need >= 0 || named ? given->need : request->need;
		request->reserve = given->reserve;
	}

	struct plan *plan = plan_pooled(plan_make(request, service->host->census, profile, models));
	plan->implied = true;
	plan->written = container;
	plan->size_given = sized;
	plan->running = service_seems_to_run(service);
	plan->models_guessed = guessed && json_array_size(models) > 0;
	if (plan->device != device_of(service))
		plan->backend = NULL;
	surroundings_observe_espeak(plan);
	service->plan = plan;
}

/* Ollama's image keeps its models in root's home, and its own installer in that of its account. */
static const char *ollama_directory(const struct service *service)
{
	const struct container *container = service_definition(service);
	const struct variable *moved = container_variable(container, "OLLAMA_MODELS");

	if (moved)
		return moved->value;
	return container->runtime->containers ? "/root/.ollama/models" :
						"/usr/share/ollama/.ollama/models";
}

static void find_largest_model(struct service *service, const struct request *request)
{
	const struct container *container = service_definition(service);
	json_t *seen = (json_t *)service->binding->surroundings.seen;

	if (!seen || !j_is(service->binding->server, "sizing", "ollama"))
		return;
	if (!j_has(request->skip, service->host->runtime->name))
		ask_storage(seen, container, service->host, request);

	const struct view view = inspect_view(seen, container, service->host);
	const json_t *found = view_look_up(&view, ollama_directory(service));
	/* A definition can name any directory, so root reads it with the rights of its owner. */
	AS_OWNER_OF(either(container->source.file, "/"));

	if (j_true(found, "exists"))
		service->largest_model = ollama_largest_model(j_show(found, "last.file"));
}

void services_add_plans(const struct services *services, const struct request *request)
{
	FOREACH_ITEM(service, services->list) {
		add_plan(service, request);
		find_largest_model(service, request);
	}
	FOREACH_ITEM(service, services->siblings) {
		add_plan(service, request);
		find_largest_model(service, request);
	}
}
