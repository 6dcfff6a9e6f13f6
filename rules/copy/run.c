/* Builds the "docker run" or "podman run" command for a copy of a container in any format. */
#include "rules/container/files.h"
#include "rules/container/format.h"
#include "rules/container/local-image.h"
#include "rules/container/quadlet/quadlet.h"
#include "rules/container/run-options.h"
#include "rules/container/unit-reader.h"
#include "rules/copy/cpu.h"
#include "rules/copy/left-out.h"
#include "rules/copy/listener.h"
#include "rules/migration/setting.h"

/* Options that the copy omits, because they advertise a container or tie it to its service. */
#define DROPPED_OPTIONS                                                                                             \
	"attach,cgroups,cidfile,*pidfile,detach*,domainname,health-*,hostname,interactive,ip,ip6,label,label-file," \
	"log-*,mac-address,name,net*-alias,no-healthcheck,publish*,pull,quiet,replace,requires,restart,rm,rmi,"     \
	"sdnotify,sig-proxy,oom-*"
/*
 * Options that are written from the members of struct container and not copied from the original
 * command, because a planned deployment only has those members.
 */
#define MODELLED_OPTIONS \
	"device entrypoint env env-file group-add mount net network pod shm-size user userns volume"
/* Quadlet keys that the Quadlet reader ignores and that the copy does not need. */
#define IGNORED_KEYS \
	"Health*,IP,IP6,LogOpt,NetworkAlias,Notify,ExposeHostPort,Stop*,Retry*,Reload*,StartWithPod,CgroupsMode"

struct writer {
	const struct copy_site *site;
	const struct container *container;
	const json_t *seen;
	struct launch *launch;
};

static void add(const struct writer *w, const char *option, const char *value)
{
	if (value)
		j_add_str(w->launch->words, text("--%s=%s", option, value));
}

static void add_setting(const struct writer *w, const char *option, const struct setting *setting)
{
	if (setting->written && !setting->value)
		w->launch->refusal = text("the value of %s is not known",
					  either(setting->origin.text, setting->written));
	else if (setting->value && !*setting->value && run_option_is_switch(text("--%s", option)))
		j_add_str(w->launch->words, text("--%s", option));
	else if (run_option_is_switch(text("--%s", option)))
		add(w, option,
		    in_words("1 true yes on y", lower_case(either(setting->value, ""))) ? "true" :
											  "false");
	else
		add(w, option, setting->value);
}

/*
 * Adds the option that passes a device. If its udev symlink is not installed yet, the copy gets the
 * device node that the symlink will point to.
 */
static void add_device(const struct writer *w, const struct resolved_mapping *resolved)
{
	const struct device_mapping *mapping = resolved->mapping;

	if (mapping->discarded || (mapping->optional && resolved->missing))
		return;
	if (streq(mapping->option, "gpus") && mapping->gpu &&
	    !container_option(w->container, "gpus"))
		add(w, "gpus",
		    text("%s%s",
			 streq(mapping->gpu, "all") ? "all" : text("device=%s", mapping->gpu),
			 mapping->capabilities ?
				 text(",\"capabilities=%s\"", mapping->capabilities) :
				 ""));
	if (!streq(mapping->option, "device"))
		return;
	if (!mapping->cdi && (resolved->pending_rules || binding_is_planned(w->site->binding)) &&
	    resolved->nodes.n > 0)
		FOREACH_ITEM(exposed, resolved->nodes)
			add(w, "device", j_str(exposed->node, "path"));
	else if (!mapping->source)
		add_setting(w, "device",
			    &(struct setting){ mapping->written, NULL, mapping->origin });
	else
		add(w, "device",
		    text("%s%s%s%s%s", mapping->source, mapping->target ? ":" : "",
			 either(mapping->target, ""), mapping->permissions ? ":" : "",
			 either(mapping->permissions, "")));
}

/*
 * Returns the mount's options without z, Z and U. Relabeling could lock the running service out of
 * its files, so SELinux labeling is disabled instead. U would change the files' owner.
 */
