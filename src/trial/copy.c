#include "src/trial/copy.h"

#include "lib/formats/yaml.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "lib/secret.h"
#include "probes/account-files.h"
#include "probes/census/podman.h"
#include "probes/live/definition-check.h"
#include "probes/live/runtime-query.h"
#include "probes/live/store.h"
#include "probes/proc/sockets.h"
#include "rules/container/compose/compose.h"
#include "rules/container/files.h"
#include "rules/container/local-image.h"
#include "src/services/runtime-checks.h"
#include "src/trial/scratch.h"
#include "src/trial/secrets.h"

#define PULL_TIMEOUT 7200

static struct side_copy *running;

void side_copy_refuse(struct side_copy *side, const char *reason, const char *fix)
{
	if (!reason || j_get(side->seen, "not_started"))
		return;
	j_set_str(j_object(side->seen, "not_started"), "reason", reason);
	j_set_str(j_object(side->seen, "not_started"), "fix", fix);
}

/*
 * Chooses the account for a copy that runs as our child process, without systemd. That is the
 * service's account; the copy is refused if this process cannot switch to it.
 */
static void choose_account(struct side_copy *side)
{
	const struct container *container = service_definition(side->service);
	const char *named = side->service->host->user ?: container->user.value;
	bool dynamic = streq(named, DYNAMIC_USER),
	     planned = binding_is_planned(side->service->binding);
	const json_t *account =
		pool_json(account_describe(dynamic ? (planned ? NULL : "nobody") : named));
	const json_t *own = pool_json(account_describe(account_name(geteuid())));
	struct client *client = &side->copy.client;

	if (named && !dynamic && !account)
		side_copy_refuse(side, text("there is no user %s", named), "create that account");
	else if (geteuid() == 0)
		client->account = account;
	else if (j_int(account, "uid") != geteuid() && !planned)
		side_copy_refuse(side, text("the service runs as %s", either(named, "root")),
				 "run this as root");
	client->env = pool_json(json_object());
	j_set_str(client->env, "HOME", j_str(client->account ?: own, "home"));
	j_set_str(client->env, "USER", j_str(client->account ?: own, "user"));
}

static bool choose_systemd(struct side_copy *side)
{
	const struct host *host = side->service->host;
	const json_t *account = pool_json(account_describe(host->user));
	const char *directory = text("/run/user/%s", j_show(account, "uid"));
	json_t *env = pool_json(json_object());
	const struct podman_caller caller = podman_caller_for(account, env);

	if (binding_is_planned(side->service->binding) || caller.problem ||
	    !find_in_path("systemd-run") ||
	    !path_exists(account ? text("%s/systemd/private", directory) : "/run/systemd/private"))
		return false;
	j_set_str(env, "XDG_RUNTIME_DIR", account ? directory : NULL);
	side->copy.client = (struct client){ .account = caller.account, .env = env };
	return true;
}

struct side_copy *side_copy_new(struct service *service, const struct request *request)
{
	const struct host *host = service->host;
	struct side_copy *side =
		POOL_NEW(struct side_copy, service, request, pool_json(json_object()),
			 .ports = copy_expected_ports(service->binding));

	if (host->runtime->containers) {
		side->copy.runner = &container_runner;
		side->copy.client =
			client_for(host->runtime->name,
				   pool_json(account_describe(inspection_for(host, request).user)));
		if (side->copy.client.problem)
			side_copy_refuse(side,
					 text("%s cannot be used: %s", host->runtime->title,
					      side->copy.client.problem),
					 NULL);
	} else if (choose_systemd(side)) {
		side->copy.runner = &systemd_runner;
	} else {
		side->copy.runner = &child_runner;
		choose_account(side);
	}
	side->site = (struct copy_site){ service->binding, copy_name(), side->ports };
	return side;
}

