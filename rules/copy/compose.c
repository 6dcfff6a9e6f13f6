/*
 * Turns a resolved Compose project into a project that contains only the temporary copy of one
 * service, and that creates no network or named volume.
 */
#include "rules/container/local-image.h"
#include "rules/copy/cpu.h"
#include "rules/copy/left-out.h"
#include "rules/copy/listener.h"

#define DROPPED_KEYS                                                                                    \
	"build depends_on deploy develop domainname env_file external_links hostname label_file links " \
	"mac_address networks ports post_start pre_stop profiles restart scale stdin_open oom_kill_disable"

struct writer {
	const struct copy_site *site;
	const json_t *project, *original;
	json_t *document, *service;
	struct launch *launch;
};

static void refer_to(const struct writer *w, const char *kind, const char *key, const char *name)
{
	json_object_set_new(j_object(w->document, kind), key,
			    json_pack("{so sb}", "name", j_string(name), "external", true));
}

static void adapt_volume(const struct writer *w, json_t *item)
{
	const struct binding *binding = w->site->binding;
	const char *key = either(j_str(item, "source"), "");
	const json_t *definition = json_object_get(j_get(w->project, "volumes"), key);
	const char *name = either(j_str(definition, "name"), "");
	const json_t *stored = json_object_get(j_get(binding->surroundings.seen, "volumes"), name);

	if (j_is(item, "type", "bind") && j_get(item, "bind.selinux")) {
		json_object_del(j_get(item, "bind"), "selinux");
		j_add_once(j_array(w->service, "security_opt"), "label=disable");
	}
	if (j_is(item, "type", "bind") && j_true(item, "bind.create_host_path") &&
	    j_false(binding_path(binding, key), "exists")) {
		j_set_str(item, "type", "volume");
		j_set_bool(j_object(item, "volume"), "nocopy", true);
		json_object_del(item, "bind");
		json_object_del(item, "source");
		json_object_del(item, "read_only");
	} else if (!j_is(item, "type", "volume") || !definition) {
		return;
	} else if (!j_false(stored, "exists") || j_true(definition, "external")) {
		refer_to(w, "volumes", key, name);
	} else if (j_get(definition, "driver_opts")) {
		w->launch->refusal =
			text("the volume %s has driver options, and does not exist yet", name);
	} else {
		json_object_del(item, "source");
		json_object_del(item, "read_only");
	}
}

/*
 * Attaches the copy to those of the service's networks that already exist, without the service's
 * aliases and addresses, and publishes its ports on the loopback interface.
 */
static void adapt_networks(const struct writer *w)
{
	const char *key;
	json_t *unused;

	if (w->launch->on_host_network)
		return;
	json_object_del(w->service, "network_mode");
	json_object_foreach(j_get(w->original, "networks"), key, unused) {
		const char *name =
			j_str(json_object_get(j_get(w->project, "networks"), key), "name");

		if (j_has(w->site->networks, name)) {
			refer_to(w, "networks", key, name);
			j_object(j_object(w->service, "networks"), key);
		}
	}
	if (!j_get(w->service, "networks"))
		j_set_str(w->service, "network_mode", "bridge");
	J_FOREACH(port, w->site->ports)
		j_add_str(j_array(w->service, "ports"), text("127.0.0.1::%s", j_show(port, "")));
}

/* Removes the keys that refer to another service, because only the copy is started. */
static void drop_references(const struct writer *w)
{
	static const char *const keys[] = { "network_mode", "ipc", "pid" };
	json_auto_t *kept_sources = json_array();

	FOREACH_ROW(key, keys)
		if (in_globs("service:*,container:*", j_str(w->original, *key))) {
			j_add_str(w->launch->left_out,
				  text("%s: %s", *key, j_str(w->original, *key)));
			json_object_del(w->service, *key);
		}
	J_FOREACH_STR(source, j_get(w->original, "volumes_from"))
		if (startswith(source, "container:"))
			j_add_str(kept_sources, source);
		else
			j_add_str(w->launch->left_out, text("volumes_from: %s", source));
	j_set(w->service, "volumes_from", kept_sources);
}

static void set_identity(const struct writer *w)
{
	json_object_update_new(
		w->service,
		json_pack("{so ss ss si s{ss ss} s{sb} s{ss}}", "image",
			  j_string(container_image_name(w->site->binding->container)),
			  "container_name", w->site->name, "pull_policy", "never", "oom_score_adj",
			  1000, "labels", COPY_LABEL, w->site->name, "traefik.enable", "false",
			  "healthcheck", "disable", true, "logging", "driver", "json-file"));
	if (j_get(w->original, "deploy.resources"))
		j_set(j_object(w->service, "deploy"), "resources",
		      j_get(w->original, "deploy.resources"));
}

struct launch launch_by_compose(const struct copy_site *site, const json_t *project)
{
	const struct container *container = site->binding->container;
	const json_t *original = json_object_get(j_get(project, "services"), container->name);
	json_auto_t *document = json_object(), *service = json_deep_copy(original);
	struct launch launch = { .variables = pool_json(json_object()),
				 .left_out = copy_unit_left_out(site->binding) };
	const struct writer w = { site, project, original, document, service, &launch };
	json_t *variables = j_object(service, "environment"), *unused;
	const char *name;
	void *next;

	J_FOREACH_STR(key, pool_json(j_split(DROPPED_KEYS, " ")))
		json_object_del(service, key);
	json_object_foreach_safe(variables, next, name, unused) if (in_globs(PROXY_VARIABLES, name))
		json_object_del(variables, name);
	copy_move_to_cpu(site, j_get(service, "command"), variables);
	launch.on_host_network =
		listener_place_container(site, j_get(service, "command"), variables);
	set_identity(&w);
	drop_references(&w);
	adapt_networks(&w);
	J_FOREACH(item, j_get(service, "volumes"))
		adapt_volume(&w, item);
	j_set(j_object(document, "services"), site->name, service);
	if (j_get(service, "secrets"))
		j_set(document, "secrets", j_get(project, "secrets"));
	if (j_get(service, "configs"))
		j_set(document, "configs", j_get(project, "configs"));
	launch.input = pool(must(json_dumps(document, 0)));
	launch.words = pool_json(
		json_pack("[s s s s s s s s]", "compose", text("--project-name=%s", site->name),
			  text("--project-directory=%s", container->directory), "--file=-", "up",
			  "--detach", "--no-build", "--no-deps"));
	return launch;
}
