#include "src/data.h"

#include <errno.h>
#include <time.h>

#include "lib/embedded.h"
#include "lib/file.h"
#include "lib/number.h"
#include "lib/pool.h"
#include "lib/schema.h"
#include "lib/spelling.h"
#include "rules/plan/profile.h"

#define LOCAL_DIRECTORY "/etc/tts-preflight/data"
#define DIRECTORY_IN_PREFIX "share/tts-preflight/data"
#define FORMAT_VERSION 1
#define CLOCK_TOLERANCE_SECONDS ((time_t)366 * 24 * 60 * 60)
#define LISTING_MAX (64 * KIB)

/*
 * The arrays in an engine profile to which a data file adds rows. Any other array, such as "args",
 * is replaced as a whole.
 */
#define PROFILE_TABLES "images wheels"

static json_t *skipped;

json_t *data_directories(void)
{
	json_t *directories = pool_json(json_pack("[s]", LOCAL_DIRECTORY));
	const char *prefix = program_path() ? path_parent(path_parent(program_path())) : NULL;

	if (prefix)
		j_add_str(directories,
			  text("%s/" DIRECTORY_IN_PREFIX, streq(prefix, "/") ? "" : prefix));
	return directories;
}

const json_t *data_skipped(void)
{
	return skipped;
}

const char *data_skipped_engine(const char *name)
{
	J_FOREACH(entry, skipped)
		if (endswith(j_str(entry, "file"), text("/engines/%s.json", name)))
			return j_str(entry, "file");
	return NULL;
}

json_t *data_table_names(void)
{
	json_t *names = pool_json(json_array());

	for (const struct embedded *file = embedded_files; file->path; file++) {
		const char *name = startswith(file->path, TABLE_DIRECTORY);

		if (name)
			j_add_str(names, text("%.*s", (int)strcspn(name, "."), name));
	}
	return names;
}

static void skip_file(const char *file, const char *problem)
{
	skipped = skipped ?: pool_json(json_array());

	json_t *entry = j_add_object(skipped);

	if (!startswith(problem, file))
		problem = text("%s: %s", file, problem);
	j_set_str(entry, "file", file);
	j_set_str(entry, "problem", problem);
	notice("warning: skipped %s", problem);
}

/* Returns a pooled array of the JSON files in a directory. A missing directory is not an error. */
static json_t *list_files(const char *directory)
{
	json_t *files = list_directory_within(directory, "*.json", &(int64_t){ LISTING_MAX });

	if (!files && errno != ENOENT)
		skip_file(directory, errno == EDQUOT ? "it has too many files" : strerror(errno));
	return pool_json(files);
}

static const char *name_of(const char *file)
{
	return text("%.*s", (int)(strlen(path_name(file)) - strlen(".json")), path_name(file));
}

/*
 * Looks for a row that passes the schema but has a future date, so that it would never expire, or a
 * reversed version range, so that it would never match. Returns a message, or NULL.
 */
static const char *find_impossible_row(json_t *value)
{
	const char *date = j_str(value, "date"), *from = j_str(value, "from"),
		   *to = j_str(value, "to");
	const char *key, *problem = NULL;
	struct tm day = { 0 };
	json_t *member;

	if (date && strptime(date, "%Y-%m-%d", &day) &&
	    timegm(&day) > time(NULL) + CLOCK_TOLERANCE_SECONDS)
		return text("the date %s is in the future", date);
	if (version_below(to, from) && !startswith(from, text("%s.", to)))
		return text("a row has a reversed version range, from %s to %s", from, to);
	J_FOREACH(item, value)
		problem = problem ?: find_impossible_row(item);
	json_object_foreach(value, key, member)
		problem = problem ?: find_impossible_row(member);
	return problem;
}

/* Returns the pooled content of a data file, or NULL if it was skipped. */
static json_t *read_data_file(const char *file)
{
	struct stat st;
	const char *problem = NULL;

	/* Reading a FIFO could block a unit's ExecStartPre= check forever. */
	if (stat(file, &st) == 0 && !S_ISREG(st.st_mode)) {
		skip_file(file, "it is not a regular file");
		return NULL;
	}

	json_t *content = pool_json(read_json(file, TEXT_FILE_MAX, &problem));

	problem = problem ?: find_impossible_row(content);
	if (!problem && j_int(content, "schema_version") == FORMAT_VERSION)
		return content;
	if (j_int(content, "schema_version") > FORMAT_VERSION)
		problem = text("its schema_version is %s, and this program reads only %d",
			       j_show(content, "schema_version"), FORMAT_VERSION);
	skip_file(file, either(problem, text("expected an object with \"schema_version\": %d",
					     FORMAT_VERSION)));
	return NULL;
}

/*
 * Merges `upper` over `lower`. Returns a new value that shares its unchanged parts with both.
 * Objects are merged member by member. An array in `upper` is prepended to the array in `lower` if
 * `joins_arrays` is set, and replaces it otherwise.
 */
static json_t *merge(json_t *lower, json_t *upper, bool joins_arrays)
{
	const char *key;
	json_t *member, *merged;

	if (joins_arrays && json_is_array(lower) && json_is_array(upper)) {
		merged = json_copy(upper);
		json_array_extend(merged, lower);
		return merged;
	}
	if (!json_is_object(lower) || !json_is_object(upper))
		return json_incref(upper);
	merged = json_copy(lower);
	json_object_foreach(upper, key, member)
		json_object_set_new(merged, key,
				    merge(json_object_get(lower, key), member,
					  joins_arrays || in_words(PROFILE_TABLES, key)));
	return merged;
}

