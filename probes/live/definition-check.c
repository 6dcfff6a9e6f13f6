#include "probes/live/definition-check.h"

#include <errno.h>

#include "lib/edit/source.h"
#include "lib/file.h"
#include "lib/pool.h"
#include "lib/secret.h"
#include "lib/write.h"
#include "probes/edit/preview.h"
#include "probes/live/runtime-query.h"
#include "probes/runtime-client.h"

#define REASON_MAX 300
/* Errors that mean Compose could not run the check, and say nothing about the Compose file. */
#define COMPOSE_TROUBLES \
	"*permission denied*,*is not a docker command*,*unknown command*,*unknown*flag*,*no such file or directory*docker/*"
#define OPTION_REFUSALS \
	"*unknown flag*,*unknown shorthand flag*,*invalid argument*,*bad flag syntax*"

struct compose_run {
	const json_t *project;
	bool standalone;
	struct child *child;
};

static LIST(struct compose_run) compose_runs;

static json_t *no_verdict(const char *problem)
{
	return pool_json(json_pack("{so}", "problem", j_string(problem)));
}

static json_t *verdict(const char *by, const char *reason)
{
	json_t *result = pool_json(json_pack("{ss sb}", "by", by, "accepted", !reason));

	j_set_str(result, "reason",
		  reason ? printable(text("%.*s", REASON_MAX, secret_hide_quoted(reason))) : NULL);
	return result;
}

/* Returns the first line of the child's stderr that is not a warning, or NULL. */
static const char *error_line(const struct child *child)
{
	char *lines = text("%s", child->err.data);

	FOREACH_LINE(line, lines)
		if (!in_globs("time=*level=warn*,WARN*,Flag *deprecated*", line) && *strip(line))
			return either(startswith(strip(line), "Error: "), strip(line));
	return NULL;
}

/*
 * Returns the changes to Compose's environment. If a unit starts the project, Compose gets the
 * unit's environment variables instead of the caller's.
 */
static json_t *environment_for(const json_t *project)
{
	json_t *changes = pool_json(json_object());

	for (char **variable = environ; j_get(project, "starter") && *variable; variable++)
		if (!in_globs("PATH=*,HOME=*,DOCKER_CONFIG=*", *variable))
			json_object_set_new_nocheck(
				changes, text("%.*s", (int)strcspn(*variable, "="), *variable),
				json_null());
	json_object_update(changes, j_get(project, "starter_environment"));
	return changes;
}

/*
 * Finds the Compose plugin where Docker's client looks for it. Running the plugin directly halves
 * the time, because the client would start it twice, first only to learn its name.
 */
static const char *find_plugin(void)
{
	const char *const directories[] = {
		either(getenv("DOCKER_CONFIG"), text("%s/.docker", either(getenv("HOME"), ""))),
		"/usr/local/lib/docker",
		"/usr/local/libexec/docker",
		"/usr/lib/docker",
		"/usr/libexec/docker",
	};

	FOREACH_ROW(directory, directories)
		if (access(text("%s/cli-plugins/docker-compose", *directory), X_OK) == 0)
			return text("%s/cli-plugins/docker-compose", *directory);
	return NULL;
}

bool compose_has_plugin(void)
{
	return find_plugin();
}

/* Starts Compose on a project. `words` follow the --file options on the command line. */
static struct child *start_compose(const json_t *project, bool standalone, const json_t *words,
				   double timeout)
{
	const char *program = standalone ? find_in_path("docker-compose") : find_plugin();
	const struct client client = { "Compose", program ?: find_in_path("docker"),
				       .env = environment_for(project) };
	json_auto_t *all = json_array();

	/* Skip a project with remote includes, which Compose would download. */
	if (!client.program || j_count(project, "left_out") > 0)
		return NULL;
	j_add_str(all, program ? NULL : "compose");
	J_FOREACH_STR(file, j_get(project, "files")) {
		const char *shown = preview_path(file);

		if (!shown)
			die("cannot make a temporary copy of %s: %s", file, strerror(errno));
		j_add_str(all, text("--file=%s", shown));
	}
	json_array_extend(all, (json_t *)words);
	return client_start_batch(&client, all, (struct child_spec){ .timeout = timeout });
}

static struct child *compose_child(const json_t *project, bool standalone, double timeout)
{
	FOREACH_ITEM(run, compose_runs)
		if (run->project == project && run->standalone == standalone)
			return run->child;

	struct child *child = start_compose(project, standalone,
					    pool_json(j_split("config --quiet", " ")), timeout);

