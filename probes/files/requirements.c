#include "probes/files/requirements.h"

#include <errno.h>

#include "lib/encoding.h"
#include "probes/account.h"
#include "probes/edit/user-file.h"

#define USUAL_FILES "*requirements*.txt,pyproject.toml"
#define FILES_MAX 64

/* pip reads such a file too, and "pip freeze >requirements.txt" makes one in PowerShell. */
static const char *read_utf16(const char *path)
{
	_cleanup_close_ int fd = open_regular(path);
	_cleanup_free_ char *data = must(malloc(TEXT_FILE_MAX));
	ssize_t size = fd < 0 ? 0 : read(fd, data, TEXT_FILE_MAX);

	return size > 0 && size < TEXT_FILE_MAX && is_utf16(data, (size_t)size) ?
		       utf16_decode(data, (size_t)size) :
		       NULL;
}

static void add_file(json_t *files, const char *path)
{
	if (json_object_size(files) >= FILES_MAX || !is_printable(path) ||
	    json_object_get(files, path))
		return;

	AS_OWNER_OF(path);
	_cleanup_free_ char *content = user_file_read(path, TEXT_FILE_MAX);
	const char *decoded = content ?: (errno == EILSEQ ? read_utf16(path) : NULL);

	if (decoded)
		json_object_set_new(files, path, json_string_nocheck(decoded));
}

static const char *shortened(const char *path)
{
	return either(either(startswith(path, "./"),
			     startswith(path, text("%s/", either(real_path("."), "")))),
		      path);
}

json_t *requirements_read(const char *containerfile, const char *content, const char *context)
{
	const char *directories[] = { context, path_parent(containerfile) };
	json_auto_t *words = j_split(content, " \t\r\n\"',;=[]");
	json_t *files = json_object();

	FOREACH_ROW(directory, directories) {
		json_auto_t *usual = list_directory(*directory, USUAL_FILES);

		J_FOREACH_STR(word, words)
			if (in_globs("*.txt,*pyproject.toml", word) && *word != '/' &&
			    !contains(word, ".."))
				add_file(files,
					 shortened(text("%s/%s", *directory,
							either(startswith(word, "./"), word))));
		J_FOREACH_STR(path, usual)
			add_file(files, shortened(path));
	}
	return files;
}
