#include "src/trial/secrets.h"

#include "lib/secret.h"
#include "probes/account-files.h"

#define SECRET_FILE_MAX (64 * KIB)

static void register_lines(const char *content)
{
	char *lines = content ? text("%s", content) : NULL;

	FOREACH_LINE(line, lines)
		secret_register("SECRET", strip(line));
}

static void register_file(const char *path)
{
	AS_OWNER_OF(path);
	_cleanup_free_ char *content = account_read_file(path, SECRET_FILE_MAX);

	register_lines(content);
}

static void register_compose_secrets(const struct side_copy *side)
{
	const json_t *variables =
		j_get(service_definition(side->service)->source.project, "variables");
	const char *name;
	json_t *secret;

	json_object_foreach(j_get(side->project, "secrets"), name, secret) {
		const char *variable = j_str(secret, "environment");

		if (j_str(secret, "file"))
			register_file(j_str(secret, "file"));
		if (variable)
			register_lines(
				getenv(variable) ?:
					j_str(json_object_get(variables, variable), "value"));
	}
}

static void register_podman_secret(const struct side_copy *side, const char *option)
{
	json_auto_t *words =
		j_split("secret inspect --showsecret --format={{.SecretData}} --", " ");

	j_add_str(words, text("%.*s", (int)strcspn(option, ","), option));

	struct child *child = client_start(&side->copy.client, words,
					   (struct child_spec){ .timeout = COPY_STEP_TIMEOUT });

	if (!child_wait(child))
		register_lines(child->out.data);
}

void trial_register_secrets(const struct side_copy *side)
{
	register_compose_secrets(side);
	J_FOREACH_STR(word,
		      side->copy.runner == &container_runner ? side->copy.launch.words : NULL) {
		if (streq(word, "--"))
			break;
		if (startswith(word, "--secret="))
			register_podman_secret(side, startswith(word, "--secret="));
	}
}
