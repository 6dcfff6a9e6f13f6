#include "rules/migration/convert.h"

#include "lib/formats/unit.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "lib/secret.h"
#include "rules/container/exposure.h"
#include "rules/container/port.h"
#include "rules/container/run-options.h"
#include "rules/migration/generated.h"
#include "rules/migration/kept.h"
#include "rules/plan/container.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"
#include "rules/plan/secrets.h"

/* Mount options that every format supports. */
#define MOUNT_OPTIONS "ro rw z Z"
#define CONTAINER_MOUNT_OPTIONS MOUNT_OPTIONS " nocopy private rprivate shared rshared slave rslave"
#define QUADLET_FILE_NAMES "[!/]*.volume,[!/]*.network,[!/]*.image,[!/]*.build,[!/]*.pod"

static void append(json_t **list, const char *item)
{
	*list = *list ?: pool_json(json_array());
	j_add_str(*list, item);
}

/*
 * True if the user chose the target device. A service without a container sees every device by
 * default, so a device being visible does not show that its engine uses it.
 */
static bool is_chosen(const struct binding *binding, const struct target *target)
{
	return binding->container->runtime->containers || binding->backend || !target->exposed ||
	       target->exposed->by_name;
}

static void choose_device(struct request *request, const struct binding *binding)
{
	const struct gate *gate = binding->container->gate;
	const struct backend *backend = binding->backend;

	FOREACH_ITEM(target, binding->targets)
		if (!request->device && target->backend && is_chosen(binding, target)) {
			request->device = device_id(target->device);
			backend = target->backend;
		}
	request->device = either(gate ? gate->device : NULL, request->device);
	if (!request->device && !backend && !maps_accelerator(binding) && binding->targets.n == 0)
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
}

/*
 * For runtimes other than Podman, replaces the name of a .volume or .network file with the name of
 * the volume or network that Quadlet created from it.
 */
