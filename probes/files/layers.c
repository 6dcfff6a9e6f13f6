#include "probes/files/layers.h"

#include <errno.h>
#include <sys/xattr.h>

#include "lib/pool.h"
#include "probes/account-files.h"

#define LINKS_MAX 40

/* A path in the image with no symlinks among its parents, and the layers that contribute to it. */
struct place {
	const char *path;
	json_t *layers;
	struct stat st;
	int error;
};

static bool is_opaque(const char *directory)
{
	char value;

	return (lgetxattr(directory, "trusted.overlay.opaque", &value, 1) == 1 ||
		lgetxattr(directory, "user.overlay.opaque", &value, 1) == 1) &&
	       value == 'y';
}

/*
 * Looks up `name` in a directory as overlayfs does: the topmost entry wins, and only directories
 * are merged with lower layers.
 */
static struct place descend(const struct place *parent, const char *name)
{
	struct place place = { text("%s/%s", parent->path, name), pool_json(json_array()),
			       .error = ENOENT };

	J_FOREACH_STR(layer, parent->layers) {
		const char *path = text("%s%s", layer, place.path);
		struct stat st;

		if (lstat(path, &st) < 0) {
			if (errno != ENOENT && errno != ENOTDIR)
				return (struct place){ place.path, .error = errno };
			continue;
		}

		bool whiteout = S_ISCHR(st.st_mode) && st.st_rdev == 0;

		if (whiteout || (place.error == 0 && !S_ISDIR(st.st_mode)))
			break;
		place.st = place.error ? st : place.st;
		place.error = 0;
		j_add_str(place.layers, layer);
		if (!S_ISDIR(st.st_mode) || is_opaque(path))
			break;
	}
	return place;
}

static const char *host_path(const struct place *place)
{
	return text("%s%s", j_at(place->layers, 0), place->path);
}

/*
 * Resolves a path in the image. After a symlink or "..", the walk restarts from the root with the
 * new path.
 */
static struct place resolve(const json_t *layers, const char *path)
{
	const struct place root = { "", (json_t *)layers, .st.st_mode = S_IFDIR };
	struct place place = root;
	char *rest = text("%s", path);
	int restarts = 0;

	for (const char *name; !place.error && (name = strsep(&rest, "/"));) {
		const char *parent = place.path, *next;

		if (!*name || streq(name, "."))
			continue;
		if (streq(name, "..")) {
			next = *parent ? path_parent(parent) : "/";
		} else {
			place = descend(&place, name);
			if (place.error || !S_ISLNK(place.st.st_mode))
				continue;
			next = either(read_link(host_path(&place)), ".");
			next = *next == '/' ? next : text("%s/%s", parent, next);
		}
		rest = text("%s/%s", next, either(rest, ""));
		place = restarts++ < LINKS_MAX ? root : (struct place){ "", .error = ELOOP };
	}
	return place;
}

static bool are_readable(const json_t *layers)
{
	J_FOREACH_STR(layer, layers)
		if (!path_exists(text("%s/.", layer)))
			return false;
	return j_at(layers, 0);
}

const char *layers_locate(const json_t *layers, const char *path)
{
	if (!are_readable(layers)) {
		errno = EACCES;
		return NULL;
	}

	const struct place parent = resolve(layers, path_parent(path));
	const struct place place =
		parent.error || streq(path, "/") ? parent : descend(&parent, path_name(path));

	errno = place.error;
	return place.error ? NULL : host_path(&place);
}

json_t *layers_list(const json_t *layers, const char *path, const char *globs)
{
	const struct place place = resolve(layers, path);
	json_t *names = pool_json(json_array());

	J_FOREACH_STR(layer, place.error ? NULL : place.layers)
		J_FOREACH_STR(entry,
			      pool_json(list_directory(text("%s%s", layer, place.path), globs)))
			if (!descend(&place, path_name(entry)).error)
				j_add_once(names, path_name(entry));
	return names;
}

json_t *layers_look_up(const json_t *layers, const char *path)
{
	if (!are_readable(layers))
		return NULL;

	const struct place place = resolve(layers, path);

	if (place.error && place.error != ENOENT)
		return NULL;

	json_t *result = pool_json(json_pack("{sb}", "exists", !place.error));

	if (!place.error) {
		j_set_bool(result, "directory", S_ISDIR(place.st.st_mode));
		j_set_bool(result, "executable",
			   S_ISREG(place.st.st_mode) && (place.st.st_mode & 0111));
		j_set_str(result, "file", host_path(&place));
	}
	return result;
}

char *layers_read(const json_t *layers, const char *path)
{
	const char *file = j_str(layers_look_up(layers, path), "file");
	char *content = file ? account_read_file(file, TEXT_FILE_MAX) : NULL;

	return content ? pool(content) : NULL;
}
