/* Lists the settings of a Compose service and of its project, for migration. */
#include "lib/formats/compose/merge.h"
#include "lib/formats/yaml.h"
#include "lib/quote.h"
#include "rules/container/compose/compose.h"
#include "rules/migration/compose-written.h"
#include "rules/migration/setting.h"

/* The value of one of these keys is a single setting, even if it is a list or a map. */
#define WHOLE_KEYS \
	"build,command,depends_on,develop,entrypoint,healthcheck,logging,networks,profiles,x-*"
#define DEFINITION_KINDS "configs models networks secrets volumes"
#define SEVERAL_COPIES "the generated unit runs only one container"
#define OWN_PROJECT "the service gets its own Compose project"

struct lister {
	struct source_settings *settings;
	const struct container *container;
	const json_t *project, *document, *service;
	json_t *needed; /* The top-level definitions that the service uses, keyed by "KIND NAME". */
};

/*
 * Adds a setting found under a key of the service. `member` is NULL for the key's whole value, ""
 * for a list item, or else the name of a map member.
 */
static struct source_setting *add(const struct lister *l, const char *key, const json_t *node,
				  const char *member)
{
	json_t *uses = pool_json(json_object());
	json_t *written =
		compose_relocated(node, member && *member ? text("%s.%s", key, member) : key,
				  j_str(l->project, "home"), uses);
	struct origin origin = compose_origin(node, NULL);

	origin.key = key;
	origin.text = member && *member	     ? text("%s: %s", key, member) :
		      j_get(node, "written") ? compose_origin(node, key).text :
					       key;
	if (member)
		written = *member ? json_pack("{so}", member, written) : json_pack("[o]", written);

	struct source_setting *setting =
		source_setting_add(l->settings, SECTION_SERVICE, origin, written);
	setting->uses = uses;
	setting->option = option_of_compose_key(key);
	setting->argument =
		j_get(node, "unset") ? NULL : either(j_str(node, "short"), j_str(node, "value"));
	setting->verbatim = json_object_size(uses) > 0 || contains(j_str(node, "written"), "${") ||
			    j_get(node, "unset") || !is_printable(either(setting->argument, ""));
	if (member && *member && setting->argument)
		setting->argument = text("%s%s%s", member, streq(key, "extra_hosts") ? ":" : "=",
					 setting->argument);
	return setting;
}

static void need(const struct lister *l, const char *kind, const char *name)
{
	if (name)
		j_set_bool(l->needed, text("%s %s", kind, name), true);
}

static const json_t *definition(const struct lister *l, const char *kind, const char *key)
{
	return json_object_get(yaml_members(l->document, kind), key);
}

static bool has_only(const json_t *node, const char *keys)
{
	const char *key;
	json_t *member;

	json_object_foreach(j_get(node, "members"), key, member)
		if (!in_words(keys, key))
			return false;
	return true;
}

static void describe_volume(const struct lister *l, struct source_setting *setting,
			    const json_t *item)
{
	const char *type = either(yaml_value(item, "type"), "volume"),
		   *source = yaml_value(item, "source");
	json_auto_t *options = j_split(yaml_value(item, "options"), ",");

	if (streq(type, "volume") && source) {
		need(l, "volumes", source);
		source = compose_real_name(l->project, "volumes", source);
	} else if (streq(type, "bind")) {
		source = compose_path(yaml_get(item, "source"), j_str(l->project, "home"));
	}
	j_add_str(options, streq(yaml_value(item, "read_only"), "true") ? "ro" : NULL);
	j_add_str(options, yaml_value(item, "bind.selinux"));
	j_add_str(options, yaml_value(item, "bind.propagation"));
	j_add_str(options, streq(yaml_value(item, "volume.nocopy"), "true") ? "nocopy" : NULL);
	setting->argument =
		text("%s%s%s%s%s", either(source, ""), source ? ":" : "",
		     either(yaml_value(item, "target"), ""), source && j_at(options, 0) ? ":" : "",
		     source ? j_join(options, ",") : "");
	setting->approximate =
		!in_words("bind volume", type) || contains(source, ":") || j_get(item, "unset") ||
		!has_only(item, "type source target options read_only bind volume") ||
		!has_only(yaml_get(item, "bind"), "selinux propagation create_host_path") ||
		!has_only(yaml_get(item, "volume"), "nocopy");
	if (!j_get(item, "short"))
		setting->origin.text = compose_origin(item, "volumes").text;
}

static void describe_port(struct source_setting *setting, const json_t *item)
{
	const char *address = either(yaml_value(item, "host_ip"), "");

	if (j_get(item, "value"))
		return;
	setting->argument = text(contains(address, ":") ? "[%s]:%s:%s/%s" : "%s:%s:%s/%s", address,
				 either(yaml_value(item, "published"), ""),
				 either(yaml_value(item, "target"), ""),
				 either(yaml_value(item, "protocol"), "tcp"));
	setting->origin.text = compose_origin(item, "ports").text;
}