static bool is_same_type(const json_t *a, const json_t *b)
{
	return json_typeof(a) == json_typeof(b) || (json_is_number(a) && json_is_number(b)) ||
	       (json_is_boolean(a) && json_is_boolean(b));
}

/*
 * Validates a table that has no schema: each value in `upper` must have the same JSON type as the
 * corresponding value in `lower`. Returns a message, or NULL.
 */
static const char *check_types(const json_t *lower, json_t *upper, const char *place)
{
	const char *key, *problem = NULL;
	json_t *member;

	if (!lower)
		return NULL;
	if (!is_same_type(lower, upper))
		return text("%s: the value has a different type than in the built-in table", place);
	J_FOREACH(row, upper)
		problem = problem ?:
				    check_types(json_array_get(lower, 0), row,
						text("%s[%zu]", place, J_INDEX(row)));
	json_object_foreach(upper, key, member)
		problem = problem ?:
				    check_types(json_object_get(lower, key), member,
						text("%s%s%s", place, *place ? "." : "", key));
	return problem;
}

static void load_table(const char *file)
{
	const char *name = name_of(file), *path = text(TABLE_DIRECTORY "%s.json", name);

	if (!embedded_text(path)) {
		skip_file(file, text("there is no table \"%s\"%s", name,
				     either(did_you_mean(name, data_table_names()),
					    "; the profile of an engine belongs in engines/")));
		return;
	}

	json_t *content = read_data_file(file);

	if (!content)
		return;
	json_object_del(content, "schema_version");
	json_object_del(content, "$schema");

	/*
	 * The file's rows come first in the merged table, so row indexes in an error message are
	 * valid for the file.
	 */
	const json_t *schema = embedded_json(text("schemas/%s.schema.json", name));
	json_auto_t *merged = merge(embedded_json(path), content, true);
	const char *problem = schema ? schema_check(schema, merged) :
				       check_types(embedded_json(path), content, "");

	if (problem)
		skip_file(file, problem);
	else
		embedded_add_layer(path, file, content, merged);
}

/*
 * Checks the extra requirements on a profile in a data directory, which do not apply to --engine
 * FILE. Returns a message, or NULL.
 */
static const char *check_profile_file(const json_t *content, const json_t *lower, const char *name)
{
	json_auto_t *tables = j_split(PROFILE_TABLES, " ");

	if (j_get(content, "name") && !j_is(content, "name", name))
		return text("name: it must be \"%s\", to match the file name", name);
	/* This also prevents cycles, because a new engine can only extend an existing one. */
	if (lower && j_get(content, "extends") &&
	    !j_is(content, "extends", j_str(lower, "extends")))
		return text("extends: cannot be changed for the existing engine %s", name);
	J_FOREACH_STR(table, tables)
		J_FOREACH(row, j_get(content, table))
			if (!j_get(row, "source") || !j_get(row, "date"))
				return text("%s[%zu]: a row needs a \"source\" and a \"date\"",
					    table, J_INDEX(row));
	return NULL;
}

/*
 * Loads the profile files of an engine, after those of the engine that it extends. `pending` maps
 * each engine to its files, lowest priority first. An engine is removed from it when visited.
 */
static void load_engine(json_t *pending, const char *name)
{
	const char *path = text(PROFILE_DIRECTORY "%s.json", name);
	json_auto_t *files = json_incref(json_object_get(pending, name));
	json_t *own =
		embedded_text(path) ? pool_json(json_loads(embedded_text(path), 0, NULL)) : NULL;

	json_object_del(pending, name);
	if (j_str(own, "extends"))
		load_engine(pending, j_str(own, "extends"));
	J_FOREACH_STR(file, files) {
		json_t *content = read_data_file(file);

		if (!content)
			continue;
		if (j_str(content, "extends"))
			load_engine(pending, j_str(content, "extends"));

		json_t *merged = pool_json(merge(own, content, false));
		json_auto_t *complete = json_deep_copy(merged);
		const char *problem =
			check_profile_file(content, own, name) ?: profile_complete(complete);

		if (problem) {
			skip_file(file, problem);
			continue;
		}
		own = merged;
		embedded_add_layer(path, file, content, complete);
	}
}

void data_load(void)
{
	const json_t *directories = data_directories();
	json_auto_t *engines = json_object();

	for (size_t i = json_array_size(directories); i-- > 0;) {
		const char *directory = j_at(directories, i);
		struct stat st;

		/*
		 * Skip a missing directory. The directory below the program's prefix is also
		 * skipped silently if this account cannot reach it.
		 */
		if (stat(directory, &st) < 0 &&
		    (errno == ENOENT || !streq(directory, LOCAL_DIRECTORY)))
			continue;

		const json_t *tables = list_files(directory);

		J_FOREACH_STR(file, tables)
			load_table(file);
		J_FOREACH_STR(file, tables ? list_files(text("%s/engines", directory)) : NULL)
			j_add_str(j_array(engines, name_of(file)), file);
	}
	while (json_object_size(engines) > 0)
		load_engine(engines, pool_string(json_object_iter_key(json_object_iter(engines))));
}
