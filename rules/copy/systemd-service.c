/* Builds the command for a copy of a systemd service that has no container. */
#include "lib/formats/unit.h"
#include "lib/quote.h"
#include "rules/copy/cpu.h"
#include "rules/copy/left-out.h"
#include "rules/copy/listener.h"
#include "rules/plan/placeholders.h"

/* Keys that the copy omits, because they configure supervision and not the process itself. */
#define SUPERVISION_KEYS                                                                                         \
	"BusName,ExecCondition,ExecReload,ExecStart*,ExecStop*,*Action,Kill*,Log*Max,NotifyAccess,OOM*,PIDFile," \
	"RemainAfterExit,Restart*,RuntimeDirectoryPreserve,Sockets,Standard*,StartLimit*,SuccessExitStatus,"     \
	"Syslog*,Timeout*,Type,Watchdog*,X-*"
#define CHILD_KEYS "Environment EnvironmentFile User WorkingDirectory"

static const char *replace(const char *s, const char *part, const char *by)
{
	const char *at = strstr(s, part);

	return at ? text("%.*s%s%s", (int)(at - s), s, by, replace(at + strlen(part), part, by)) :
		    s;
}

const char *copy_relocate(const struct copy_site *site, const char *s)
{
	const struct container *container = site->binding->container;
	json_auto_t *directories = json_array();

	if (!binding_is_planned(site->binding) || container->runtime->containers)
		return s;
	j_add_str(directories, text("/run/%s", container->name));
	j_add_str(directories, text("/var/cache/%s", container->name));
	FOREACH_ITEM(mount, container->mounts)
		if (mount->own_volume)
			j_add_str(directories, text(STATE_DIRECTORY "%s", mount->source));
	J_FOREACH_STR(directory, directories)
		s = replace(s, directory, text("%s%s", site->scratch, directory));
	return s;
}

static const json_t *service_entries(const struct container *container)
{
	json_t *entries = pool_json(json_array());

	J_FOREACH(entry, j_get(container->source.document, "entries"))
		if (j_is(entry, "section", "Service"))
			json_array_append(entries, entry);
	return entries;
}

/*
 * Returns an empty launch, with a refusal if the service cannot be copied. Only the main command is
 * ever run, because the unit's other Exec*= commands could disturb the running service.
 */
static struct launch begin(const struct binding *binding)
{
	const struct container *container = binding->container;
	struct launch launch = { pool_json(json_array()), .left_out = copy_unit_left_out(binding) };

	if (!container->entrypoint.value)
		launch.refusal = "the program of the service is not known";
	if (streq(unit_value(container->source.document, "Service", "Type"), "forking"))
		launch.refusal =
			"a service of Type=forking may take over the files of the running service";
	return launch;
}

/*
 * Moves the copy to a free port if a command-line option sets the port. Otherwise gives the copy a
 * private network namespace, because the engine might ignore an environment variable.
 */
static void place(struct launch *launch, const struct copy_site *site, json_t *command,
		  json_t *variables)
{
	launch->on_host_network =
		listener_move(pool_json(json_deep_copy(command)), NULL, site->free_port);
	launch->own_network = !launch->on_host_network;
	if (launch->on_host_network)
		listener_move(command, variables, site->free_port);
}

static void add_property(struct launch *launch, const char *key, const char *value)
{
	j_add_str(launch->words, text("--property=%s=%s", key, value));
}

static void add_properties(struct launch *launch, const struct binding *binding)
{
	const struct container *container = binding->container;
	const json_t *unit = container->source.document;
	const json_t *account = binding->host->user ? binding->host->service :
						      pool_json(json_pack("{sb}", "rootful", true));

	J_FOREACH(entry, service_entries(container)) {
		const char *key = j_str(entry, "key");
		const char *value =
			unit_expand(unit, account, compose_literal(j_str(entry, "value")));

		if (in_globs(SUPERVISION_KEYS, key))
			continue;
		if (value)
			add_property(launch, key, value);
		else
			j_add_once(launch->left_out, text("%s=", key));
	}
	/*
	 * Use the service's own dynamic user name. Under another name, systemd would change the
	 * owner of the service's state directory.
	 */
	if (streq(container->user.value, DYNAMIC_USER) && !unit_value(unit, "Service", "User"))
		add_property(launch, "User", container->name);
	add_property(launch, "RuntimeDirectoryPreserve", "yes");
	add_property(launch, "OOMScoreAdjust", "1000");
	add_property(launch, "KillSignal", "SIGKILL");
}

