/*
 * Checks the options of a container against rules/data/run-options.json. The client checks only an
 * option's syntax, and the runtime checks the rest when it creates the container. An option
 * therefore counts as safe only if its value has a form that is known to start.
 */
#include "lib/embedded.h"
#include "lib/pattern.h"
#include "rules/checks/container/start.h"
#include "rules/container/format.h"

#define MOUNT_FIELDS "type=(bind|volume)|(src|source|dst|destination|target)=[^\",]+|readonly|ro"
#define KERNEL_PATHS "/,/proc,/proc/*,/sys,/sys/*,/dev,/dev/"

bool is_misquoted(const struct container *container, const char *value)
{
	return container->format == &quadlet_format && value && strpbrk(value, " \t\"'");
}

void add_refusal(struct obstacles *obstacles, struct origin origin, const char *message,
		 const char *remedy)
{
	LIST_APPEND(obstacles->list, POOL_NEW(struct obstacle, message, remedy, origin));
}

void add_doubt(struct obstacles *obstacles, struct origin origin, const char *message)
{
	add_refusal(obstacles, origin, message, NULL);
}

static void doubt_setting(struct obstacles *obstacles, struct origin origin, const char *name)
{
	add_doubt(obstacles, origin, text("only a real start can test %s", name));
}

/*
 * Returns an option as messages quote it. The value is left out where it may be a secret, as in an
 * environment variable or a label.
 */
static const char *shown(const struct run_setting *given)
{
	if (in_words("env label annotation health-cmd", given->option))
		return text("--%s", given->option);
	return either(given->setting.origin.text, text("--%s", given->option));
}

static bool row_applies(const json_t *row, const struct host *host)
{
	return (!j_get(row, "runtime") || j_is(row, "runtime", host->runtime->name)) &&
	       !(j_true(row, "rootful") && host->user);
}

static void refuse(struct obstacles *obstacles, const struct host *host, struct origin origin,
		   const char *what, const char *why)
{
	add_refusal(obstacles, origin, text("%s refuses %s: %s", host->runtime->title, what, why),
		    "correct it, or remove it");
}

/* True if the option is one whose validity depends on the host, and it is valid on this host. */
static bool suits_host(const struct run_setting *given, const struct host *host)
{
	const char *value = given->setting.value;

	if (streq(given->option, "cpus"))
		return !host->user && matches_pattern("[1-9][0-9]*(\\.[0-9]+)?", value) &&
		       strtod(value, NULL) <= j_real(host->census, "host.cpus");
	/* examine_paths() in start-image.c checks that the working directory is in the image. */
	return streq(given->option, "workdir") && startswith(value, "/");
}

static void examine_option(struct obstacles *obstacles, const struct binding *binding,
			   const struct run_setting *given, const json_t *table)
{
	bool misquoted = streq(given->option, "name") &&
			 is_misquoted(binding->container, given->setting.value);
	const char *value = misquoted ? NULL : given->setting.value;
	bool starts = suits_host(given, binding->host), doubted = false;

	J_FOREACH(row, value ? j_get(table, "options") : NULL) {
		if (!in_words(j_str(row, "names"), given->option) ||
		    !row_applies(row, binding->host))
			continue;
		if (matches_pattern(j_str(row, "refused"), value) ||
		    (j_get(row, "refused_unless") &&
		     !matches_pattern(j_str(row, "refused_unless"), lower_case(value)))) {
			refuse(obstacles, binding->host, given->setting.origin, shown(given),
			       j_str(row, "why"));
			return;
		}
		starts = starts || matches_pattern(j_str(row, "starts"), value);
		doubted = doubted || matches_pattern(j_str(row, "doubted"), value);
	}
	if (!starts || doubted)
		doubt_setting(obstacles, given->setting.origin, shown(given));
}

/*
 * Checks one row of "clashes", which names two options and the values of the second that conflict
 * with the first.
 */
static void examine_clash(struct obstacles *obstacles, const struct binding *binding,
			  const json_t *row)
{
	json_auto_t *names = j_split(j_str(row, "names"), " ");
	const struct setting *first = container_option(binding->container, j_at(names, 0)),
			     *second = container_option(binding->container, j_at(names, 1));

	if (!first || !second || streq(first->value, "false") || !row_applies(row, binding->host))
		return;

	const char *both = text("--%s together with %s", j_at(names, 0),
				either(second->origin.text, j_at(names, 1)));

	if (matches_pattern(j_str(row, "refused"), second->value))
		refuse(obstacles, binding->host, second->origin, both, j_str(row, "why"));
	else if (matches_pattern(j_str(row, "doubted"), second->value))
		doubt_setting(obstacles, second->origin, both);
}

