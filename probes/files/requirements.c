#include "probes/files/requirements.h"

#include <errno.h>
#include <limits.h>

#include "lib/encoding.h"
#include "lib/formats/containerfile.h"
#include "lib/path.h"
#include "lib/pool.h"
#include "probes/account-files.h"
#include "probes/edit/user-file.h"

#define USUAL_FILES \
	"*requirements*.txt,*constraints*.txt,pyproject.toml,setup.py,uv.toml,uv.lock,poetry.lock,Makefile"
#define NAMED_FILES "*.txt,*.in,*.toml,*.sh"
#define PROJECT_FILES "pyproject.toml,setup.py,requirements.txt"
/* Names of subdirectories that usually hold a project's Containerfiles but not its sources. */
#define BUILD_DIRECTORIES "*[Dd]ocker*,*container*,deploy*"
#define FILES_MAX 96
#define WORDS_MAX 1024
#define LEVELS_MAX 3
#define LOCK_FILE_MAX (16 * MIB)

struct collector {
	json_t *files;
	const char *prefix;
	/* Directories already searched, relative to the build context. */
	json_t *directories;
	bool wants_locks;
};

/*
 * Reads a UTF-16 file. pip accepts those, and "pip freeze >requirements.txt" creates one in
 * PowerShell.
 */
static const char *read_utf16(const char *path)
{
	_cleanup_close_ int fd = open_regular(path);
	_cleanup_free_ char *data = must(malloc(TEXT_FILE_MAX));
	ssize_t size = fd < 0 ? 0 : read(fd, data, TEXT_FILE_MAX);

	return size > 0 && size < TEXT_FILE_MAX && is_utf16(data, (size_t)size) ?
		       utf16_decode(data, (size_t)size) :
		       NULL;
}

static const char *read_text(const char *path)
{
	AS_OWNER_OF(path);
	char *content = endswith(path, ".lock") ? account_read_file(path, LOCK_FILE_MAX) :
						  user_file_read(path, TEXT_FILE_MAX);

	if (content)
		return pool(content);
	return errno == EILSEQ ? read_utf16(path) : NULL;
}

/* Adds a file and the files that it includes. `name` is its path from the build context's root. */
static void add_file(struct collector *c, const char *name)
{
	const char *path = text("%s%s", c->prefix, name + 1);

	if (json_object_size(c->files) >= FILES_MAX || !is_printable(path) ||
	    json_object_get(c->files, path) || (endswith(path, ".lock") && !c->wants_locks))
		return;

	const char *content = read_text(path);
	if (!content)
		return;
	json_object_set_new(c->files, path, json_string_nocheck(content));

	json_auto_t *words = j_split(endswith(path, ".lock") ? NULL : content, " \t\r\n\"',=[]");
	J_FOREACH_STR(word, words)
		if (in_globs("*.txt,*.in", word))
			add_file(c, path_resolve(path_parent(name), word));
}

static void add_directory(struct collector *c, const char *name)
{
	json_auto_t *paths =
		j_has(c->directories, name) ?
			NULL :
			list_directory(text("%s%s", *c->prefix ? c->prefix : ".", name),
				       endswith(name, "/requirements") ? "*.txt" : USUAL_FILES);

	if (json_array_size(paths) > 0 && json_array_size(c->directories) < FILES_MAX)
		j_add_str(c->directories, name);
	J_FOREACH_STR(path, paths)
		add_file(c, path_resolve(name, path_name(path)));
}

/*
 * Adds the file or directory that a word of the Containerfile names. The word may be a path inside
 * the image, so each suffix of the path is tried in the build context.
 */
static void add_named(struct collector *c, const char *word)
{
	for (const char *tail = path_resolve("/", word); tail; tail = strchr(tail + 1, '/')) {
		if (!in_globs(NAMED_FILES, tail)) {
			add_directory(c, tail);
			continue;
		}
		J_FOREACH_STR(directory, c->directories)
			add_file(c, path_resolve(directory, tail + 1));
		add_file(c, tail);
	}
}

/* Returns the distinct words of the Containerfile's instructions that could be paths. */
static json_t *path_words(const json_t *file)
{
	json_t *all = pool_json(json_array());

	J_FOREACH(stage, j_get(file, "stages"))
		J_FOREACH(step, j_get(stage, "steps")) {
			json_auto_t *words = json_array();

			json_array_extend(words, j_get(step, "flags"));
			json_array_extend(words, j_get(step, "words"));
			json_array_extend(words, j_get(step, "assignments"));
			J_FOREACH(word, words) {
				json_auto_t *parts = j_split(j_str(word, "value"), "=,[");

				J_FOREACH_STR(part, parts)
					if (*part != '-' && made_of(part, "/._-") &&
					    strlen(part) < PATH_MAX / 8 &&
					    json_array_size(all) < WORDS_MAX)
						j_add_once(all, part);
			}
		}
	return all;
}

/* Counts the sources of the COPY steps that exist in a directory. */
static int count_sources(const json_t *file, const char *directory)
{
	int n = 0;

	J_FOREACH(stage, j_get(file, "stages"))
		J_FOREACH(step, j_get(stage, "steps")) {
			const json_t *words =
				j_is(step, "instruction", "COPY") ? j_get(step, "words") : NULL;

			J_FOREACH(word, words) {
				const char *source = j_str(word, "value");

				if (startswith(source, "--from") ||
				    J_INDEX(word) + 1 == json_array_size(words))
					break;
				n += path_exists(
					text("%s%s", directory, path_resolve("/", source)));
			}
		}
	return n;
}

static bool holds_project(const char *directory)
{
	json_auto_t *paths = list_directory(directory, PROJECT_FILES);

	return json_array_size(paths) > 0;
}

static const char *directory_above(const char *directory)
{
	if (streq(directory, "."))
		return "..";
	return streq(path_name(directory), "..") ? text("%s/..", directory) :
						   path_parent(directory);
}

static const char *guess_context(const json_t *file, const char *directory)
{
	const char *best = directory;
	int best_count = count_sources(file, directory);

	for (int i = 0; i < LEVELS_MAX && !path_exists(text("%s/.git", directory)); i++) {
		directory = directory_above(directory);

		int count = count_sources(file, directory);
		/*
		 * "COPY . ." matches any directory, so break a tie in favour of the one with
		 * project files.
		 */
		if (count > best_count ||
		    (count == best_count && holds_project(directory) && !holds_project(best) &&
		     in_globs(BUILD_DIRECTORIES, path_name(real_path(best))))) {
			best = directory;
			best_count = count;
		}
	}
	return best;
}

static const char *path_prefix(const char *directory)
{
	const char *prefix = endswith(directory, "/") ? directory : text("%s/", directory);

	return either(either(startswith(prefix, "./"),
			     startswith(prefix, text("%s/", either(real_path("."), "")))),
		      prefix);
}

json_t *requirements_read(const char *containerfile, const char *content, const char *context)
{
	json_auto_t *file = containerfile_parse(either(content, ""), NULL);
	json_auto_t *directories = json_array();
	struct collector c = {
		json_object(),
		path_prefix(context ?: guess_context(file, path_parent(containerfile))),
		directories,
		contains(content, "uv") || contains(content, "poetry"),
	};

	j_set_str(c.files, ".", c.prefix);
	add_directory(&c, "/");
	add_directory(&c, "/requirements");
	J_FOREACH_STR(word, path_words(file))
		add_named(&c, word);
	return c.files;
}
