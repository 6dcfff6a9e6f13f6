#include "rules/plan/carry.h"

#include "lib/number.h"
#include "lib/quote.h"
#include "rules/container/exposure.h"
#include "rules/container/format.h"
#include "rules/container/port.h"
#include "rules/plan/container.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"
#include "rules/plan/secrets.h"

/* They choose among devices, of which the new container gets just one. */
#define DEVICE_VARIABLES \
	"*_VISIBLE_DEVICES,VK_DRIVER_FILES,VK_ICD_FILENAMES,VK_LOADER_DRIVERS_SELECT"

static void append(json_t **list, const char *item)
{
	*list = *list ?: pool_json(json_array());
	j_add_str(*list, item);
}

static void choose_device(struct request *request, const struct binding *binding)
{
	const struct gate *gate = binding->container->gate;
	const struct backend *backend = binding->backend;

	FOREACH_ITEM(target, binding->targets)
		if (!request->device && target->backend) {
			request->device = device_id(target->device);
			backend = target->backend;
		}
	request->device = either(gate ? gate->device : NULL, request->device);
	if (!request->device && !backend && !maps_accelerator(binding))
		backend = backend_by_name("cpu");
	if (backend && profile_backend(profile_built_in(request->engine), backend->name) &&
	    (backend->kind || !request->device))
		request->backend = backend->name;
	if (gate && in_words("acl world", gate->access))
		request->access = gate->access;
}

static void carry_ports(struct request *request, const struct container *container)
{
	const struct ports ports = container_host_ports(container);
	const struct port *first = LIST_FIRST(ports.list);
	const json_t *profile = profile_built_in(request->engine);
	bool usual =
		ports.list.n == 1 && first->address && first->host_port > 0 && !first->protocol &&
		first->container_port ==
			(j_true(profile, "fixed_port") ? j_int(profile, "port") : first->host_port);

	if (container->gate && usual) {
		request->port = first->host_port;
		request->listen = streq(first->address, DEFAULT_LISTEN) ? NULL : first->address;
		return;
	}
	request->publish = pool_json(json_array());
	FOREACH_ITEM(port, container->ports)
		j_add_str(request->publish, port->container_port > 0 ? port_text(port) : NULL);
}

/* Quadlet's own name for what a .volume or .network file makes. */
static const char *as_for_runtime(const char *name, const struct request *request)
{
	if (streq(request->runtime, "podman") || !in_globs("[!/]*.volume,[!/]*.network", name))
		return name;
	return text("systemd-%.*s", (int)(strrchr(name, '.') - name), name);
}

struct request carry_plan(const struct binding *binding, const struct request *given)
{
	const struct container *container = binding->container;
	struct request request = {
		.need = UNKNOWN,
		.reserve = UNKNOWN,
		.bandwidth = UNKNOWN,
		.engine = profile_built_in(binding->engine) ? binding->engine : "generic",
		.runtime = either(given->runtime, binding->host->runtime->name),
		.unit = container->name,
		.user = binding->host->user,
		.rootful = !binding->host->user,
		.private_env = given->private_env,
		.self_path = container->gate ? container->gate->program : NULL,
	};

	/* Under Docker's daemon it was root's, whoever deployed it. */
	if (!streq(request.runtime, binding->host->runtime->name))
		request.rootful = false;
	if (!container->runtime->containers && !streq(container->user.value, DYNAMIC_USER) &&
	    container->user.value) {
		request.user = container->user.value;
		request.rootful = false;
	}
	if (container->runtime->containers)
		request.network = as_for_runtime(container->network.value, &request);
	choose_device(&request, binding);
	carry_ports(&request, container);
	FOREACH_ITEM(mount, container->mounts)
		if (container->gate && mount->host_path &&
		    in_globs(MODEL_DIRECTORY "*,/run/*" MODEL_DIRECTORY "*", mount->target) &&
		    streq(path_name(path_parent(mount->target)), "models") &&
		    !startswith(mount->source, PLACEHOLDER_DIRECTORY))
			append(&request.model, mount->host_path);
	return request;
}

static bool makes_mount(const struct container *makes, const struct mount *mount)
{
	FOREACH_ITEM(other, makes->mounts)
		if (streq(other->target, mount->target) &&
		    (mount->beside_file || streq(other->source, mount->source)))
			return true;
	return false;
}

static void carry_mount(struct request *request, const struct container *container,
			const struct mount *mount, json_t *left)
{
	const char *source = either(mount->host_path, mount->source);
	json_auto_t *options = j_split(mount->options, ","), *kept = json_array();

	if (!mount->host_path && container->format->volume_name)
		source = container->format->volume_name(container, mount->source);
	if (!source || !mount->target || strpbrk(source, ":%$") || contains(mount->target, ":") ||
	    (mount->type && !in_words("bind volume", mount->type))) {
		left_out_add(left, &mount->origin, NULL);
		return;
	}
	J_FOREACH_STR(option, options)
		j_add_str(kept,
			  in_words("ro readonly ro=true readonly=true", option) ? "ro" :
			  in_words("z Z", option) ||
					  (!mount->long_form && !streq(option, "rw") &&
					   streq(request->runtime, container->runtime->name)) ?
										  option :
										  NULL);
	append(&request->volume, text("%s:%s%s%s", as_for_runtime(source, request), mount->target,
				      j_at(kept, 0) ? ":" : "", j_join(kept, ",")));
	if (!mount->host_path && !streq(request->runtime, container->runtime->name))
		left_out_add(left, &mount->origin,
			     text("the data in the volume %s, which stays with %s", source,
				  container->runtime->title));
}

