#include "probes/edit/preview.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/edit/source.h"
#include "lib/file.h"
#include "lib/write.h"

/*
 * A temporary mirror of the file system. It holds copies of the edited files and of their parent
 * directories. Every other entry is a symlink to the original.
 */
static struct {
	const char *root;
	/* Concatenated contents of the edited files, to detect when the tree is out of date. */
	const char *texts;
} tree;

static bool write_copy(const char *path, const char *content)
{
	for (const char *slash = path + strlen(tree.root); (slash = strchr(slash + 1, '/'));)
		if (mkdir(text("%.*s", (int)(slash - path), path), 0700) < 0 && errno != EEXIST)
			return false;

	_cleanup_close_ int fd =
		open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	return fd >= 0 && dprintf(fd, "%s", content) >= 0;
}

/*
 * Symlinks the other entries of each directory above `path` into the tree. A name that already
 * exists there is an edited file or one of its parent directories, and is kept.
 */
static void link_neighbors(const char *path)
{
	for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
		const char *directory = text("%.*s/", (int)(slash - path), path);
		_cleanup_closedir_ DIR *dir = opendir(directory);

		for (struct dirent *entry; dir && (entry = readdir(dir));) {
			const char *original = text("%s%s", directory, entry->d_name);

			if (symlink(original, text("%s%s", tree.root, original)) < 0 &&
			    errno != EEXIST)
				break;
		}
	}
}

static void remove_tree(void)
{
	if (tree.root)
		scratch_remove(tree.root);
}

/* True for an absolute path without "..", which could lead out of the temporary tree. */
static bool is_plain_path(const char *name)
{
	return *name == '/' && !contains(name, "/../");
}

static bool make_tree(struct source_files edited)
{
	if (tree.root)
		remove_tree();
	else if (atexit(remove_tree) != 0)
		return false;
	tree.root = scratch_create();
	if (!tree.root)
		return false;
	FOREACH_ITEM(file, edited.list)
		J_FOREACH_STR(name, file->names)
			if (is_plain_path(name) &&
			    !write_copy(text("%s%s", tree.root, name), file->text))
				return false;
	FOREACH_ITEM(file, edited.list)
		J_FOREACH_STR(name, file->names)
			if (is_plain_path(name))
				link_neighbors(name);
	return true;
}

const char *preview_path(const char *path)
{
	const struct source_files edited = sources_edited();
	const char *texts = "";

	if (edited.list.n == 0)
		return path;
	FOREACH_ITEM(file, edited.list)
		texts = text("%s%s", texts, file->text);
	if (!streq(texts, tree.texts))
		tree.texts = make_tree(edited) ? texts : NULL;
	if (!tree.texts)
		return NULL;

	const char *inside = text("%s%s", tree.root, absolute_path(path));

	return path_exists(inside) ? inside : path;
}

const char *preview_unmap(const char *message)
{
	for (const char *at; message && tree.root && (at = strstr(message, tree.root));)
		message = text("%.*s%s", (int)(at - message), message, at + strlen(tree.root));
	return message;
}
