#include "probes/files/path.h"

#include <errno.h>
#include <sys/xattr.h>

#include "probes/account-files.h"

#define LABEL_MAX 256

json_t *path_observe(const char *path, const char *user)
{
	AS_ACCOUNT(user);
	struct stat st;
	int error = stat(path, &st) < 0 ? errno : 0;
	json_t *result = json_object();
	char label[LABEL_MAX] = "";

	if (error && error != ENOENT && error != ENOTDIR) {
		j_set_str(result, "error", strerror(error));
		j_set_bool(result, "denied", error == EACCES && account_is(user));
		return result;
	}
	j_set_bool(result, "exists", !error);
	if (error)
		return result;
	j_set_bool(result, "directory", S_ISDIR(st.st_mode));
	j_set_str(result, "real", real_path(path));
	j_set_int(result, "uid", st.st_uid);
	if (getxattr(path, "security.selinux", label, sizeof(label) - 1) > 0)
		j_set_str(result, "label", label);
	return result;
}