static bool is_plain_mount(const struct binding *binding, const struct mount *mount)
{
	const struct container *container = binding->container;
	const char *target =
		mount->long_form ? mount->target : either(mount->target, mount->source);
	const json_t *source = binding_path(binding, mount->host_path);

	if (!startswith(target, "/") || in_globs(KERNEL_PATHS, target) ||
	    !matches_pattern("|(r[ow]|[zZ]|r[ow],[zZ]|[zZ],r[ow])", either(mount->options, "")))
		return false;
	FOREACH_ITEM(other, container->mounts)
		if (other != mount && mount_remainder(other, target) &&
		    (contains(other->options, "ro") || !*mount_remainder(other, target)))
			return false;
	if (mount->host_path)
		return j_true(source, "exists") ||
		       (mount->made_if_missing && j_false(source, "exists")) || container->gate ||
		       !container->source.document;
	if (streq(mount->type, "bind"))
		return false;
	return !mount->target || !mount->source ||
	       matches_pattern("[a-zA-Z0-9][a-zA-Z0-9_.-]+", mount->source);
}

static void examine_mounts(struct obstacles *obstacles, const struct binding *binding)
{
	FOREACH_ITEM(mount, binding->container->mounts)
		if (!is_plain_mount(binding, mount))
			doubt_setting(obstacles, mount->origin,
				      either(mount->origin.text, "a mount"));
	FOREACH_ITEM(given, binding->container->options)
		if (streq(given->option, "mount") &&
		    !(matches_pattern("((" MOUNT_FIELDS ")(,|$))+", given->setting.value) &&
		      contains(given->setting.value, "type=")))
			doubt_setting(obstacles, given->setting.origin, shown(given));
}

static void examine_devices(struct obstacles *obstacles, const struct binding *binding)
{
	FOREACH_ITEM(resolved, binding->mappings) {
		const struct device_mapping *mapping = resolved->mapping;
		bool is_there =
			resolved->nodes.n > 0 ||
			startswith(j_str(binding_path(binding, mapping_host_path(mapping)), "real"),
				   "/dev/");
		bool is_plain = (!mapping->target || startswith(mapping->target, "/dev/")) &&
				matches_pattern("r?w?m?", either(mapping->permissions, ""));

		if (mapping->all_of_dev || mapping->mount ||
		    (mapping->optional && resolved->missing))
			continue;
		if (!is_there || !is_plain || resolved->missing || resolved->unknown ||
		    resolved->pending_rules || mapping->dropped || mapping->malformed)
			doubt_setting(obstacles, mapping->origin,
				      either(mapping->origin.text, "its device"));
	}
}

/* Checks a systemd unit whose ExecStart= is a "docker run" or "podman run" command. */
static void examine_client(struct obstacles *obstacles, const struct binding *binding)
{
	const struct container *container = binding->container;
	const struct setting *tty = container_option(container, "tty");

	if (j_false(binding_path(binding, container->client), "exists"))
		add_refusal(obstacles, container->origin,
			    text("%s does not exist", container->client),
			    "correct the path in ExecStart=");
	if (container->client && binding->host->runtime->daemon && tty &&
	    !streq(tty->value, "false") && container_option(container, "interactive") &&
	    !container_option(container, "detach"))
		add_refusal(obstacles, tty->origin,
			    "Docker refuses -it without a terminal, and a systemd service has none",
			    "remove -it");
}

void find_obstacles_in_options(struct obstacles *obstacles, const struct binding *binding)
{
	const struct container *container = binding->container;
	const json_t *table = embedded_json("rules/data/run-options.json");
	const struct setting *network = NULL;

	FOREACH_ITEM(given, container->options) {
		examine_option(obstacles, binding, given, table);
		if (streq(given->option, "network") && network &&
		    container->format != &quadlet_format)
			doubt_setting(obstacles, given->setting.origin, "a second network");
		network = streq(given->option, "network") ? &given->setting : network;
	}
	J_FOREACH(row, j_get(table, "clashes"))
		examine_clash(obstacles, binding, row);
	examine_client(obstacles, binding);
	examine_mounts(obstacles, binding);
	examine_devices(obstacles, binding);
	FOREACH_ITEM(file, container->variable_files)
		if (!file->is_read)
			doubt_setting(obstacles, file->origin,
				      either(file->origin.text, "its env file"));
	if (container->unexamined)
		doubt_setting(obstacles, *container->unexamined,
			      either(container->unexamined->text, "this setting"));
	if (container->preparation && !container->gate)
		doubt_setting(obstacles, container->origin,
			      "the commands that the unit runs before the container starts");
}