static const char *as_for_runtime(const char *name, const struct request *request)
{
	if (streq(request->runtime, "podman") || !in_globs("[!/]*.volume,[!/]*.network", name))
		return name;
	return text(QUADLET_NAME_PREFIX "%.*s", (int)(strrchr(name, '.') - name), name);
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

	/*
	 * When the runtime changes, do not carry over rootful mode: under Docker's daemon the
	 * container belongs to root, whoever deployed it.
	 */
	if (!streq(request.runtime, binding->host->runtime->name))
		request.rootful = false;
	if (!container->runtime->containers && !streq(container->user.value, DYNAMIC_USER) &&
	    container->user.value) {
		request.user = container->user.value;
		request.rootful = false;
	}
	if (container->runtime->containers && in_words("host none", container->network.value))
		request.network = container->network.value;
	/* A process without a container used the host network, and its clients rely on that. */
	if (!container->runtime->containers && !container->gate && !streq(request.runtime, "none"))
		request.network = "host";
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

static const struct container *source_of(const struct migration *m)
{
	return m->source->container;
}

static bool is_same_format(const struct migration *m)
{
	return m->format == source_of(m)->format;
}

/* True if settings are copied as written even when the request has options for them. */
static bool keeps_lines(const struct migration *m)
{
	return is_same_format(m) && !source_of(m)->gate;
}

static bool is_private(const struct migration *m, const struct source_setting *setting)
{
	return j_has(m->private_files, setting->origin.file);
}

static json_t *add_entry(const struct migration *m, const struct origin *origin, const char *what)
{
	json_t *entry = j_add_object(m->left);

	j_set_str(entry, "file", origin->file);
	j_set_int(entry, "line", origin->line > 0 ? origin->line : UNKNOWN);
	j_set_str(entry, "key", origin->key);
	j_set_str(entry, "what", what);
	j_set_bool(entry, "needs_force", false);
	return entry;
}

static json_t *leave_out(const struct migration *m, const struct source_setting *setting,
			 const char *reason)
{
	const char *shown = setting->origin.text;

	/* A command line may hold a password, so only its program is shown. */
	if (startswith(setting->origin.key, "Exec") || streq(setting->origin.key, "HealthCmd"))
		shown = text("%.*s%s", (int)strcspn(shown, " "), shown,
			     contains(shown, " ") ? " ..." : "");
	if (!streq(setting->section, SECTION_PROJECT))
		shown = is_private(m, setting) ? setting->origin.key : secret_hide_quoted(shown);

	return add_entry(m, &setting->origin, reason ? text("%s, since %s", shown, reason) : shown);
}

static void keep(const struct migration *m, const struct source_setting *setting)
{
	kept_add(m->request, m->format, setting, is_private(m, setting));
}

/* Parses one setting into an otherwise empty container. */
static const struct container *parse_setting(const struct migration *m,
					     const struct source_setting *setting)
{
	struct container *container = POOL_NEW(struct container, .runtime = source_of(m)->runtime,
					       .directory = source_of(m)->directory);

	run_option_apply(container, setting->option,
			 (struct setting){ setting->argument, setting->argument });
	return container;
}

static bool take_mount(const struct migration *m, const struct source_setting *setting)
{
	const struct mount *mount = LIST_FIRST(parse_setting(m, setting)->mounts);
	const char *source = either(mount->host_path, mount->source);
	bool same_runtime = streq(m->request->runtime, source_of(m)->runtime->name);
	json_auto_t *options = j_split(mount->long_form ? setting->argument : mount->options, ","),
		    *kept = json_array();

	if (keeps_lines(m) || setting->approximate || !source || !mount->target ||
	    contains(source, ":") || !in_words("bind volume", either(mount->type, "volume")))
		return false;
	J_FOREACH_STR(option, options)
		if (in_words("readonly ro=true readonly=true", option))
			j_add_str(kept, "ro");
		else if (in_words(m->format == &systemd_format ? MOUNT_OPTIONS :
								 CONTAINER_MOUNT_OPTIONS,
				  option))
			j_add_str(kept, streq(option, "rw") ? NULL : option);
		else if (!mount->long_form ||
			 !in_globs("type=*,src=*,source=*,dst=*,dest*=*,target=*", option))
			return false;
	append(&m->request->volume,
	       text("%s:%s%s%s", as_for_runtime(source, m->request), mount->target,
		    j_at(kept, 0) ? ":" : "", j_join(kept, ",")));
	if (!mount->host_path && !same_runtime)
		add_entry(m, &setting->origin,
			  text("the data in the volume %s, which stays with %s", source,
			       source_of(m)->runtime->title));
	return true;
}

static void add_variable(const struct migration *m, const struct variable *variable)
{
	const struct variable *made = container_variable(m->makes, variable->name);

	if (made && streq(made->value, variable->value))
		return;
	append(&m->request->env, variable_text(variable));
	if (variable->private)
		request_hide_variable(m->request, variable->name);
}

static bool take_variable(const struct migration *m, const struct source_setting *setting)
{
	const char *name = text("%.*s", (int)strcspn(setting->argument, "="), setting->argument);
	const struct variable *variable = container_variable(source_of(m), name);
	bool inherits = !contains(setting->argument, "=");

	if (!variable || (inherits && is_same_format(m)) || !made_of(name, "_.") ||
	    (is_same_format(m) && setting->verbatim) ||
	    (!variable->private && !is_printable(variable->value)))
		return false;
	/* If an environment variable is set more than once, only its last value is carried over. */
	if ((inherits || streq(variable_text(variable), setting->argument)) && !variable->from_file)
		add_variable(m, variable);
	return true;
}

static bool is_set_by(const struct variable *variable, const struct source_setting *file)
{
	return variable->from_file &&
	       streq(path_name(variable->origin.file), path_name(file->argument));
}

/*
 * Moves the variables of an env file into the request, and returns true if the file is then no
 * longer needed. If the file is kept, its values must still override the profile's defaults, as
 * they overrode the image's.
 */
static bool take_variable_file(const struct migration *m, const struct source_setting *setting)
{
	bool whole = !is_same_format(m) ||
		     (source_of(m)->gate && endswith(setting->argument, SECRETS_SUFFIX)),
	     any = false;

	FOREACH_ITEM(variable, source_of(m)->variables) {
		if (!is_set_by(variable, setting))
			continue;
		any = true;
		if (container_variable(source_of(m), variable->name) != variable)
			continue;
		if (whole &&
		    (!made_of(variable->name, "_.") || variable_selects_device(variable->name)))
			add_entry(m, &variable->origin, variable->name);
		else if (whole || container_variable(m->makes, variable->name))
			add_variable(m, variable);
	}
	return whole && any;
}

static bool take_port(const struct migration *m, const struct source_setting *setting)
{
	const struct port *port = LIST_FIRST(parse_setting(m, setting)->ports);

	if (m->request->port)
		return true;
	if (keeps_lines(m) || port->container_port <= 0 || port->fault ||
	    m->format == &systemd_format)
		return false;
	j_add_str(m->request->publish, port_text(port));
	return true;
}

static size_t count_option(const struct source_settings *settings, const char *option)
{
	size_t n = 0;

	FOREACH_ITEM(setting, settings->list)
		n += streq(setting->option, option);
	return n;
}

/* A request can hold only one network. */
static bool take_network(const struct migration *m, const struct source_settings *all,
			 const struct source_setting *setting)
{
	const char *name = as_for_runtime(setting->argument, m->request);

	if (m->format == &systemd_format)
		return streq(name, "host");
	if (is_same_format(m) ? count_option(all, "network") > 1 || !made_of(name, "_-.:") :
				setting->approximate || !made_of(name, "_-."))
		return false;
	m->request->network = either(m->request->network, name);
	return streq(m->request->network, name) && !(is_same_format(m) && setting->verbatim);
}

static const char *command_text(const struct container *container)
{
	json_auto_t *words = json_array();

	FOREACH_ITEM(word, container->command)
		j_add_str(words, setting_text(word));
	return shell_join(words);
}

static void carry_command(const struct migration *m)
{
	const struct container *container = source_of(m);
	const char *image = setting_text(&container->image);
	struct request *request = m->request;

	if (container->runtime->containers && !streq(image, m->makes->image.value))
		request->image = image;
	/* Compose names the image that it builds after the project and the service. */
	if (container->runtime->containers && !image)
		request->image =
			text("%s-%s", j_show(container->source.project, "name"), container->name);
	if (!container->gate || !command_is_generated(m->source, m->makes))
		request->exec = command_text(container);
	if (request->exec || !streq(container->entrypoint.value, m->makes->entrypoint.value))
		request->entrypoint = setting_text(&container->entrypoint);
	if (streq(request->entrypoint, ""))
		request->entrypoint = NULL;
	FOREACH_ITEM(word, container->command)
		if (word->private && word->value && request->exec)
			request_hide_word(request, word->reference, argument_of(word->value).value);
}

/* A secret that is written out in the command has to move to a private file. */
static bool can_keep_command(const struct migration *m)
{
	FOREACH_ITEM(word, source_of(m)->command)
		if (word->private && !word->substituted && !contains(word->written, "$"))
			return false;
	return keeps_lines(m);
}

static bool take_command(const struct migration *m, struct source_setting *setting)
{
	if (streq(setting->option, "entrypoint") && streq(setting->argument, ""))
		return false;
	if (can_keep_command(m) && (m->format == &compose_format || setting->verbatim) &&
	    !streq(setting->origin.key, "PodmanArgs")) {
		setting->option = "command";
		setting->argument = kept_command_argument(m->request);
		return false;
	}
	FOREACH_ITEM(word, source_of(m)->command)
		if (!word->value && streq(setting->option, "command"))
			add_entry(m, &word->origin,
				  text("the value of %s in the command", word->written));
	return true;
}

/* Tries to express a setting through the request's options. Returns true if that fully succeeds. */
static bool take(const struct migration *m, const struct source_settings *all,
		 struct source_setting *setting)
{
	const char *option = setting->option;

	if (in_words("command entrypoint", option))
		return take_command(m, setting);
	if (streq(option, "image")) {
		setting->argument = m->request->image;
		return m->format != &systemd_format && !(is_same_format(m) && setting->verbatim);
	}
	if (streq(option, "implied"))
		return !keeps_lines(m) &&
		       !(is_same_format(m) && streq(setting->origin.key, "Group"));
	if (streq(option, "account"))
		return m->format == &systemd_format && !in_words("root 0", setting->argument);
	if (!setting->argument)
		return false;
	if (streq(option, "after") && made_of(setting->argument, "_-.:@")) {
		if (!in_globs("docker.service,modprobe@*,*.device", setting->argument))
			append(&m->request->after, setting->argument);
		return source_of(m)->gate || !endswith(setting->argument, ".device");
	}
	if (in_words("volume mount", option))
		return take_mount(m, setting);
	if (streq(option, "env"))
		return take_variable(m, setting);
	if (streq(option, "env-file"))
		return take_variable_file(m, setting);
	if (streq(option, "publish"))
		return take_port(m, setting);
	return streq(option, "network") && take_network(m, all, setting);
}

/*
 * Reports a reference to another Quadlet file, such as a .volume file. A new Quadlet refers to the
 * same file and cannot start without it; in another format, the file's settings are lost.
 */
static void note_quadlet_file(const struct migration *m, const struct source_setting *setting)
{
	const char *name = text("%.*s", (int)strcspn(either(setting->argument, ""), ":"),
				either(setting->argument, ""));

	if (source_of(m)->format == &quadlet_format &&
	    in_words("image network pod volume", setting->option) &&
	    in_globs(QUADLET_FILE_NAMES, name))
		add_entry(m, &setting->origin,
			  text(is_same_format(m) ? "the file %s, which must stay installed" :
						   "the settings in the file %s",
			       name));
}

static void carry_setting(const struct migration *m, const struct source_settings *all,
			  struct source_setting *setting)
{
	const struct source_setting *translated;

	if (streq(setting->option, "empty") ||
	    (source_of(m)->gate && setting_is_generated(setting, m->source, m->makes)))
		return;
	note_quadlet_file(m, setting);
	if (setting->obstacle)
		leave_out(m, setting, setting->obstacle);
	else if (setting_passes_device(setting, m->source, m->makes))
		leave_out(m, setting, "the device settings are regenerated");
	else if (take(m, all, setting))
		return;
	else if (is_same_format(m))
		keep(m, setting);
	else if ((translated = setting_translate(setting, m->format)))
		kept_add(m->request, m->format, translated,
			 is_private(m, setting) || (json_object_size(setting->uses) > 0 &&
						    !secret_is_harmless_value(setting->argument)));
	else
		j_set_bool(leave_out(m, setting, NULL), "needs_force",
			   setting_is_essential(setting));
}

void carry_rest(const struct migration *migration)
{
	struct migration m = *migration;
	const struct container *container = source_of(&m);
	struct source_settings settings = { 0 };

	m.makes = m.makes ?: POOL_NEW(struct container, NULL);
	if (container->format == &compose_format)
		compose_list_settings(&settings, container, m.source->host);
	else
		unit_list_settings(&settings, container->source.document, container, m.source->host,
				   m.directory);
	/* It is unknown where the user's program writes, so adding a sandbox could break it. */
	if (is_same_format(&m) && m.format == &systemd_format &&
	    !(container->gate &&
	      unit_value(container->source.document, "Service", "ProtectHostname")))
		j_set_bool(kept_begin(m.request, m.format), "unsandboxed", true);
	carry_command(&m);
	FOREACH_ITEM(setting, settings.list)
		carry_setting(&m, &settings, setting);
	FOREACH_ITEM(target, m.source->targets)
		if (is_chosen(m.source, target) &&
		    !streq(device_id(target->device), m.request->device))
			add_entry(&m, &container->origin,
				  text("%s, since a deployment uses only one device",
				       device_label(target->device)));
	if (container->gate && !m.request->model && m.makes->gate &&
	    !streq(container->gate->need, m.makes->gate->need))
		m.request->need = parse_size(container->gate->need);
}
