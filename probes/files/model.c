#include "probes/files/model.h"

#include <errno.h>
#include <inttypes.h>

#include "lib/file.h"
#include "lib/formats/gguf.h"
#include "lib/formats/onnx.h"
#include "lib/number.h"
#include "probes/node.h"

#define SHARD_SUFFIX "-00001-of-00002.gguf"
#define FOLDER_FILES_MAX 4096
#define FOLDER_DEPTH_MAX 8
#define SETTINGS_MAX (4 * MIB)

static bool set_error(json_t *model, const char *error)
{
	if (error && !j_get(model, "error"))
		j_set_str(model, "error", error);
	return error;
}

/*
 * Adds a file to the model under its real path, with the permissions of each path component.
 * Symlinks are resolved because download caches use relative ones, which dangle inside a container.
 */
static void add_file(json_t *model, const char *name, const char *path)
{
	json_t *file = j_add_object(j_array(model, "files"));
	const char *source = either(real_path(path), path);
	struct stat st;

	j_set_str(file, "name", name);
	j_set_str(file, "source", source);
	for (const char *step = source; !streq(step, "/") && stat(step, &st) == 0;
	     step = path_parent(step)) {
		json_t *entry = json_object();

		j_set_str(entry, "path", step);
		j_set_bool(entry, "directory", S_ISDIR(st.st_mode));
		permissions_read(entry, step, &st);
		json_array_insert_new(j_array(file, "way"), 0, entry);
	}
}

static const char *read_model_file(json_t *model, const char *path)
{
	int fd = open_regular(path);
	_cleanup_fclose_ FILE *f = fd < 0 ? NULL : fdopen(fd, "r");
	struct stat st;

	if (!f || fstat(fd, &st) < 0) {
		j_set_bool(model, "missing", errno == ENOENT);
		j_set_bool(model, "denied", errno == EACCES);
		return errno == EBADFD ? "it is not a regular file" : strerror(errno);
	}

	const char *fault = gguf_read(f, st.st_size, model);
	bool not_gguf = streq(fault, NOT_GGUF) && !endswith(path, ".gguf");

	/*
	 * gguf_read() also recognizes the remains of a failed download, so its error applies to
	 * ONNX files too.
	 */
	if (fault && endswith(path, ".onnx")) {
		j_set_str(model, "format", "onnx");
		j_set_int(model, "weight_bytes", st.st_size);
		return not_gguf ? onnx_check(f, st.st_size) : fault;
	}

	j_set_str(model, "format", not_gguf ? "file" : "gguf");
	if (not_gguf)
		j_set_int(model, "weight_bytes", st.st_size);
	return not_gguf ? NULL : fault;
}

static void add_shard(json_t *model, const json_t *shard)
{
	static const char *const counted[] = { "tensors", "bytes", "weights" };
	const char *name;
	json_t *type;

	j_set_int(model, "tensors", add_known(j_int(model, "tensors"), j_int(shard, "tensors")));
	j_set_int(model, "weight_bytes",
		  add_known(j_int(model, "weight_bytes"), j_int(shard, "weight_bytes")));
	if (j_int(shard, "largest_tensor.bytes") > j_int(model, "largest_tensor.bytes"))
		j_set(model, "largest_tensor", j_get(shard, "largest_tensor"));
	json_object_foreach(j_get(shard, "types"), name, type) {
		json_t *sum = j_object(j_object(model, "types"), name);

		j_set_int(sum, "tensors", add_known(j_int(sum, "tensors"), j_int(type, "tensors")));
		j_set_int(sum, "bytes", add_known(j_int(sum, "bytes"), j_int(type, "bytes")));
		j_set_int(sum, "max_rows", max64(j_int(sum, "max_rows"), j_int(type, "max_rows")));
	}
	json_object_foreach(j_get(shard, "parts"), name, type) {
		json_t *sum = j_object(j_object(model, "parts"), name);

		FOREACH_ROW(key, counted)
			j_set_int(sum, *key, add_known(j_int(sum, *key), j_int(type, *key)));
	}
}

/* Returns the path of shard `number` of the same model, or NULL if `path` is not a shard's name. */
static const char *shard_path(const char *path, int64_t number)
{
	if (!in_globs("*-[0-9][0-9][0-9][0-9][0-9]-of-[0-9][0-9][0-9][0-9][0-9].gguf", path))
		return NULL;

	int stem = (int)(strlen(path) - strlen(SHARD_SUFFIX));
	return text("%.*s-%05" PRId64 "%s", stem, path, number, path + stem + strlen("-00001"));
}

static const char *shard_fault(const json_t *shard, const char *path, const char *fault)
{
	if (j_true(shard, "missing"))
		return text("its shard %s is missing", path_name(path));
	return text("its shard %s is unusable: %s", path_name(path), fault);
}

