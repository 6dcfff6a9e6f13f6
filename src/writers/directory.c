#include "src/writers/directory.h"

#include <errno.h>
#include <inttypes.h>

#include "lib/child.h"
#include "lib/file.h"
#include "lib/write.h"

#define RECORD "# generated: "

/* With FNV-1a: it has only to notice an edit. */
static const char *record_of(const char *name, const char *content)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *content; content++)
		hash = (hash ^ (unsigned char)*content) * UINT64_C(0x100000001b3);
	return text(RECORD "%016" PRIx64 " %s\n", hash, name);
}

/* The script's record of itself comes last, and covers all before it. */
static void add_records(json_t *files)
{
	const char *script =
			   text("%s\n", json_string_value(json_object_get(files, INSTALL_SCRIPT))),
		   *name;
	json_t *content;

	json_object_foreach(files, name, content)
		if (!streq(name, INSTALL_SCRIPT))
			script = text("%s%s", script, record_of(name, j_str(content, "")));
	j_set_str(files, INSTALL_SCRIPT, text("%s%s", script, record_of(INSTALL_SCRIPT, script)));
}

static bool script_is_untouched(const char *script)
{
	int body = (int)strlen(script) - (int)strlen(record_of(INSTALL_SCRIPT, ""));

	return body > 0 && endswith(script, record_of(INSTALL_SCRIPT, text("%.*s", body, script)));
}

static void refuse_edits(const char *directory, json_t *files)
{
	_cleanup_free_ char *script =
		read_file(text("%s/" INSTALL_SCRIPT, directory), TEXT_FILE_MAX);
	const char *name, *unit = json_object_iter_key(json_object_iter(files));
	json_t *content;

	if (contains(script, RECORD) && !contains(script, text(" %s\n", unit)))
		die("%s holds another unit's files; use a directory for each, or --force",
		    directory);
	json_object_foreach(files, name, content) {
		const char *path = text("%s/%s", directory, name);
		_cleanup_free_ char *old = read_file(path, TEXT_FILE_MAX);

		if (old ? streq(old, j_str(content, "")) : errno == ENOENT || errno == ENOTDIR)
			continue;
		if (!old || !(streq(name, INSTALL_SCRIPT) ? script_is_untouched(old) :
							    contains(script, record_of(name, old))))
			die("%s has been edited, or was not generated; --force overwrites it",
			    path);
	}
}

static int make_directory(const char *path)
{
	if (!path_exists(path_parent(path)) && errno == ENOENT &&
	    make_directory(path_parent(path)) < 0)
		return -1;
	return mkdir(path, 0777) < 0 && errno != EEXIST ? -1 : 0;
}

/* Returns what went wrong, or NULL. */
static const char *write_drafts(const char *directory, json_t *files, json_t *drafts)
{
	const char *name;
	json_t *content;
	struct stat st;

	json_object_foreach(files, name, content) {
		const char *path = text("%s/%s", directory, name);

		if (lstat(path, &st) == 0 && S_ISDIR(st.st_mode))
			return text("cannot write %s: %s", path, strerror(EISDIR));

		const char *draft = write_beside(path, j_str(content, ""),
						 streq(name, INSTALL_SCRIPT) ? 0777 : 0666);
		if (!draft)
			return text("cannot write %s: %s", path, strerror(errno));
		j_set_str(drafts, path, draft);
	}
	return NULL;
}

void directory_write(const char *directory, json_t *files, bool force)
{
	json_auto_t *drafts = json_object();
	const char *path;
	json_t *draft;

	add_records(files);
	if (!force)
		refuse_edits(directory, files);
	if (make_directory(directory) < 0)
		die("cannot make %s: %s", directory, strerror(errno));

	hold_signals();
	const char *problem = write_drafts(directory, files, drafts);
	json_object_foreach(drafts, path, draft) {
		if (!problem && rename(j_str(draft, ""), path) < 0)
			problem = text("cannot write %s: %s", path, strerror(errno));
		if (problem)
			unlink(j_str(draft, ""));
	}
	release_signals();
	if (problem)
		die("%s", problem);
}