/*
 * Passes the changed environment variables through env(1), because an EnvironmentFile= would
 * override Environment=.
 */
static void add_changed_variables(struct launch *launch, const struct container *container,
				  json_t *variables)
{
	const json_t *own = copy_variables(container);
	json_auto_t *assignments = json_array();
	const char *name;
	json_t *value;

	json_object_foreach(variables, name, value)
		if (!json_equal(value, json_object_get(own, name)))
			j_add_str(assignments, text("%s=%s", name, j_show(value, "")));
	j_add_str(launch->words, j_at(assignments, 0) ? "/usr/bin/env" : NULL);
	json_array_extend(launch->words, assignments);
}

struct launch launch_by_systemd(const struct copy_site *site)
{
	const struct container *container = site->binding->container;
	struct launch launch = begin(site->binding);
	json_t *command = pool_json(json_array()), *variables = copy_variables(container);

	j_add_str(command, container->entrypoint.value);
	/* Leave $VARIABLE for systemd to expand, which keeps secrets off this command line. */
	FOREACH_ITEM(word, container->command)
		j_add_str(command, !word->value || (contains(word->written, "$") &&
						    !contains(word->written, "%")) ?
					   word->written :
					   compose_literal(word->value));
	copy_move_to_cpu(site, command, variables);
	place(&launch, site, command, NULL);
	json_array_extend(launch.words, pool_json(j_split("--quiet --collect --wait --pipe", " ")));
	j_add_str(launch.words, text("--unit=%s", site->name));
	add_properties(&launch, site->binding);
	if (launch.own_network)
		add_property(&launch, "PrivateNetwork", "yes");
	j_add_str(launch.words, "--");
	add_changed_variables(&launch, container, variables);
	json_array_extend(launch.words, command);
	return launch;
}

struct launch launch_as_child(const struct copy_site *site)
{
	const struct container *container = site->binding->container;
	const char *directory =
		unit_value(container->source.document, "Service", "WorkingDirectory");
	const struct setting *planned_directory = container_option(container, "workdir");
	struct launch launch = begin(site->binding);
	const char *name;
	json_t *value;

	launch.variables = copy_variables(container);
	launch.directory = directory ? unit_expand(container->source.document,
						   site->binding->host->service, directory) :
				       "/";
	if (planned_directory && planned_directory->value)
		launch.directory = planned_directory->value;
	json_object_foreach(launch.variables, name, value)
		json_string_set(value, copy_relocate(site, either(j_str(value, ""), "")));
	j_add_str(launch.words, container->entrypoint.value);
	FOREACH_ITEM(word, container->command)
		if (word->value)
			j_add_str(launch.words, copy_relocate(site, word->value));
		else
			launch.refusal = text("the value of %s is not known", word->written);
	copy_move_to_cpu(site, launch.words, launch.variables);
	place(&launch, site, launch.words, launch.variables);
	J_FOREACH(entry, service_entries(container))
		if (!in_globs(SUPERVISION_KEYS, j_str(entry, "key")) &&
		    !in_words(CHILD_KEYS, j_str(entry, "key")))
			j_add_once(launch.left_out, text("%s=", j_str(entry, "key")));
	if (binding_is_planned(site->binding)) {
		j_add_str(launch.left_out, "the unit's sandboxing");
		j_set_str(launch.variables, "XDG_CACHE_HOME",
			  copy_relocate(site, text("/var/cache/%s", container->name)));
	}
	return launch;
}