static const char *harmless_options(const struct writer *w, const struct mount *mount)
{
	json_auto_t *options = j_split(mount->options, ","), *kept = json_array();

	J_FOREACH_STR(option, options)
		j_add_str(kept, in_words("z Z U", option) ? NULL : option);
	if (j_has(options, "z") || j_has(options, "Z"))
		j_add_once(w->launch->words, "--security-opt=label=disable");
	return j_at(kept, 0) ? text(":%s", j_join(kept, ",")) : "";
}

/*
 * Adds the option for a mount. If the runtime would have to create the source directory or volume,
 * the copy gets an anonymous volume instead, which is removed with the copy.
 */
static void add_mount(const struct writer *w, const struct mount *mount)
{
	const char *volume = volume_name(w->container, mount),
		   *source = either(volume, either(mount->host_path, mount->source));
	const json_t *stored = json_object_get(j_get(w->seen, "volumes"), either(volume, ""));
	bool is_made = mount->made_if_missing &&
		       j_false(binding_path(w->site->binding, mount->host_path), "exists");

	if (mount->beside_file && binding_is_planned(w->site->binding))
		source = text("%s/%s", w->site->scratch, mount->source);
	if (!mount->source && !mount->target)
		add_setting(w, "volume", &(struct setting){ "a mount", NULL, mount->origin });
	else if (is_made)
		add(w, "mount",
		    text("type=volume,target=%s%s", mount->target,
			 w->container->runtime->daemon ? ",volume-nocopy" : ""));
	else if (streq(mount->type, "tmpfs"))
		add(w, "tmpfs", mount->target);
	else if (!mount->target || !source || (volume && j_false(stored, "exists")))
		add(w, "volume", either(mount->target, mount->source));
	else if (!in_words("bind volume", either(mount->type, "volume")))
		j_add_str(w->launch->left_out, mount->origin.text);
	else if (mount->host_path && (contains(source, ":") ||
				      (w->container->runtime->daemon && !mount->made_if_missing)))
		add(w, "mount",
		    text("type=bind,source=%s,target=%s%s", source, mount->target,
			 mount_is_read_only(mount) ? ",readonly" : ""));
	else
		add(w, "volume",
		    text("%s:%s%s", source, mount->target, harmless_options(w, mount)));
}

/*
 * Passes the environment variables in an env file on stdin. An env file cannot hold a newline, so a
 * value that has one goes through the environment of the docker or podman client.
 */
static void add_variables(const struct writer *w, json_t *variables)
{
	const char *name;
	struct buffer b;
	json_t *value;

	FOREACH_ITEM(file, w->container->variable_files)
		if (!file->is_read && !w->container->source.project)
			add_setting(w, "env-file", file);
	buffer_begin(&b);
	json_object_foreach(variables, name, value) {
		if (contains(j_str(value, ""), "\n"))
			j_set(w->launch->variables, name, value);
		if (!j_str(value, "") || contains(j_str(value, ""), "\n"))
			add(w, "env", name);
		else
			fprintf(b.f, "%s=%s\n", name, j_str(value, ""));
	}
	w->launch->input = buffer_end(&b);
	add(w, "env-file", "/dev/stdin");
}

static void add_network(const struct writer *w)
{
	const struct setting *network = &w->container->network;
	const char *name = text("%.*s", (int)strcspn(either(network->value, ""), ":"),
				either(network->value, ""));

	if (w->launch->on_host_network) {
		add(w, "network", "host");
		return;
	}
	/*
	 * In a network namespace shared with the real service, the copy would compete for its port.
	 */
	if (w->container->pod.written || in_globs("container,service,ns,*.container", name))
		j_add_str(w->launch->left_out,
			  either(w->container->pod.origin.text, network->origin.text));
	else if (in_words("pasta slirp4netns", name))
		add(w, "network", network->value);
	else if (j_has(w->site->networks, name))
		add(w, "network", name);
	else if (endswith(name, ".network") &&
		 j_has(w->site->networks, quadlet_resource_name(name)))
		add(w, "network", quadlet_resource_name(name));
	J_FOREACH(port, w->site->ports)
		add(w, "publish", text("127.0.0.1::%s", j_show(port, "")));
}

