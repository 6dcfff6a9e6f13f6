/* Reads the logs of services, from the journal or from their runtime. */
#include "probes/live/inspect.h"
#include "probes/live/journal.h"
#include "src/services/instance.h"

static void keep_log(struct service *service, const char *content)
{
	char *copy = text("%s", content);

	log_clean(copy, strlen(copy));
	service->log = (struct log){ copy, UNKNOWN };
}

static bool logs_to_journal(const struct service *service)
{
	return service->instance.unit &&
	       (!service->instance.container || service->binding->container->gate);
}

static void read_journals(const struct services *services, double timeout)
{
	json_auto_t *wanted = json_array();
	LIST(struct service) readers = { 0 };
	const char *problem;

	FOREACH_ITEM(service, services->list)
		if (logs_to_journal(service) && !streq(service_state(service), "stopped")) {
			/*
			 * A unit that is restarting has logged nothing yet, so read its previous
			 * run too.
			 */
			bool midway = j_is(service->instance.unit, "active", "activating") &&
				      startswith(j_str(service->instance.unit, "sub"), "start") &&
				      service_restarts(service) > 0;

			json_array_append_new(
				wanted, json_pack("{so sO? si}", "unit", j_string(service->unit),
						  "uid", j_get(service->instance.unit, "uid"),
						  "runs", 1 + midway));
			LIST_APPEND(readers, service);
		}
	if (readers.n == 0)
		return;

	json_auto_t *logs = journal_read(wanted, timeout, &problem);
	for (size_t i = 0; i < readers.n; i++) {
		keep_log(readers.items[i], either(j_at(logs, i), ""));
		if (logs && !*readers.items[i]->log.text && !service_runs(readers.items[i]))
			j_add_str(
				services->left_out,
				text("the log of %s, because this account sees no journal entries for it",
				     readers.items[i]->name));
	}
	if (!logs)
		j_add_str(services->left_out, text("the journal: %s", problem));
}

static void read_container_logs(const struct services *services, double timeout)
{
	LIST(struct service) readers = { 0 };
	LIST(struct child) children = { 0 };

	FOREACH_ITEM(service, services->list) {
		const struct host *host = service->host;

		if (!service->instance.container || !service->host->runtime->containers ||
		    logs_to_journal(service) || streq(service_state(service), "stopped"))
			continue;

		struct child *child = container_log(
			&(struct inspection){ host->runtime->name, host->user, timeout },
			service->instance.container, 2 * RUN_LINES_MAX);
		LIST_APPEND(readers, service);
		LIST_APPEND(children, child);
	}
	for (size_t i = 0; i < readers.n; i++) {
		struct child *child = children.items[i];

		if (child_wait(child))
			j_add_str(services->left_out,
				  text("the log of %s: %s", readers.items[i]->name,
				       child_wait(child)));
		log_clean(child->out.data, child->out.size);
		readers.items[i]->log = (struct log){ child->out.data, UNKNOWN };
	}
}

void instances_read_logs(const struct services *services, double timeout)
{
	read_container_logs(services, timeout);
	read_journals(services, timeout);
}
