#include "probes/runtime-client.h"

#include "lib/file.h"
#include "lib/pool.h"
#include "probes/census/docker-endpoint.h"
#include "probes/census/podman.h"

struct client client_for(const char *runtime, const json_t *account)
{
	if (streq(runtime, "docker")) {
		struct docker_endpoint endpoint = docker_endpoint_find(j_str(account, "user"));

		return docker_client(&endpoint);
	}

	json_t *env = pool_json(json_object());
	struct podman_caller caller = podman_caller_for(account, env);

	if (!find_in_path("podman"))
		return (struct client){ "podman", NULL, "no-podman", "Podman is not installed" };
	return (struct client){ "podman",	find_in_path("podman"), caller.cause,
				caller.problem, caller.account,		env };
}

struct child *client_start(const struct client *client, const json_t *words, struct child_spec spec)
{
	json_auto_t *argv = json_pack("[o]", j_string(client->program));

	json_array_extend(argv, (json_t *)words);
	spec.label = text("%s %s", client->runtime, j_at(words, 0));
	spec.argv = argv;
	spec.env = client->env;
	spec.account = client->account;
	return child_start(&spec);
}

struct child *client_start_batch(const struct client *client, const json_t *words,
				 struct child_spec spec)
{
	/*
	 * Use batch scheduling and turn off Go's garbage collector. The clients and their plugins
	 * would spend a tenth of their time collecting garbage, and on a host with few CPUs their
	 * threads would keep preempting each other.
	 */
	spec.batch = true;
	j_set_str(client->env, "GOGC", "off");
	return client_start(client, words, spec);
}