static void read_split_gguf(json_t *model, const char *given)
{
	const char *first = either(shard_path(given, 1), given);
	const char *fault = read_model_file(model, first);
	int64_t count = j_int(json_object_get(j_get(model, "metadata"), "split.count"), "");

	add_file(model, path_name(first), first);
	if (fault && !streq(first, given))
		fault = shard_fault(model, first, fault);
	if (set_error(model, fault))
		return;
	if (count > 1 && !shard_path(first, 1))
		set_error(model, text("it is one of %" PRId64
				      " shards, but is not named like NAME" SHARD_SUFFIX,
				      count));
	for (int64_t number = 2; number <= count && !j_get(model, "error"); number++) {
		const char *path = shard_path(first, number);
		json_auto_t *shard = json_object();

		fault = read_model_file(shard, path);
		if (fault)
			set_error(model, shard_fault(shard, path, fault));
		add_shard(model, shard);
		add_file(model, path_name(path), path);
	}
}

/* Reads NAME.onnx.json, the settings of a Piper voice. A rule decides whether it is required. */
static void read_settings(json_t *model)
{
	const char *path = text("%s.json", j_str(model, "path"));
	_cleanup_free_ char *content = read_file(path, SETTINGS_MAX);
	int error = errno;
	json_t *settings = j_object(model, "settings");
	json_error_t syntax;

	j_set_str(settings, "path", path);
	j_set_bool(settings, "missing", !content && error == ENOENT);
	j_set_bool(settings, "denied", !content && error == EACCES);
	if (!j_true(settings, "missing"))
		add_file(model, path_name(path), path);
	if (!content)
		j_set_str(settings, "error", read_error(error, SETTINGS_MAX));
	else if (json_object_set_new(settings, "values", json_loads(content, 0, &syntax)) < 0)
		j_set_str(settings, "error",
			  text("it is not JSON: line %d: %s", syntax.line, syntax.text));
}

static void read_folder_file(json_t *model, const char *path, const struct stat *st)
{
	_cleanup_free_ char *content = st->st_size < 64 * KIB ? read_file(path, 64 * KIB) : NULL;

	j_set_int(model, "weight_bytes", add_known(j_int(model, "weight_bytes"), st->st_size));
	if (startswith(content, "version https://git-lfs"))
		set_error(model,
			  text("%s is a Git LFS pointer; run \"git lfs pull\"", path_name(path)));
	if (content && endswith(path, ".json"))
		json_object_set_new(j_object(model, "json"),
				    path + strlen(j_str(model, "path")) + 1,
				    json_loads(content, 0, NULL));
}

static void read_folder(json_t *model, const char *name, const char *directory, int depth)
{
	json_auto_t *paths = list_directory(directory, "*");

	J_FOREACH_STR(path, paths) {
		const char *inner = text("%s/%s", name, path_name(path));
		struct stat st = { 0 };

		if (j_count(model, "files") >= FOLDER_FILES_MAX || depth > FOLDER_DEPTH_MAX)
			set_error(
				model,
				"the directory has too many files or subdirectories to be one model");
		else if (stat(path, &st) < 0)
			set_error(model, text("%s: %s", path, strerror(errno)));
		if (j_get(model, "error"))
			return;
		if (read_link(path))
			j_set_bool(model, "has_links", true);
		if (S_ISDIR(st.st_mode)) {
			read_folder(model, inner, path, depth + 1);
		} else {
			read_folder_file(model, path, &st);
			add_file(model, inner, path);
		}
	}
}

json_t *models_observe(const json_t *paths)
{
	json_t *models = json_array();

	J_FOREACH_STR(given, paths) {
		const char *path = absolute_path(given);
		struct stat st;

		while (endswith(path, "/") && path[1])
			path = text("%.*s", (int)strlen(path) - 1, path);
		/*
		 * A shell wildcard also matches a model's other shards and a voice's .json file.
		 * Skip those, as they were read with the model.
		 */
		if (j_find(models, "first_shard", shard_path(path, 1)) ||
		    j_find(models, "settings.path", path))
			continue;

		json_t *model = j_add_object(models);
		j_set_str(model, "path", path);
		j_set_str(model, "first_shard", shard_path(path, 1));
		if (stat(path, &st) == 0 && S_ISDIR(st.st_mode)) {
			const char *name =
				in_words(". ..", path_name(path)) ? "model" : path_name(path);

			j_set_str(model, "format", "folder");
			j_set_str(model, "name", name);
			j_set_str(model, "source", real_path(path));
			read_folder(model, name, path, 0);
		} else {
			read_split_gguf(model, path);
			if (endswith(path, ".onnx"))
				read_settings(model);
			j_set(model, "name",
			      j_get(json_array_get(j_get(model, "files"), 0), "name"));
		}
	}
	return models;
}

static void list_models(json_t *found, const char *folder, int depth)
{
	json_auto_t *paths = depth <= FOLDER_DEPTH_MAX ? list_directory(folder, "*") : NULL;

	J_FOREACH_STR(path, paths)
		if (json_array_size(found) >= FOLDER_FILES_MAX)
			return;
		else if (in_globs("*.gguf,*.onnx", path))
			j_add_str(found, path);
		else if (!read_link(path))
			list_models(found, path, depth + 1);
}

json_t *models_list(const char *folder)
{
	json_t *found = json_array();

	list_models(found, folder, 0);
	return found;
}
