/* Prints the containers of the project in each directory as a line of JSON, for test_compose.py. */
#include "lib/file.h"
#include "lib/formats/compose/project.h"
#include "lib/formats/yaml.h"
#include "rules/container/format.h"
#include "rules/container/port.h"

static const char *read_source(const char *path, const char **ret_cause)
{
	char *content = read_file(path, MIB);

	return content ? pool(content) : NULL;
}

static void add_lists(json_t *shown, const struct container *c)
{
	j_add_str(j_array(shown, "command"), c->entrypoint.value);
	FOREACH_ITEM(word, c->command)
		j_add_str(j_array(shown, "command"), word->value);
	FOREACH_ITEM(group, c->groups)
		j_add_str(j_array(shown, "groups"), group->value);
	FOREACH_ITEM(variable, c->variables)
		j_set_str(j_object(shown, "environment"), variable->name, variable->value);
	FOREACH_ITEM(port, c->ports)
		j_add_once(j_array(shown, "ports"),
			   text("%s%s", port_text(port), port->protocol ? "" : "/tcp"));
	FOREACH_ITEM(mount, c->mounts)
		j_add_str(j_array(shown, "volumes"),
			  text("%s %s %s %s", mount->type, mount->source, mount->target,
			       contains(mount->options, "ro") ? "ro" : "rw"));
	FOREACH_ITEM(m, c->devices)
		if (streq(m->option, "gpus") || m->cdi)
			j_add_str(j_array(shown, "devices"), m->source);
		else if (streq(m->option, "device"))
			j_add_str(j_array(shown, "devices"),
				  text("%s:%s:%s", m->source, either(m->target, m->source),
				       either(m->permissions, "rwm")));
}

/* Adds the named service to `services`. Returns false if Compose would reject it. */
static bool add_service(json_t *services, json_t *project, const char *name)
{
	const struct host host = { .runtime = runtime_named("docker") };
	json_t *parsed = pool_json(
		json_pack("{ss ss sO}", "format", "compose", "service", name, "project", project));
	const struct container *c = format_read(parsed, &host);
	json_t *shown = j_object(services, name);

	j_set_str(shown, "image", c->image.value);
	j_set_str(shown, "user", c->user.value);
	j_set_str(shown, "runtime", c->oci_runtime.value);
	j_set_str(shown, "restart", c->restart.value);
	add_lists(shown, c);
	FOREACH_ITEM(fault, c->faults)
		if (!fault->doubt)
			return false;
	return true;
}

int main(int argc, char **argv)
{
	json_auto_t *environment = json_pack("{ss ss}", "HOME", "/home/a", "SHELL_SET", "shell");
	const struct compose_source source = { read_source, environment, real_path(".") };

	for (int i = 1; i < argc; i++) {
		const char *error, *name;
		json_auto_t *project = compose_load(&source, argv[i], NULL, &error),
			    *services = json_object();
		json_t *service;
		bool taken = project;

		json_object_foreach(yaml_members(j_get(project, "document"), "services"), name,
				    service) {
			taken &= add_service(services, project, name);
			if (!compose_is_enabled(project, service))
				json_object_del(services, name);
		}
		json_dumpf(taken ? services : json_null(), stdout, JSON_ENCODE_ANY);
		putchar('\n');
	}
	return 0;
}
