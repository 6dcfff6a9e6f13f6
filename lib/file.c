#include "lib/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "lib/number.h"

/* Limit on the values in a JSON file. A parsed value can take 100 times the memory of its text. */
#define JSON_VALUES_MAX 2000000

int open_regular(const char *path)
{
	struct stat st;

	/* stat() comes first, because opening a device node can wake or claim the device. */
	if (stat(path, &st) < 0)
		return -1;
	if (!S_ISREG(st.st_mode)) {
		errno = S_ISDIR(st.st_mode) ? EISDIR : EBADFD;
		return -1;
	}
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

char *read_stream(int fd, int64_t limit)
{
	size_t size = 0, capacity = 4096;
	char *data = must(malloc(capacity + 1));

	for (;;) {
		ssize_t n = read(fd, data + size, capacity - size);

		if (n == 0)
			break;
		if (n > 0 && (int64_t)size + n > limit)
			errno = EFBIG;
		else if (n > 0 && memchr(data + size, '\0', (size_t)n))
			errno = EILSEQ;
		else if (n > 0) {
			size += (size_t)n;
			if (size == capacity) {
				capacity *= 2;
				data = must(realloc(data, capacity + 1));
			}
			continue;
		}
		free(data);
		return NULL;
	}
	data[size] = '\0';
	return must(realloc(data, size + 1));
}

char *read_file(const char *path, int64_t limit)
{
	_cleanup_close_ int fd = open_regular(path);

	return fd < 0 ? NULL : read_stream(fd, limit);
}

const char *read_error(int error, int64_t limit)
{
	switch (error) {
	case EFBIG:
		return text("larger than the limit of %s", format_size(limit));
	case EILSEQ:
		return text("contains a NUL byte; expected UTF-8 text of at most %s",
			    format_size(limit));
	case EBADFD:
		return text("not a regular file; expected a file of at most %s",
			    format_size(limit));
	default:
		return strerror(error);
	}
}

static int open_input(const char *path)
{
	struct stat st;

	if (streq(path, "-"))
		return dup(STDIN_FILENO);
	if (stat(path, &st) < 0 || !S_ISFIFO(st.st_mode))
		return open_regular(path);

	/*
	 * O_NONBLOCK keeps open() from waiting for a writer. The flag is then cleared, so that
	 * reads block on a pipe that does have a writer, such as <(ssh ...).
	 */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd >= 0)
		fcntl(fd, F_SETFL, 0);
	return fd;
}

/* Returns an upper bound on the number of JSON values. Punctuation inside strings counts too. */
static size_t count_values(const char *s)
{
	size_t n = 0;

	for (; *s; s++)
		n += *s == ',' || *s == '[' || *s == '{';
	return n;
}

const char *input_name(const char *path)
{
	return streq(path, "-") ? "standard input" : path;
}

static char *read_input(const char *path, int64_t limit, const char **ret_problem)
{
	_cleanup_close_ int fd = open_input(path);
	char *content = fd < 0 ? NULL : read_stream(fd, limit);

	*ret_problem = content ? NULL : text("%s: %s", input_name(path), read_error(errno, limit));
	return content;
}

char *load_text(const char *path, int64_t limit)
{
	const char *problem;
	char *content = read_input(path, limit, &problem);

	if (!content)
		die("%s", problem);
	return content;
}

json_t *read_json(const char *path, int64_t limit, const char **ret_problem)
{
	const char *name = input_name(path);
	_cleanup_free_ char *content = read_input(path, limit, ret_problem);
	json_error_t error;

	if (content && !*content)
		*ret_problem = text("%s: empty; expected JSON", name);
	else if (content && count_values(content) > JSON_VALUES_MAX)
		*ret_problem = text("%s: contains more than the limit of %d values", name,
				    JSON_VALUES_MAX);
	if (*ret_problem)
		return NULL;

	const char *start = either(startswith(content, "\xef\xbb\xbf"), content);
	json_t *root = json_loads(start, JSON_REJECT_DUPLICATES, &error);
	if (!root)
		*ret_problem = text("%s:%d: %s", name, error.line, error.text);
	return root;
}

json_t *load_json(const char *path, int64_t limit)
{
	const char *problem;
	json_t *root = read_json(path, limit, &problem);

	if (!root)
		die("%s", problem);
	return root;
}

const char *read_link(const char *path)
{
	char target[PATH_MAX];
	ssize_t n = readlink(path, target, sizeof(target));

	return n < 0 ? NULL : text("%.*s", (int)n, target);
}

const char *real_path(const char *path)
{
	char *real = realpath(path, NULL);

	return real ? pool(real) : NULL;
}

const char *absolute_path(const char *path)
{
	if (path[0] == '/')
		return path;
	return text("%s/%s", either(real_path("."), "."), either(startswith(path, "./"), path));
}

bool path_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

static int compare_paths(const json_t *a, const json_t *b)
{
	return strcmp(json_string_value(a), json_string_value(b));
}

json_t *list_directory_within(const char *path, const char *globs, int64_t *budget)
{
	_cleanup_closedir_ DIR *dir = opendir(path);

	if (!dir)
		return NULL;

	const char *slash = endswith(path, "/") ? "" : "/";
	json_auto_t *paths = json_array();

	for (const struct dirent *entry; (entry = readdir(dir));) {
		*budget = max64(*budget - (int64_t)(strlen(path) + strlen(entry->d_name)), 0);
		if (*budget == 0) {
			errno = EDQUOT;
			return NULL;
		}
		if (entry->d_name[0] != '.' && in_globs(globs, entry->d_name))
			j_add_str(paths, text("%s%s%s", path, slash, entry->d_name));
	}
	j_sort(paths, compare_paths);
	return json_incref(paths);
}

json_t *list_directory(const char *path, const char *globs)
{
	return list_directory_within(path, globs, &(int64_t){ INT64_MAX }) ?: json_array();
}

const char *program_path(void)
{
	static char path[PATH_MAX];

	if (!*path)
		snprintf(path, sizeof(path), "%s", either(read_link("/proc/self/exe"), ""));
	return *path ? path : NULL;
}

const char *find_in_path(const char *program)
{
	json_auto_t *dirs = j_split(either(getenv("PATH"), "/usr/local/bin:/usr/bin:/bin"), ":");

	J_FOREACH_STR(dir, dirs) {
		const char *path = text("%s/%s", dir, program);

		if (dir[0] == '/' && access(path, X_OK) == 0)
			return path;
	}
	return NULL;
}

const char *field_of(const char *content, const char *key)
{
	for (const char *line = content; line && *line; line += *line == '\n') {
		const char *value = startswith(line, key);

		if (value && *value && strchr(":= \t", *value)) {
			value++;
			return strip(text("%.*s", (int)strcspn(value, "\n"), value));
		}
		line += strcspn(line, "\n");
	}
	return NULL;
}