/* Rewrites a reference to another Compose service as a reference to that service's container. */
static void refer_to_container(const struct lister *l, struct source_setting *setting,
			       const char *service, bool in_list)
{
	const char *name = text("%.*s", (int)strcspn(service, ":"), service);
	const char *container =
		either(yaml_value(definition(l, "services", name), "container_name"),
		       text("%s-%s-1", j_show(l->project, "name"), name));

	setting->argument = text("container:%s%s", container, service + strlen(name));
	setting->written = pool_json(json_pack(in_list ? "[s]" : "s", setting->argument));
	setting->verbatim = false;
	/* The referenced container stays under Docker, so Podman could not use it. */
	setting->approximate = true;
}

/* An env file can refer to the variables of .env too. */
static void describe_env_file(const struct lister *l, struct source_setting *setting,
			      const json_t *item)
{
	const char *name, *used;
	json_t *variable, *value;

	setting->argument = compose_path(yaml_get(item, "path"), j_str(l->project, "home"));
	json_object_foreach(j_get(l->service, "variables"), name, variable)
		json_object_foreach(j_true(variable, "from_file") ? j_get(variable, "uses") : NULL,
				    used, value)
			if (json_object_get(j_get(l->project, "variables"), used))
				j_set((json_t *)setting->uses, used, value);
}

static void add_item(const struct lister *l, const char *key, const json_t *item)
{
	struct source_setting *setting = add(l, key, item, "");

	if (streq(key, "volumes"))
		describe_volume(l, setting, item);
	else if (streq(key, "ports"))
		describe_port(setting, item);
	else if (streq(key, "env_file"))
		describe_env_file(l, setting, item);
	else if (streq(key, "devices") && !j_get(item, "short"))
		setting->argument = text("%s:%s:%s", either(yaml_value(item, "source"), ""),
					 either(yaml_value(item, "target"), ""),
					 either(yaml_value(item, "permissions"), "rwm"));
	else if (streq(key, "volumes_from") && setting->argument &&
		 !startswith(setting->argument, "container:"))
		refer_to_container(l, setting, setting->argument, true);
	else if (in_words(DEFINITION_KINDS, key))
		need(l, key, either(j_str(item, "value"), yaml_value(item, "source")));
}

/* Adds an environment variable as a NAME=VALUE list item, the form that generated files use. */
static void add_variable(const struct lister *l, const char *name, const json_t *node)
{
	struct source_setting *setting = add(l, "environment", node, name);
	const json_t *value = json_object_get(setting->written, name);
	const char *written =
		json_is_string(value) ? json_string_value(value) : j_str(node, "value");

	setting->written = pool_json(
		json_pack("[o]", j_string(written ? text("%s=%s", name, written) : name)));
	setting->verbatim |= !setting->argument;
	setting->argument = either(setting->argument, name);
}

/* Removes the member at a path of keys, and each map that this leaves empty. */
static void remove_member(json_t *map, const char *path)
{
	size_t n = strcspn(path, ".");
	json_t *member = json_object_getn(map, path, n);

	if (path[n])
		remove_member(member, path + n + 1);
	if (!path[n] || json_object_size(member) == 0)
		json_object_deln(map, path, n);
}

/* Splits up the "deploy" key, because the generated unit controls GPUs, replicas and restarts. */
static void add_deploy(const struct lister *l, const json_t *deploy)
{
	static const struct {
		const char *path, *option, *obstacle;
	} parts[] = {
		{ "resources.reservations.devices", "gpus" },
		{ "replicas", NULL, SEVERAL_COPIES },
		{ "restart_policy", NULL, "the generated unit restarts the service" },
	};
	struct source_setting *rest = add(l, "deploy", deploy, NULL);

	FOREACH_ROW(part, parts) {
		if (!yaml_get(deploy, part->path))
			continue;

		struct source_setting *setting =
			add(l, "deploy", yaml_get(deploy, part->path), part->path);
		setting->option = part->option;
		setting->obstacle = part->obstacle;
		remove_member(rest->written, part->path);
	}
	if (json_object_size(rest->written) == 0)
		rest->option = "empty";
}

static void add_whole(const struct lister *l, const char *key, const json_t *node)
{
	struct source_setting *setting = add(l, key, node, NULL);
	const char *service = in_words("network_mode ipc pid", key) ?
				      startswith(setting->argument, "service:") :
				      NULL;

	if (service)
		refer_to_container(l, setting, service, false);
	else if (streq(key, "entrypoint"))
		setting->argument = l->container->entrypoint.written ? NULL : "";
	else if (streq(key, "scale"))
		setting->obstacle = SEVERAL_COPIES;
	else if (in_words("depends_on profiles", key))
		setting->obstacle = OWN_PROJECT;
	else if (streq(key, "restart") && !contains(j_str(node, "written"), "TTS_RESTART"))
		setting->written = pool_json(
			j_string(text("${TTS_RESTART:-%s}", either(setting->argument, "no"))));
	J_FOREACH(secret, streq(key, "build") ? yaml_items(node, "secrets") : NULL)
		need(l, "secrets", either(j_str(secret, "value"), yaml_value(secret, "source")));
}

