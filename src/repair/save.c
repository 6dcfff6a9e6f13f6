#include "src/repair/save.h"

#include <errno.h>
#include <sys/xattr.h>

#include "lib/child.h"
#include "lib/file.h"
#include "lib/write.h"
#include "probes/account-files.h"

#define LABEL_ATTRIBUTE "security.selinux"
#define LABEL_MAX 1024

/*
 * A file that is being replaced. When running as root, all operations on the file use the
 * permissions of the account that owns it.
 */
struct replacement_file {
	const struct source_file *source;
	struct draft new, backup;
	enum {
		NOTHING_MADE,
		BACKUP_DRAFTED,
		BOTH_DRAFTED,
		BACKED_UP,
		REPLACED
	} stage;
};

struct replacement_files {
	LIST(struct replacement_file) list;
};

static const char *free_backup_name(const char *path)
{
	struct stat st;

	for (unsigned number = 1;; number++)
		if (lstat(text("%s.~%u~", path, number), &st) < 0)
			return text("%s.~%u~", path, number);
}

static bool has_same_owner_and_label(const struct draft *draft)
{
	char label[LABEL_MAX];
	ssize_t size = getxattr(draft->target, LABEL_ATTRIBUTE, label, sizeof(label));
	struct stat old, new;

	return stat(draft->target, &old) == 0 && fstat(draft->fd, &new) == 0 &&
	       old.st_uid == new.st_uid &&old.st_gid == new.st_gid &&
	       (size <= 0 || fsetxattr(draft->fd, LABEL_ATTRIBUTE, label, (size_t)size, 0) == 0 ||
		errno == ENOTSUP);
}

/* prepare() and commit() return the reason for a failure, or NULL on success. */
static const char *prepare(struct replacement_file *file)
{
	const struct source_file *source = file->source;

	AS_OWNER_OF(source->name);
	_cleanup_free_ char *now = account_read_file(source->path, TEXT_FILE_MAX);

	if (!streq(now, source->original))
		return "it has changed since it was read";
	if (account_is_other() && euidaccess(source->path, W_OK) < 0)
		return "root edits a file in an account's directory only with that account's rights, and the account may not write it";
	if (euidaccess(source->path, W_OK) < 0 ||
	    draft_write(&file->backup, source->path, source->original, 0666) < 0)
		return strerror(errno);
	file->stage = BACKUP_DRAFTED;
	if (draft_write(&file->new, source->path, source->text, 0666) < 0)
		return strerror(errno);
	file->stage = BOTH_DRAFTED;
	if (!has_same_owner_and_label(&file->new) || !has_same_owner_and_label(&file->backup))
		return "a new file could not be given the same owner and group";
	return NULL;
}

static const char *commit(struct replacement_file *file)
{
	AS_OWNER_OF(file->source->name);

	file->backup.target = free_backup_name(file->source->path);
	if (draft_commit(&file->backup) < 0) {
		draft_discard(&file->new);
		file->stage = NOTHING_MADE;
		return strerror(errno);
	}
	file->stage = BACKED_UP;
	if (draft_commit(&file->new) < 0)
		return strerror(errno);
	file->stage = REPLACED;
	return NULL;
}

static void undo(struct replacement_file *file)
{
	AS_OWNER_OF(file->source->name);

	if (file->stage == BACKUP_DRAFTED || file->stage == BOTH_DRAFTED)
		draft_discard(&file->backup);
	if (file->stage == BOTH_DRAFTED)
		draft_discard(&file->new);
	if (file->stage == BACKED_UP)
		unlink(file->backup.target);
	if (file->stage == REPLACED && rename(file->backup.target, file->source->path) < 0)
		notice("cannot restore the backup %s: %s", file->backup.target, strerror(errno));
}

static void run_step(struct replacement_files files, const char *(*step)(struct replacement_file *))
{
	FOREACH_ITEM(file, files.list) {
		const char *problem = step(file);

		if (!problem)
			continue;
		FOREACH_ITEM(other, files.list)
			undo(other);
		die("cannot replace %s: %s; nothing was changed", file->source->name, problem);
	}
}

json_t *save_edited_files(struct source_files edited)
{
	struct replacement_files files = { 0 };
	json_t *saved = pool_json(json_array());
	const char *here = text("%s/", either(real_path("."), ""));

	FOREACH_ITEM(source, edited.list)
		if (source->path)
			LIST_APPEND(files.list, POOL_NEW(struct replacement_file, source));
	hold_signals();
	run_step(files, prepare);
	run_step(files, commit);
	release_signals();
	FOREACH_ITEM(file, files.list) {
		json_t *entry = j_add_object(saved);

		j_set_str(entry, "file", file->source->name);
		j_set_str(entry, "backup",
			  either(startswith(file->backup.target, here), file->backup.target));
	}
	return saved;
}
