#include "rules/checks/status/shared.h"

#include "lib/quote.h"
#include "rules/container/commands.h"

static bool is_users_unit(const struct service *service)
{
	return j_get(service->instance.unit, "uid");
}

static const char *client_of(const struct service *service)
{
	const struct host *host = service->binding->host;

	if (host->user && service->foreign)
		return text("sudo -iu %s %s", shell_quote(host->user), host->runtime->name);
	return client_command(host);
}

void fix_restart(json_t *fix, const struct service *service)
{
	const struct container *container = service->binding->container;
	const char *manager = is_users_unit(service) ? "systemctl --user" : "sudo systemctl";
	const json_t *files = j_get(container->source.project, "files");

	if (!container->format)
		return;
	if (is_users_unit(service) && service->foreign)
		manager = text("sudo systemctl --user --machine %s",
			       shell_quote(text("%s@", service->binding->host->user)));
	j_add_once(j_array(fix, "needs"), "restart");
	if (container->service) {
		if (j_true(service->instance.unit, "needs_reload") ||
		    json_array_size(service->instance.changed) > 0 ||
		    j_false(service->instance.unit, "loaded"))
			fix_command(fix, "%s daemon-reload", manager);
		fix_command(fix, "%s restart %s", manager, shell_quote(container->service));
	} else if (files) {
		json_auto_t *words =
			json_pack("[ss o]", "compose", "--project-name",
				  j_string(j_show(service->instance.container, "project")));

		J_FOREACH_STR(file, files) {
			j_add_str(words, "--file");
			j_add_str(words, file);
		}
		fix_command(fix, "%s %s up --detach --force-recreate %s", client_of(service),
			    shell_join(words), shell_quote(container->name));
	} else {
		fix_command(fix, "%s restart %s", client_of(service), shell_quote(container->name));
	}
}

void fix_show_log(json_t *fix, const struct service *service)
{
	const struct container *container = service->binding->container;

	if (container->service)
		fix_command(fix, "journalctl -b %s",
			    shell_quote(text("%s=%s",
					     is_users_unit(service) ? "_SYSTEMD_USER_UNIT" :
								      "_SYSTEMD_UNIT",
					     container->service)));
	else if (container->format)
		fix_command(fix, "%s logs %s", client_of(service),
			    shell_quote(j_show(service->instance.container, "name")));
}