static void add_key(const struct lister *l, const char *key, const json_t *node)
{
	const char *name;
	json_t *member;

	if (streq(key, "deploy")) {
		add_deploy(l, node);
	} else if (in_globs(WHOLE_KEYS, key) || j_get(node, "value")) {
		add_whole(l, key, node);
	} else {
		J_FOREACH(item, j_get(node, "items"))
			if (streq(key, "links"))
				add(l, key, item, "")->obstacle = OWN_PROJECT;
			else
				add_item(l, key, item);
		json_object_foreach(j_get(node, "members"), name, member) {
			need(l, key, name);
			if (streq(key, "environment"))
				add_variable(l, name, member);
			else
				add(l, key, member, name);
		}
	}
}

static bool is_on_network(const json_t *service, const char *network)
{
	const json_t *networks = yaml_get(service, "networks");

	if (!networks)
		return streq(network, "default") && !yaml_get(service, "network_mode");
	return json_object_get(j_get(networks, "members"), network) ||
	       j_find(j_get(networks, "items"), "value", network);
}

static bool is_shared(const struct lister *l, const char *network)
{
	const char *name;
	json_t *other;

	json_object_foreach(yaml_members(l->document, "services"), name, other)
		if (other != l->service && is_on_network(other, network))
			return true;
	return false;
}

/*
 * Adds a top-level definition, such as a volume or network, that the service uses. The name that
 * Compose gave it is written out, so that the service keeps its data and still reaches the other
 * services. A network that other services use remains theirs, and is marked external.
 */
static void add_definition(const struct lister *l, const char *kind, const char *key,
			   const json_t *node)
{
	json_t *uses = pool_json(json_object());
	json_t *written = j_get(node, "members") ?
				  compose_relocated(node, text("%s.%s", kind, key),
						    j_str(l->project, "home"), uses) :
				  json_object();
	const char *variable = yaml_value(node, "environment");
	bool shared = streq(kind, "networks") && is_shared(l, key);
	struct origin origin = compose_origin(node ?: l->service, NULL);

	if (shared) {
		json_object_clear(written);
		j_set_bool(written, "external", true);
	}
	if (in_words("networks volumes", kind) && !j_get(written, "name") &&
	    !j_get(written, "external.name"))
		j_set_str(written, "name",
			  compose_literal(compose_real_name(l->project, kind, key)));
	if (variable && json_object_get(j_get(l->project, "variables"), variable))
		json_object_set(uses, variable,
				json_object_get(j_get(l->project, "variables"), variable));
	origin.key = key;
	origin.text = text(
		"%s: %s%s", kind, key,
		shared ? ", the network on which the project's other services reach this one" : "");

	struct source_setting *setting = source_setting_add(l->settings, kind, origin, written);
	setting->uses = uses;
	if (streq(kind, "volumes") && has_only(node, "name external"))
		setting->option = "implied";
	if (shared && l->container->ports.n == 0)
		setting->option = "networks";
}

static void add_project_key(const struct lister *l, const char *key, const json_t *node)
{
	bool has_definitions = in_words(DEFINITION_KINDS " services", key);
	struct origin origin = compose_origin(node, NULL);
	const char *name;
	json_t *member;

	origin.key = origin.text = key;
	if (!has_definitions)
		source_setting_add(l->settings, SECTION_PROJECT, origin, NULL)->obstacle =
			OWN_PROJECT;
	json_object_foreach(has_definitions ? j_get(node, "members") : NULL, name, member) {
		origin = compose_origin(member, NULL);
		origin.key = key;
		origin.text = streq(key, "services") ? text("the service %s", name) :
						       text("%s: %s", key, name);
		if (streq(key, "networks") ?
			    is_on_network(l->service, name) :
			    json_object_get(l->needed, text("%s %s", key, name)) != NULL)
			add_definition(l, key, name, member);
		else if (member != l->service)
			source_setting_add(l->settings, SECTION_PROJECT, origin, NULL)->obstacle =
				"it stays in your file";
	}
}

void compose_list_settings(struct source_settings *settings, const struct container *container,
			   const struct host *host)
{
	const json_t *project = container->source.project, *starter = container->source.starter;
	json_auto_t *needed = json_object();
	const struct lister l = { settings,
				  container,
				  project,
				  j_get(project, "document"),
				  compose_service_of(container->source.document),
				  needed };
	const char *key;
	json_t *node;

	json_object_foreach(j_get(l.service, "members"), key, node)
		if (!j_is(node, "type", "null"))
			add_key(&l, key, node);
	json_object_foreach(j_get(l.document, "members"), key, node)
		add_project_key(&l, key, node);
	if (!definition(&l, "networks", "default") && is_on_network(l.service, "default") &&
	    is_shared(&l, "default"))
		add_definition(&l, "networks", "default", NULL);

	size_t first = settings->list.n;
	if (starter)
		unit_list_settings(settings, starter, container, host, NULL);
	for (size_t i = first; i < settings->list.n; i++)
		if (!settings->list.items[i]->option)
			settings->list.items[i]->obstacle = "a generated unit now runs Compose";
}
