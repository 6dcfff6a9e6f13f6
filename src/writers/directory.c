#include "src/writers/directory.h"

#include <errno.h>
#include <inttypes.h>

#include "lib/child.h"
#include "lib/file.h"
#include "lib/write.h"
#include "src/saved/record.h"

#define RECORD "# generated: "

/* The hash is FNV-1a, which is enough to notice an edit. */
static const char *record_of(const char *name, const char *content)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *content; content++)
		hash = (hash ^ (unsigned char)*content) * UINT64_C(0x100000001b3);
	return text(RECORD "%016" PRIx64 " %s\n", hash, name);
}

static bool is_private(const struct generated_files *files, const char *name)
{
	return j_has(files->private, name) || endswith(name, KEPT_SUFFIX);
}

/* Adds a last line with the checksum of everything before it. */
static void seal(json_t *contents, const char *name, const char *body)
{
	j_set_str(contents, name, text("%s%s", body, record_of(name, body)));
}

/*
 * A checksum would let others test guesses at a secret, so the checksum of a private file is stored
 * only in that file.
 */
static void add_records(const struct generated_files *files)
{
	const char *script =
		text("%s\n", json_string_value(json_object_get(files->contents, INSTALL_SCRIPT)));
	const char *name;
	json_t *value;

	json_object_foreach(files->contents, name, value) {
		const char *content = json_string_value(value);
		bool private = is_private(files, name);

		if (content && !streq(name, INSTALL_SCRIPT))
			script = text("%s%s", script, record_of(name, private ? "" : content));
		if (content && private && !endswith(name, ".json"))
			seal(files->contents, name, content);
	}
	seal(files->contents, INSTALL_SCRIPT, script);
}

static const char *records_in(const char *directory, const char *name)
{
	_cleanup_free_ char *content = read_file(text("%s/%s", directory, name), TEXT_FILE_MAX);

	return contains(content, RECORD) ? text("%s", strstr(content, RECORD)) : "";
}

static bool is_unedited(const char *name, const char *content, const char *records)
{
	if (!content)
		return false;
	if (!streq(name, INSTALL_SCRIPT) && *content && contains(records, record_of(name, content)))
		return true;
	if (endswith(name, KEPT_SUFFIX))
		return contains(records, record_of(name, ""));

	int body = (int)strlen(content) - (int)strlen(record_of(name, ""));
	return body > 0 && endswith(content, record_of(name, text("%.*s", body, content)));
}

/* The saved options and the secrets are meant to be edited, and the next run starts from them. */
static bool may_be_edited(const struct generated_files *files, const char *name)
{
	return in_globs("*" RECORD_SUFFIX ",*" KEPT_SUFFIX, name) ||
	       (files->secrets_taken && j_has(files->private, name) && endswith(name, ".env"));
}