static bool pull_image(struct side_copy *side)
{
	const struct container *container = service_definition(side->service);
	const json_t *image = j_get(side->service->binding->surroundings.seen, "image");
	const char *name = container_image_name(container);

	if (!container->runtime->containers || j_true(image, "exists"))
		return false;
	if (!name)
		side_copy_refuse(
			side, "the service's image has no name that Docker or Podman can look up",
			"build or pull the image, and name it by its tag");
	else if (!j_false(image, "exists"))
		side_copy_refuse(side,
				 text("the image %s could not be looked up: %s", name,
				      either(j_str(image, "problem"), "the runtime was not asked")),
				 NULL);
	else if (container->source.build || startswith(name, "localhost/"))
		side_copy_refuse(side, text("the image %s is not built yet", name),
				 "build it first; try does not build images");
	else if (!side->request->pull)
		side_copy_refuse(side, text("the image %s is not on this host", name),
				 "add --pull");
	if (j_get(side->seen, "not_started"))
		return false;

	json_auto_t *words = json_pack("[sss]", "pull", "--", name);
	const char *problem = child_wait(client_start(
		&side->copy.client, words, (struct child_spec){ .timeout = PULL_TIMEOUT }));

	if (problem)
		side_copy_refuse(side, text("the pull of %s %s", name, secret_hide_quoted(problem)),
				 "check the image's name, and the connection to its registry");
	return !problem;
}

bool side_copy_make_ready(struct side_copy *side)
{
	if (j_get(side->seen, "not_started"))
		return false;

	bool changed = side->copy.runner->sweep(&side->copy.client);

	trial_scratch_sweep();
	changed |= pull_image(side);
	if (changed)
		runtime_query_forget();
	return changed;
}

static const json_t *existing_networks(const struct side_copy *side)
{
	const struct inspection how = inspection_for(side->service->host, side->request);
	const char *given = either(service_definition(side->service)->network.value, "");
	json_t *names = pool_json(json_array()), *existing = pool_json(json_array()), *network;
	const char *key;

	json_object_foreach(j_get(side->project, "networks"), key, network)
		j_add_str(names, j_str(network, "name"));
	if (endswith(given, ".network"))
		j_add_str(names, quadlet_resource_name(given));
	else if (*given &&
		 !in_globs("host,none,bridge,default,container:*,service:*,pasta*,slirp4netns*",
			   given))
		j_add_str(names, text("%.*s", (int)strcspn(given, ":"), given));
	J_FOREACH_STR(name, names)
		store_queue(&how, "network", name);
	J_FOREACH_STR(name, names)
		if (j_true(store_look_up(&how, "network", name), "exists"))
			j_add_str(existing, name);
	return existing;
}

static struct launch plan_container_launch(struct side_copy *side)
{
	const struct binding *binding = side->service->binding;
	const struct container *container = binding->container;
	const char *problem = NULL;

	if (container->source.project && binding->host->runtime->daemon &&
	    !version_below(composer_of(binding->host).version, "2"))
		side->project = side->project ?:
					compose_resolve(container->source.project, container->name,
							COPY_STEP_TIMEOUT, &problem);
	if (problem)
		return (struct launch){ .refusal =
						text("Compose %s", secret_hide_quoted(problem)) };
	ask_storage((json_t *)binding->surroundings.seen, container, binding->host, side->request);
	side->site.networks = existing_networks(side);
	return json_object_get(j_get(side->project, "services"), container->name) ?
		       launch_by_compose(&side->site, side->project) :
		       launch_by_run(&side->site);
}

static void remove_copy(struct side_copy *side)
{
	if (side->copy.state)
		side->copy.runner->remove(&side->copy);
	side->copy.state = NULL;
}

static void clean_up(void)
{
	remove_copy(running);
	trial_scratch_remove(running->site.scratch);
	running = NULL;
}

void side_copy_start(struct side_copy *side)
{
	struct copy *copy = &side->copy;

	if (!running) {
		running = side;
		defer_cleanup(clean_up);
		if (binding_is_planned(side->service->binding))
			trial_scratch_create(&side->site, side->service->plan,
					     j_str(copy->client.account, "user"));
	}
	remove_copy(side);
	side->site.free_port = socket_free_port();
	copy->launch = copy->runner == &container_runner ? plan_container_launch(side) :
		       copy->runner == &systemd_runner	 ? launch_by_systemd(&side->site) :
							   launch_as_child(&side->site);
	side_copy_refuse(side, copy->launch.refusal, NULL);
	if (copy->launch.own_network &&
	    (geteuid() != 0 || j_get(copy->client.env, "XDG_RUNTIME_DIR")))
		side_copy_refuse(
			side,
			"the service's command has no --port or --uri option, so the copy cannot be moved to another port",
			"set the port in ExecStart=; for a system unit, you can instead run try as root, which gives the copy its own network namespace");
	if (j_at(copy->launch.left_out, 0))
		j_set(side->seen, "left_out", copy->launch.left_out);
	signal_checkpoint();
	if (j_get(side->seen, "not_started"))
		return;
	trial_register_secrets(side);
	side->started = now_seconds();
	copy->runner->start(copy);
}
