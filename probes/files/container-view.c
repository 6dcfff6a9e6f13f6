#include "probes/files/container-view.h"

#include <elf.h>
#include <errno.h>
#include <sys/statvfs.h>

#include "lib/pool.h"
#include "probes/account-files.h"
#include "probes/files/layers.h"
#include "probes/node.h"

#define LINKS_MAX 40
#define HEAD_SIZE 256
#define READ_MAX (4 * MIB) /* PyTorch's RECORD file is larger than TEXT_FILE_MAX. */

static const json_t *mount_at(const struct view *view, const char *path)
{
	const json_t *innermost = NULL;

	J_FOREACH(mount, view->mounts)
		if (startswith(text("%s/", path), text("%s/", j_show(mount, "target"))) &&
		    (!innermost ||
		     strlen(j_show(mount, "target")) >= strlen(j_show(innermost, "target"))))
			innermost = mount;
	return innermost;
}

/* True if `path` is a parent of a mount point. The runtime creates such directories. */
static bool leads_to_mount(const struct view *view, const char *path)
{
	J_FOREACH(mount, view->mounts)
		if (startswith(j_str(mount, "target"), text("%s/", path)))
			return true;
	return streq(path, "/");
}

/*
 * Returns the host path for a path that the engine sees. Returns NULL with errno ENOENT if the file
 * does not exist, or with another errno if that cannot be determined.
 */
static const char *locate(const struct view *view, const char *path)
{
	const json_t *mount = mount_at(view, path);

	if (!mount)
		return view->contained ? layers_locate(view->layers, path) : path;

	const char *source = j_str(mount, "path") ? real_path(j_str(mount, "path")) : NULL;

	errno = EACCES;
	return source ? text("%s%s", source, startswith(path, j_show(mount, "target"))) : NULL;
}

static void add_entry(json_t *found, const struct view *view, const char *path, const char *file,
		      const struct stat *st)
{
	json_t *entry = j_add_object(j_array(found, "way"));

	j_set_str(entry, "path", path);
	j_set_str(entry, "file", file);
	j_set_bool(entry, "directory", S_ISDIR(st->st_mode));
	j_set_bool(entry, "in_image", view->contained && !mount_at(view, path));
	permissions_read(entry, file, st);
	j_set(found, "last", entry);
}

/*
 * Looks up one path component and records it in `found`. Returns 0 or an errno. For a symlink,
 * stores the target in `ret_link` instead.
 */
static int step(json_t *found, const struct view *view, const char *path, const char **ret_link)
{
	const char *file = locate(view, path);
	struct stat st;

	*ret_link = NULL;
	if (!file || lstat(file, &st) < 0) {
		int error = errno == ENOTDIR ? ENOENT : errno;

		return leads_to_mount(view, path) ? 0 : error;
	}
	if (S_ISLNK(st.st_mode))
		*ret_link = either(read_link(file), ".");
	else
		add_entry(found, view, path, file, &st);
	return 0;
}

static int walk(json_t *found, const struct view *view, const char *path, int links)
{
	char *rest = text("%s", path);
	const char *here = "", *link;

	json_array_clear(j_array(found, "way"));
	step(found, view, "/", &link);
	for (const char *name; (name = strsep(&rest, "/"));) {
		if (!*name || streq(name, "."))
			continue;
		if (links > LINKS_MAX)
			return ELOOP;
		if (streq(name, ".."))
			return walk(found, view,
				    text("%s/%s", *here ? path_parent(here) : "", either(rest, "")),
				    links + 1);

		const char *next = text("%s/%s", here, name);
		int error =
			in_globs("/proc,/sys,/dev", next) ? EACCES : step(found, view, next, &link);

		if (error)
			return error;
		if (link) {
			j_set_str(j_object(found, "link"), "path", next);
			j_set_str(j_object(found, "link"), "target", link);
			return walk(
				found, view,
				text("%s/%s/%s", *link == '/' ? "" : here, link, either(rest, "")),
				links + 1);
		}
		here = next;
	}
	return j_is(j_get(found, "last"), "path", *here ? here : "/") ? 0 : EACCES;
}

static void read_head(json_t *found, const char *file)
{
	_cleanup_close_ int fd = open_regular(file);
	char head[HEAD_SIZE] = "";
	Elf32_Ehdr header; /* e_machine has the same offset in 32-bit and 64-bit ELF. */

	if (fd < 0 || read(fd, head, sizeof(head) - 1) < 0)
		return;
	memcpy(&header, head, sizeof(header));
	if (startswith(head, ELFMAG))
		j_set_int(found, "machine", header.e_machine);
	else
		json_object_set_new(found, "first_line",
				    json_stringn_nocheck(head, strcspn(head, "\n")));
}

static void describe_end(json_t *found, const json_t *entry)
{
	const char *file = j_str(entry, "file");
	struct statvfs space;

	if (j_true(found, "exists") && !j_true(entry, "directory"))
		read_head(found, file);
	if (!j_false(entry, "in_image"))
		return;
	if (statvfs(file, &space) == 0 && space.f_blocks > 0) {
		j_set_int(found, "free_bytes", (int64_t)(space.f_bavail * space.f_frsize));
		j_set_bool(found, "read_only", space.f_flag & ST_RDONLY);
	}

	_cleanup_closedir_ DIR *directory = opendir(file);

	j_set_bool(found, "empty", directory);
	FOREACH_DIRENT(child, directory) {
		j_set_bool(found, "empty", false);
		break;
	}
}

json_t *view_look_up(const struct view *view, const char *path)
{
	if (!startswith(path, "/") || !is_printable(path))
		return NULL;

	AS_ACCOUNT(view->user);
	json_t *found = pool_json(json_pack("{so}", "path", j_string(path)));
	int error = walk(found, view, path, 0);

	if (error && error != ENOENT)
		return NULL;
	j_set_bool(found, "exists", !error);
	j_set_bool(found, "covered",
		   error && mount_at(view, path) &&
			   j_true(layers_look_up(view->layers, path), "exists"));
	describe_end(found, j_get(found, "last"));
	return found;
}

json_t *view_list(const struct view *view, const char *path, const char *globs)
{
	const json_t *found = view_look_up(view, path), *entry = j_get(found, "last");
	json_t *names = pool_json(json_array());

	if (!j_true(found, "exists"))
		return names;

	AS_ACCOUNT(view->user);
	if (j_true(entry, "in_image"))
		return layers_list(view->layers, j_str(entry, "path"), globs);
	J_FOREACH_STR(file, pool_json(list_directory(j_str(entry, "file"), globs)))
		j_add_str(names, path_name(file));
	return names;
}

char *view_read(const struct view *view, const char *path)
{
	const json_t *found = view_look_up(view, path);

	AS_ACCOUNT(view->user);
	char *content = j_true(found, "exists") ?
				read_file(j_str(j_get(found, "last"), "file"), READ_MAX) :
				NULL;

	return content ? pool(content) : NULL;
}
