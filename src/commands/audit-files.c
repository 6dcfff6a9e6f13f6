#include "src/commands/audit-files.h"

#include "lib/file.h"
#include "probes/files/audited.h"
#include "probes/files/command.h"
#include "probes/live/inspect.h"
#include "rules/container/format.h"

static void add_named(json_t *files, json_t *parsed)
{
	j_set_bool(parsed, "named", true);
	json_array_append(j_array(files, "units"), parsed);
}

static void add_container(json_t *files, const struct request *request,
			  const struct probe_options *options)
{
	json_auto_t *names = json_pack("[o]", j_string(request->container));
	const char *problem;
	json_auto_t *found = containers_inspect(
		&(struct inspection){ request->runtime, options->user, options->timeout }, names,
		&problem);

	if (!found)
		die("--container %s: %s", request->container, problem);
	add_named(files, json_array_get(found, 0));
}

static void check_services(const struct request *request, const json_t *files)
{
	json_auto_t *names = json_array();

	J_FOREACH(unit, j_get(files, "units"))
		j_add_str(names, j_str(unit, "service"));
	J_FOREACH_STR(name, request->service)
		if (!j_has(names, name))
			die("--service: there is no service \"%s\"%s%s", name,
			    j_at(names, 0) ? ", but only " :
					     "; name a Compose file or its directory",
			    j_join(names, ", "));
}

static bool names_nothing(const struct request *request)
{
	return !request->operands && !request->command && !request->container && !request->service;
}

json_t *audit_find_files(const struct request *request, const struct probe_options *options)
{
	json_auto_t *search = request->census ? NULL : quadlet_search(options->user);
	/* As for Compose itself, a service is one of the project that is here. */
	json_auto_t *operands = request->service && !request->operands ?
					json_pack("[s]", ".") :
					json_incref(request->operands);

	if (names_nothing(request) && !search)
		die("a saved census holds no units; name the files to audit");
	if (names_nothing(request))
		return audited_installed(search, options->user, request->unit);

	json_t *files = operands ? audited_files(operands, search) : json_object();
	if (request->command) {
		json_auto_t *parsed = command_read(request->command);

		add_named(files, parsed);
	}
	if (request->container)
		add_container(files, request, options);
	check_services(request, files);
	return files;
}

bool audit_needs_docker(const struct request *request, const json_t *files)
{
	J_FOREACH(unit, j_get(files, "units"))
		if (format_of(unit) == &compose_format || j_is(unit, "runtime", "docker"))
			return true;
	return names_nothing(request) && !request->unit &&
	       !in_words("podman none", request->runtime);
}

void audit_add_running(json_t *files, const struct request *request,
		       const struct probe_options *options, const json_t *census)
{
	json_auto_t *names = json_array();
	const char *problem = j_str(census, "docker.error");

	if (!names_nothing(request) || request->unit)
		return;
	J_FOREACH(container, j_get(census, "docker.containers"))
		if (!j_find(j_get(files, "units"), "service", j_str(container, "name")))
			j_add_str(names, j_str(container, "name"));

	json_auto_t *found =
		j_at(names, 0) ? containers_inspect(&(struct inspection){ "docker", options->user,
									  options->timeout },
						    names, &problem) :
				 NULL;
	json_array_extend(j_array(files, "units"), found);
	if (!found && problem && !j_false(census, "docker.running"))
		j_add_str(j_array(files, "left_out"),
			  text("Docker's containers, since %s", problem));
}