static void refuse_edits(const struct generated_files *files, const char *records)
{
	const char *name, *unit = json_object_iter_key(json_object_iter(files->contents)),
			  *directory = files->directory;
	json_t *content;

	if (*records && !contains(records, text(" %s\n", unit)))
		die("%s contains another unit's files; use one directory per unit, or --force",
		    directory);
	json_object_foreach(files->contents, name, content) {
		const char *path = text("%s/%s", directory, name);
		_cleanup_free_ char *old = read_file(path, TEXT_FILE_MAX);
		bool absent = !old && (errno == ENOENT || errno == ENOTDIR);

		if (absent || json_is_null(content) || streq(old, json_string_value(content)))
			continue;
		if (!is_unedited(name, old, records) && !(*records && may_be_edited(files, name)))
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

/* Drafts to rename in order. After the first problem, nothing more is written or renamed. */
struct batch {
	const char *directory, *problem;
	struct draft *drafts;
	size_t count;
};

static void note_problem(struct batch *batch, const char *path)
{
	batch->problem = text("cannot write %s: %s", path,
			      errno == EBADFD ? "not a regular file" : strerror(errno));
}

static void add_draft(struct batch *batch, const char *name, const char *content, mode_t mode)
{
	const char *path = text("%s/%s", batch->directory, name);

	if (batch->problem)
		return;
	if (draft_write(&batch->drafts[batch->count], path, content, mode) < 0)
		note_problem(batch, path);
	else
		batch->count++;
}

/*
 * Several files cannot be renamed at once, so the order makes a kill harmless. The marker file
 * comes first, and keeps the checksums of the old files. install.sh is next: it has the checksums
 * of the new files, and refuses to run while the marker exists, which an older script may not do.
 */
static const char *replace_files(const struct generated_files *generated, const char *records)
{
	json_t *files = generated->contents;
	_cleanup_free_ struct draft *drafts =
		must(calloc(json_object_size(files) + 1, sizeof(*drafts)));
	struct batch batch = { .directory = generated->directory, .drafts = drafts };
	const char *name;
	json_t *content;

	add_draft(&batch, UNFINISHED_FILE,
		  text("# tts-preflight generate did not finish here. Run it again.\n%s", records),
		  0666);
	add_draft(&batch, INSTALL_SCRIPT, json_string_value(json_object_get(files, INSTALL_SCRIPT)),
		  0777);
	json_object_foreach(files, name, content)
		if (json_is_string(content) && !streq(name, INSTALL_SCRIPT))
			add_draft(&batch, name, json_string_value(content),
				  is_private(generated, name) ? 0600 : 0666);
	for (size_t i = 0; i < batch.count; i++)
		if (batch.problem)
			draft_discard(&drafts[i]);
		else if (draft_commit(&drafts[i]) < 0)
			note_problem(&batch, drafts[i].target);
	return batch.problem;
}

static void remove_obsolete(const char *directory, json_t *files, const char *records)
{
	const char *name;
	json_t *content;

	json_object_foreach(files, name, content) {
		const char *path = text("%s/%s", directory, name);

		if (!json_is_null(content))
			continue;

		_cleanup_free_ char *old = read_file(path, TEXT_FILE_MAX);
		remove_abandoned_drafts(path);
		if (is_unedited(name, old, records) && !read_link(path))
			unlink(path);
	}
}

static const char *earlier_records(const char *directory)
{
	return text("%s%s", records_in(directory, UNFINISHED_FILE),
		    records_in(directory, INSTALL_SCRIPT));
}

bool directory_has_generated(const char *directory, const char *name)
{
	return contains(earlier_records(directory), text(" %s\n", name));
}

json_t *directory_prepare(const struct generated_files *files)
{
	const char *directory = files->directory, *records = earlier_records(directory), *name;
	json_t *states = json_array(), *content;

	add_records(files);
	json_object_foreach(files->contents, name, content) {
		_cleanup_free_ char *old = read_file(text("%s/%s", directory, name), TEXT_FILE_MAX);
		const char *state = streq(old, json_string_value(content)) ? "same" :
				    old					   ? "changed" :
									     "new";

		if (json_is_null(content))
			state = is_unedited(name, old, records) ? "removed" : NULL;
		if (state)
			json_array_append_new(states, json_pack("{so ss}", "name", j_string(name),
								"state", state));
	}
	return states;
}

void directory_write(const struct generated_files *files, bool force)
{
	const char *directory = files->directory;
	const char *marker = text("%s/" UNFINISHED_FILE, directory),
		   *records = earlier_records(directory);

	if (!force)
		refuse_edits(files, records);
	if (make_directory(directory) < 0)
		die("cannot make %s: %s", directory, strerror(errno));

	hold_signals();
	const char *problem = replace_files(files, records);
	if (!problem) {
		remove_obsolete(directory, files->contents, records);
		if (unlink(marker) < 0)
			problem = text("cannot remove %s: %s", marker, strerror(errno));
	}
	release_signals();
	if (problem)
		die("%s", problem);
}
