#include "probes/edit/user-file.h"

#include "lib/file.h"
#include "probes/account-files.h"

char *user_file_read(const char *path, int64_t limit)
{
	char *content = account_read_file(path, limit);
	const char *real = content ? real_path(path) : NULL;

	if (!real)
		return content;

	/* Messages name a file from the working directory, and escape bytes that are not UTF-8. */
	const char *relative = startswith(path, text("%s/", either(real_path("."), "")));
	const struct source_file *file =
		source_remember(printable(either(relative, path)), real, content);

	source_remember(path, real, content);
	free(content);
	return must(strdup(file->text));
}
