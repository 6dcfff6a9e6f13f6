#include "probes/files/variables.h"

#include <errno.h>

#include "lib/pool.h"
#include "lib/secret.h"
#include "probes/account-files.h"
#include "probes/edit/user-file.h"

json_t *variables_read(const char *path, enum env_syntax syntax, const char **ret_error)
{
	AS_OWNER_OF(path);
	_cleanup_free_ char *content = user_file_read(path, TEXT_FILE_MAX);
	const char *name;
	json_t *variable;

	if (!content) {
		*ret_error = text("%s: %s", path, account_read_error(errno, TEXT_FILE_MAX));
		return NULL;
	}

	json_t *variables = pool_json(env_file_parse(content, path, syntax, ret_error));
	json_object_foreach(variables, name, variable)
		secret_register(name, j_str(variable, "value"));
	return variables;
}

bool file_is_private(const char *path)
{
	struct stat st;

	return path && stat(path, &st) == 0 && S_ISREG(st.st_mode) && !(st.st_mode & S_IROTH);
}
