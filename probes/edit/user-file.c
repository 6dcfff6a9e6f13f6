#include "probes/edit/user-file.h"

#include "lib/file.h"
#include "probes/account-files.h"

char *user_file_read(const char *path, int64_t limit)
{
	char *content = account_read_file(path, limit);
	const char *real = content ? real_path(path) : NULL;

	if (!real)
		return content;

	/*
	 * Also register the file under the name that messages use: relative to the working
	 * directory, with invalid UTF-8 escaped.
	 */
	const char *relative = startswith(path, text("%s/", either(real_path("."), "")));
	const struct source_file *file =
		source_remember(printable(either(relative, path)), real, content);

	source_remember(path, real, content);
	free(content);
	return must(strdup(file->text));
}
