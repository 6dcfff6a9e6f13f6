#include "probes/files/manager-environment.h"

#include <pwd.h>

#include "lib/formats/shell/script.h"
#include "lib/formats/unit.h"
#include "probes/account-files.h"

/* Prefixes of systemd's configuration directories. Later ones override earlier ones. */
static const char *const prefixes[] = { "/usr/lib", "/usr/local/lib", "/run", "/etc" };

static json_t *find_dropins(const char *directory, const char *config_home)
{
	json_auto_t *directories = json_array();

	FOREACH_ROW(prefix, prefixes)
		j_add_str(directories, text("%s/%s", *prefix, directory));
	j_add_str(directories, config_home ? text("%s/%s", config_home, directory) : NULL);
	return account_dropins(directories);
}

void environment_assign(json_t *environment, const char *assignment)
{
	json_auto_t *word = json_pack("{so}", "value", j_string(assignment));

	script_assign(environment, word);
}

static void read_default_environment(json_t *environment, const char *name, const char *config_home)
{
	json_auto_t *paths = find_dropins(text("systemd/%s.d", name), config_home);
	json_auto_t *settings = json_object();
	const char *own = config_home ? text("%s/systemd/%s", config_home, name) : NULL;

	json_array_insert_new(
		paths, 0, j_string(own && path_exists(own) ? own : text("/etc/systemd/%s", name)));
	J_FOREACH_STR(path, paths) {
		_cleanup_free_ char *content = account_read_file(path, ACCOUNT_UNIT_MAX);

		if (contains(content, "DefaultEnvironment"))
			unit_parse(settings, content, path);
	}

	json_auto_t *words = unit_words(settings, "Manager", "DefaultEnvironment", UNIT_ARGS);
	J_FOREACH(word, words) {
		const char *expanded = j_str(word, "value"), *specifier = strstr(expanded, "=%h");

		if (specifier)
			expanded = text("%.*s=%s%s", (int)(specifier - expanded), expanded,
					j_show(environment, "HOME"), specifier + strlen("=%h"));
		environment_assign(environment, expanded);
	}
}

bool environment_read_file(json_t *environment, const char *path)
{
	_cleanup_free_ char *content = account_read_file(path, ACCOUNT_UNIT_MAX);
	struct script_scope scope = { environment, 64 * KIB };

	FOREACH_LINE(line, content) {
		if (!contains(line, "=") || strchr("#;", *strip(line)))
			continue;

		json_auto_t *words = script_words(strip(line), 1, &scope);
		if (json_array_size(words) > 0)
			script_assign(environment, json_array_get(words, 0));
	}
	return content;
}

const char *environment_config_home(const json_t *environment)
{
	const char *set = j_str(environment, "XDG_CONFIG_HOME");

	return startswith(set, "/") ? set : text("%s/.config", j_show(environment, "HOME"));
}

json_t *manager_environment(const char *user)
{
	AS_ACCOUNT(user);
	const struct passwd *account = getpwnam(either(user, "root"));
	json_t *environment = json_pack("{sn}", "XDG_CONFIG_HOME");

	j_set_str(environment, "HOME", account ? account->pw_dir : "/");
	j_set_str(environment, "USER", either(user, "root"));
	if (!user) {
		read_default_environment(environment, "system.conf", NULL);
		return environment;
	}

	const char *config_home = environment_config_home(environment);
	json_auto_t *files = find_dropins("environment.d", config_home);

	read_default_environment(environment, "user.conf", config_home);
	J_FOREACH_STR(path, files)
		environment_read_file(environment, path);
	return environment;
}