static void add_quadlet_keys(const struct writer *w)
{
	const struct unit_reader reader = { w->container->source.document,
					    w->site->binding->host->service };

	J_FOREACH(entry, j_get(reader.unit, "entries")) {
		const char *key = j_str(entry, "key"), *value = j_str(entry, "value");
		const char *option = streq(key, "Secret") ? "secret" : option_of_quadlet_key(key);

		if (!j_is(entry, "section", "Container") || in_globs(IGNORED_KEYS, key) || !*value)
			continue;
		if (streq(key, "NoNewPrivileges") && in_words("1 true yes on", lower_case(value)))
			add(w, "security-opt", "no-new-privileges");
		else if (quadlet_key_is_read(key))
			continue;
		else if (option)
			add_setting(w, option,
				    POOL_NEW(struct setting, value,
					     unit_setting(&reader, entry, value).value,
					     unit_origin(entry, key)));
		else
			j_add_once(w->launch->left_out, text("%s=", key));
	}
	if (w->container->unconfined)
		j_add_once(w->launch->words, "--security-opt=label=disable");
}

static void add_options(const struct writer *w)
{
	const struct container *c = w->container;

	FOREACH_ITEM(given, c->options)
		if (!in_globs(DROPPED_OPTIONS, given->option) &&
		    !in_words(MODELLED_OPTIONS, given->option))
			add_setting(w, given->option, &given->setting);
	if (!startswith(c->user.origin.text, "the image's"))
		add_setting(w, "user", &c->user);
	add_setting(w, "userns", &c->userns);
	add_setting(w, "shm-size", &c->shared_memory);
	add_setting(w, "entrypoint", &c->entrypoint);
	add(w, "runtime", container_option(c, "runtime") ? NULL : c->oci_runtime.value);
	add(w, "ulimit", c->memlock && !container_option(c, "ulimit") ? "memlock=-1:-1" : NULL);
	FOREACH_ITEM(group, c->groups)
		add_setting(w, "group-add", group);
	FOREACH_ITEM(resolved, w->site->binding->mappings)
		add_device(w, resolved);
	FOREACH_ITEM(mount, c->mounts)
		add_mount(w, mount);
	if (c->format == &quadlet_format)
		add_quadlet_keys(w);
	if (c->source.project && c->unexamined)
		j_add_str(w->launch->left_out, c->unexamined->text);
}

struct launch launch_by_run(const struct copy_site *site)
{
	const struct container *container = site->binding->container;
	struct launch launch = {
		pool_json(j_split("run --detach --pull=never --no-healthcheck --oom-score-adj=1000",
				  " ")),
		.variables = pool_json(json_object()), .left_out = copy_unit_left_out(site->binding)
	};
	const struct writer w = { site, container, site->binding->surroundings.seen, &launch };
	json_t *command = pool_json(json_array()), *variables = copy_variables(container);

	FOREACH_ITEM(word, container->command) {
		j_add_str(command, word->value);
		if (!word->value)
			add_setting(&w, "command", word);
	}
	copy_move_to_cpu(site, command, variables);
	launch.on_host_network = listener_place_container(site, command, variables);
	add(&w, "name", site->name);
	add(&w, "label", text(COPY_LABEL "=%s", site->name));
	add(&w, "label", "traefik.enable=false");
	add(&w, "log-driver", container->runtime->daemon ? "json-file" : "k8s-file");
	add_options(&w);
	add_variables(&w, variables);
	add_network(&w);
	j_add_str(launch.words, "--");
	j_add_str(launch.words, container_image_name(container));
	json_array_extend(launch.words, command);
	return launch;
}