	LIST_APPEND(compose_runs, POOL_NEW(struct compose_run, project, standalone, child));
	return child;
}

json_t *compose_resolve(const json_t *project, const char *service, double timeout,
			const char **ret_problem)
{
	json_auto_t *words =
		json_pack("[s s s s s]", text("--project-name=%s", j_show(project, "name")),
			  "config", "--format=json", "--", service);
	struct child *child = start_compose(
		project, !find_plugin() && find_in_path("docker-compose"), words, timeout);

	*ret_problem = "was not run, because the project includes remote files";
	return child ? pool_json(child_json(child, ret_problem)) : NULL;
}

void compose_ask(const json_t *project, bool standalone, double timeout)
{
	compose_child(project, standalone, timeout);
}

json_t *compose_verdict(const json_t *project, bool standalone, double timeout)
{
	struct child *child = compose_child(project, standalone, timeout);

	if (!child)
		return no_verdict("Compose was not run, because the project includes remote files");

	const char *problem = child_wait(child), *reason = problem ? error_line(child) : NULL;

	if (problem &&
	    (child->end != CHILD_EXITED || !reason || in_globs(COMPOSE_TROUBLES, reason)))
		return no_verdict(text("Compose %s", secret_hide_quoted(problem)));
	if (!problem && child->out.size > 0)
		return no_verdict("Compose printed unexpected output");
	return verdict("Compose", preview_unmap(reason));
}

/*
 * Returns "run OPTIONS --help". With --help, the client parses the options and exits. The command
 * names no image, so it cannot start a container.
 */
static const json_t *help_command(const json_t *words)
{
	json_t *command = pool_json(json_pack("[s]", "run"));

	json_array_extend(command, (json_t *)words);
	j_add_str(command, "--help");
	return command;
}

/* True if running the client has no side effects. Podman creates its storage even for --help. */
static bool may_run_client(const struct inspection *how)
{
	return streq(how->runtime, "docker") || runtime_has_storage(how);
}

void run_options_ask(const struct inspection *how, const json_t *words)
{
	if (may_run_client(how))
		runtime_query_queue(how, help_command(words), NULL);
}

json_t *run_options_verdict(const struct inspection *how, const json_t *words)
{
	const char *problem = NULL, *title = streq(how->runtime, "docker") ? "Docker" : "Podman";
	const struct child *child =
		may_run_client(how) ? runtime_query_wait(how, help_command(words), NULL, &problem) :
				      NULL;
	const char *reason = child && problem ? error_line(child) : NULL;

	if (child && !problem && contains(child->out.data, "Usage:"))
		return verdict(title, NULL);
	/*
	 * A ParseBool error is not the user's fault: the client takes the option as a boolean flag,
	 * while our parser joined the next word to it as a value.
	 */
	if (in_globs(OPTION_REFUSALS, reason) && !contains(reason, "ParseBool"))
		return verdict(title, reason);
	return no_verdict(text("%s could not be used to check the options", title));
}

/*
 * Writes `content` to a temporary file called `name` and runs "PROGRAM verify" on it. Returns the
 * first error line, or NULL if there is no error.
 */
static const char *complaint_about(const char *program, const char *name, const char *content,
				   double timeout)
{
	const char *scratch = scratch_create(),
		   *path = scratch ? text("%s/%s", scratch, name) : NULL;
	json_auto_t *argv = json_pack("[s s o]", program, "verify", j_string(path));
	const char *complaint = NULL;

	if (path && write_atomic(path, content) == 0) {
		struct child *child = child_start(&(struct child_spec){
			.label = path_name(program), .timeout = timeout, .argv = argv });

		if (child_wait(child) && child->end == CHILD_EXITED)
			complaint = either(error_line(child), "no error message was printed");
	}
	if (scratch)
		scratch_remove(scratch);
	return complaint ? either(startswith(complaint, text("%s/", scratch)), complaint) : NULL;
}

json_t *edited_file_verdict(const struct source_file *file, double timeout)
{
	const char *name = path_name(file->name);
	const char *checker = endswith(name, ".rules")	 ? "udevadm" :
			      endswith(name, ".service") ? "systemd-analyze" :
							   NULL;
	const char *program = checker ? find_in_path(checker) : NULL;
	const char *complaint =
		program ? complaint_about(program, name, file->text, timeout) : NULL;

	/*
	 * Ignore an error if the original file fails too. The checkers also complain about programs
	 * that are not installed, and an old udevadm has no "verify" command.
	 */
	if (!program || (complaint && complaint_about(program, name, file->original, timeout)))
		return no_verdict("no installed program can check this file");
	return verdict(checker, complaint);
}
