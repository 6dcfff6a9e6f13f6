/* Runs the temporary copy of a service as a Docker or Podman container. */
#include "lib/file.h"
#include "probes/live/copy.h"
#include "probes/live/definition-check.h"
#include "probes/live/inspect.h"
#include "probes/proc/process.h"

/*
 * Runs the runtime's client and waits for it. Signals do not interrupt the client, because a
 * runtime may lose track of a container if its client is killed while creating or removing it.
 */
static struct child *run(const struct client *client, const json_t *words, const char *input)
{
	struct child *child =
		client_start(client, words,
			     (struct child_spec){ .timeout = COPY_STEP_TIMEOUT,
						  .uninterruptible = true,
						  .one_stream = streq(j_at(words, 0), "logs"),
						  .input = input });

	child_wait(child);
	return child;
}

static struct child *run_words(const struct client *client, const char *words)
{
	return run(client, pool_json(j_split(words, " ")), NULL);
}

static void remove_container(const struct client *client, const char *name)
{
	struct child *child = run_words(
		client, text("rm --force --volumes %s %s",
			     streq(client->runtime, "podman") ? "--ignore --time=0" : "", name));

	if (child_wait(child) && !contains(child->err.data, "No such container"))
		notice("the container %s may not have been removed: %s %s", name, child->spec.label,
		       child_wait(child));
}

static bool sweep(const struct client *client)
{
	char *names =
		run_words(client, "ps --all --filter=label=" COPY_LABEL " --format={{.Names}}")
			->out.data;
	bool any = false;

	FOREACH_LINE(name, names)
		if (made_of(name, "-") && copy_is_abandoned(name)) {
			notice("removing %s, left over from an earlier run", name);
			remove_container(client, name);
			any = true;
		}
	return any;
}

/*
 * Records the address at which the host reaches each port. An internal network publishes no ports,
 * so the container's own IP address is used there.
 */
static void read_ports(struct copy *copy, const json_t *answer)
{
	const char *name, *address = NULL;
	json_t *member;

	copy->ports = pool_json(json_object());
	json_object_foreach(j_get(answer, "NetworkSettings.Networks"), name, member)
		address = address ?: j_str(member, "IPAddress");
	json_object_foreach(j_get(answer, "HostConfig.PortBindings"), name, member) {
		const char *port = text("%.*s", (int)strcspn(name, "/"), name);
		const char *published = j_str(
			json_array_get(
				json_object_get(j_get(answer, "NetworkSettings.Ports"), name), 0),
			"HostPort");

		if (published)
			j_set_str(copy->ports, port, text("127.0.0.1:%s", published));
		else if (made_of(address, "."))
			j_set_str(copy->ports, port, text("%s:%s", address, port));
	}
}

static void inspect(struct copy *copy)
{
	const struct child *child =
		run_words(&copy->client, text("container inspect %s", copy_name()));
	const json_t *answer = json_array_get(pool_json(json_loads(child->out.data, 0, NULL)), 0);

	copy->state = pool_json(
		json_pack("{ss ss}", "status", "exited", "error", "the container has disappeared"));
	if (answer) {
		container_read_state(copy->state, answer);
		read_ports(copy, answer);
	}
}

static const char *start_error(struct child *child)
{
	char *lines = text("%s", child->err.data);
	const char *error = NULL;

	FOREACH_LINE(line, lines)
		if (!in_globs("See *,Run *,WARN*,time=*level=warn*, Container *", line) &&
		    *strip(line))
			error = strip(line);
	return either(error, child_wait(child));
}

static void start(struct copy *copy)
{
	struct client client = copy->client;
	json_auto_t *words = json_deep_copy(copy->launch.words);

	client.env = pool_json(json_deep_copy(copy->launch.variables));
	json_object_update(client.env, copy->client.env);
	if (streq(j_at(words, 0), "compose") && !compose_has_plugin() &&
	    find_in_path("docker-compose")) {
		client.program = find_in_path("docker-compose");
		json_array_remove(words, 0);
	}
	copy->state = pool_json(json_object());

	struct child *child = run(&client, words, copy->launch.input);

	inspect(copy);
	if (child_wait(child))
		j_set_str(copy->state, "error", start_error(child));
}

static bool runs(struct copy *copy)
{
	if (j_true(copy->state, "running") && process_start_ticks(j_int(copy->state, "pid")) < 0)
		inspect(copy);
	return j_true(copy->state, "running");
}

static char *read_log(struct copy *copy, int lines)
{
	struct child *child =
		run_words(&copy->client, text("logs --tail=%d %s", lines, copy_name()));

	log_clean(child->out.data, child_wait(child) ? 0 : child->out.size);
	return child->out.data;
}

static void remove_copy(struct copy *copy)
{
	remove_container(&copy->client, copy_name());
}

const struct copy_runner container_runner = { sweep, start, runs, read_log, remove_copy };
