/* Reads service definitions from files, from a run command or from a container runtime. */
#include "probes/account-files.h"
#include "probes/files/audited.h"
#include "probes/files/command.h"
#include "probes/live/inspect.h"
#include "rules/checks/udev/match.h"
#include "src/services/search.h"

static void add_named(json_t *files, json_t *document)
{
	j_set_bool(document, "named", true);
	json_array_append(j_array(files, "units"), document);
}

static void add_named_container(struct search *s)
{
	const char *name = s->query->container, *problem;
	json_auto_t *names = json_pack("[o]", j_string(name));
	json_auto_t *found = containers_inspect(
		&(struct inspection){ s->request.runtime, s->options.user, s->options.timeout },
		names, &problem);

	if (found)
		add_named(s->files, json_array_get(found, 0));
	else if (!s->query->may_be_absent)
		die("--container %s: %s", name, problem);
}

static void check_names(const struct search *s)
{
	json_auto_t *known = json_array();

	J_FOREACH(document, j_get(s->files, "units"))
		j_add_str(known, either(j_str(document, "service"),
					s->query->takes_all ? j_str(document, "name") : NULL));
	J_FOREACH_STR(name, s->query->names)
		if (!j_has(known, name))
			die("--service: there is no service \"%s\"%s%s", name,
			    j_at(known, 0) ? "; the services are " :
					     "; name a Compose file or its directory",
			    j_join(known, ", "));
}

static json_t *read_installed_unit(const struct search *s, const json_t *index)
{
	const char *name = s->query->unit;
	json_t *files = audited_installed(index, s->options.user, name);

	if (j_count(files, "units") + j_count(files, "unreadable") == 0 && !s->query->may_be_absent)
		die("no %s.container is installed in %s, and no %s.service either", name,
		    j_join(j_get(index, "roots"), ", "), name);
	J_FOREACH(entry, j_get(files, "unreadable"))
		if (j_true(entry, "named") && !j_get(entry, "opaque_unit"))
			die("%s", j_str(entry, "error"));
	J_FOREACH(document, j_get(files, "units"))
		if (j_get(document, "error"))
			die("%s: %s", j_show(document, "file"), j_str(document, "error"));
	return files;
}

static json_t *read_scope(const struct search *s)
{
	const struct service_query *query = s->query;
	bool needs_index = query->scope != SCOPE_NAMED || query->unit || query->asks_programs;
	json_t *index = needs_index && !s->request.census ?
				pool_json(quadlet_search(s->options.user)) :
				NULL;

	if (query->paths)
		return audited_files(query->paths, index);
	if (query->command || query->container)
		return json_object();
	if (!index)
		die("a saved census contains no units; give the files to audit");
	if (query->scope == SCOPE_GENERATED)
		return audited_generated(index, s->options.user);
	if (query->scope == SCOPE_HOST)
		return audited_managed(index, s->options.user);
	return query->unit ? read_installed_unit(s, index) :
			     audited_installed(index, s->options.user, NULL);
}

void search_read_files(struct search *s)
{
	s->files = pool_json(read_scope(s));
	if (s->query->command)
		add_named(s->files, pool_json(command_read(s->query->command)));
	if (s->query->container)
		add_named_container(s);
	check_names(s);
}

void search_predict_udev_links(struct search *s)
{
	static const struct accounts accounts = { account_user_id, account_group_id };

	s->links = pool_json(json_object());
	J_FOREACH(entry, j_get(s->files, "rules")) {
		json_t *rules = udev_parse(j_str(entry, "content"));

		json_object_set_new(entry, "parsed", rules);
		udev_match(rules, search_census(s));
		/* The effect of an installed rules file is already visible in the census. */
		if (!j_true(entry, "installed"))
			udev_simulate(rules, j_str(entry, "file"), search_census(s),
				      s->request.census ? NULL : &accounts, s->links);
	}
}

void search_add_running(struct search *s)
{
	json_auto_t *names = json_array();
	const char *problem = j_str(s->census, "docker.error");

	J_FOREACH(container, j_get(s->census, "docker.containers"))
		if (!j_find(j_get(s->files, "units"), "service", j_str(container, "name")))
			j_add_str(names, j_str(container, "name"));

	const struct inspection how = { "docker", s->options.user, s->options.timeout };
	json_auto_t *found = j_at(names, 0) ? containers_inspect(&how, names, &problem) : NULL;

	json_array_extend(j_array(s->files, "units"), found);
	if (!found && problem && !j_false(s->census, "docker.running"))
		j_add_str(s->found->left_out, text("Docker's containers, since %s", problem));
}