static void carry_variable(struct request *request, const struct container *container,
			   const struct variable *variable, json_t *left)
{
	if (in_globs(DEVICE_VARIABLES, variable->name))
		left_out_add(left, &variable->origin,
			     text("%s, since only the one device is passed", variable->name));
	else if (!variable->value || !made_of(variable->name, "_."))
		left_out_add(left, &variable->origin,
			     text("%s, whose value is not in the file", variable->name));
	else
		append(&request->env, variable_text(variable));
	if (variable->private)
		request_hide_variable(request, variable->name);
}

static const char *command_text(const struct container *container)
{
	json_auto_t *words = json_array();

	FOREACH_ITEM(word, container->command)
		j_add_str(words, setting_text(word));
	return shell_join(words);
}

static void carry_command(struct request *request, const struct container *container,
			  const struct container *makes, json_t *left)
{
	const char *image = setting_text(&container->image);

	if (container->runtime->containers && !streq(image, makes->image.value))
		request->image = image;
	/* Compose names the image that it builds after the project and the service. */
	if (container->runtime->containers && !image)
		request->image =
			text("%s-%s", j_show(container->parsed, "project.name"), container->name);
	if (!container->gate || !streq(command_text(container), command_text(makes)))
		request->exec = command_text(container);
	if (request->exec || !streq(container->entrypoint.value, makes->entrypoint.value))
		request->entrypoint = setting_text(&container->entrypoint);
	FOREACH_ITEM(word, container->command)
		if (word->private && word->value && request->exec)
			request_hide_word(request, word->reference,
					  argument_of("", word->value).value);
	FOREACH_ITEM(word, container->command)
		if (!word->value)
			left_out_add(left, &word->origin,
				     text("the value of %s in the command", word->written));
}

/* The new unit names these files as the old one did, and is no service without them. */
static void note_quadlet_file(const char *name, const struct origin *origin, json_t *left)
{
	if (in_globs("[!/]*.volume,[!/]*.network,[!/]*.image,[!/]*.build", name))
		left_out_add(left, origin, text("the file %s, which must stay installed", name));
}

void carry_rest(struct request *request, const struct binding *binding,
		const struct container *makes, json_t *left)
{
	const struct container *container = binding->container;

	makes = makes ?: POOL_NEW(struct container, NULL);
	carry_command(request, container, makes, left);
	FOREACH_ITEM(mount, container->mounts)
		if (!makes_mount(makes, mount) &&
		    !in_globs("/dev,/dev/dri*,/dev/kfd,/dev/accel*,/dev/nvidia*", mount->source))
			carry_mount(request, container, mount, left);
	FOREACH_ITEM(variable, container->variables) {
		const struct variable *made = container_variable(makes, variable->name);

		if (container_variable(container, variable->name) == variable &&
		    !(made && streq(made->value, variable->value)) &&
		    !(container->gate &&
		      in_globs("XDG_CACHE_HOME,NVIDIA_*," DEVICE_VARIABLES, variable->name)))
			carry_variable(request, container, variable, left);
	}
	if (container->format == &quadlet_format && streq(request->runtime, "podman")) {
		note_quadlet_file(container->image.value, &container->image.origin, left);
		note_quadlet_file(container->network.value, &container->network.origin, left);
		FOREACH_ITEM(mount, container->mounts)
			note_quadlet_file(mount->source, &mount->origin, left);
	}
	FOREACH_ITEM(unit, container->after)
		if (!in_globs("docker.service,modprobe@*,*.device", unit->written))
			append(&request->after, unit->value);
	if (container->gate && !request->model && makes->gate &&
	    !streq(container->gate->need, makes->gate->need))
		request->need = parse_size(container->gate->need);
	FOREACH_ITEM(resolved, binding->mappings)
		if (!resolved->accelerator && !resolved->mapping->mount &&
		    container->runtime->containers)
			left_out_add(left, &resolved->mapping->origin, NULL);
	FOREACH_ITEM(target, binding->targets)
		if (!streq(device_id(target->device), request->device))
			left_out_add(left, &container->origin,
				     text("%s, since an engine gets one device",
					  device_label(target->device)));
	FOREACH_ITEM(port, container->ports)
		if (port->container_port <= 0)
			left_out_add(left, &port->origin, NULL);
	if (!container->gate && container->format->left_out)
		container->format->left_out(container, left);
}
