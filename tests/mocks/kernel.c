/*
 * A preloaded library that mocks the kernel behavior that files cannot. It logs every open(), fails
 * chosen ones, and answers the DRM version, Intel and amdxdna ioctls. The struct layouts are
 * written out independently here, as offsets, so that tests catch a mistake in the probe's structs.
 */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <drm.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>

#include "tests/mocks/mock.h"

#define GET_INFO 0xc0106447
#define GET_ARRAY 0xc018644a
#define XE_QUERY 0xc0286440
#define I915_QUERY 0xc0106479
#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#define PUT(type, base, offset, value) \
	memcpy((char *)(base) + (offset), &(type){ (type)(value) }, sizeof(type))

struct info {
	uint32_t param, size;
	char *buffer;
};

struct xe_query {
	uint64_t extensions;
	uint32_t query, size;
	char *data;
};

struct i915_item {
	uint64_t query;
	int32_t length;
	uint32_t flags;
	char *data;
};

struct i915_query {
	uint32_t count, flags;
	struct i915_item *items;
};

struct array {
	uint32_t param, element_size, count, pad;
	char *buffer;
};

/* Reads the target of the symlink MOCK_DIR/TABLE/PATH. Returns false if there is none. */
static bool look_up(const char *table, const char *path, char value[PATH_MAX])
{
	char link[PATH_MAX];

	snprintf(link, sizeof(link), MOCK_DIR "/%s%s", table, path);
	ssize_t n = readlink(link, value, PATH_MAX - 1);
	value[n < 0 ? 0 : n] = '\0';
	return n > 0;
}

/* The clock stands still if the link MOCK_DIR/clock holds a time. */
time_t time(time_t *result)
{
	char fixed[PATH_MAX];
	time_t now = look_up("clock", "", fixed) ? strtoll(fixed, NULL, 10) : NEXT(time)(NULL);

	if (result)
		*result = now;
	return now;
}

static int open_logged(const char *path, int flags, mode_t mode)
{
	char error[PATH_MAX], doomed[PATH_MAX];

	mock_log("open %s\n", path);
	if (look_up("vanish", path, doomed))
		rename(doomed, MOCK_DIR "/gone");
	/*
	 * Use the raw system call to bypass umockdev, which would pass every device node to its own
	 * ioctl server.
	 */
	if (!look_up("errors", path, error))
		return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
	errno = (int)strtol(error, NULL, 10);
	return -1;
}

int open(const char *path, int flags, ...)
{
	va_list ap;

	va_start(ap, flags);
	mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(ap, mode_t) : 0;
	va_end(ap);
	return open_logged(path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

/* As in the kernel, /proc/PID/fd/N resolves to the open file, whatever path the link shows. */
int stat(const char *path, struct stat *st)
{
	char node[PATH_MAX];

	return NEXT(stat)(look_up("descriptors", path, node) ? node : path, st);
}

int kill(pid_t pid, int number)
{
	return access(MOCK_DIR "/unkillable", F_OK) == 0 ? 0 : NEXT(kill)(pid, number);
}

static int refuse(uint32_t param)
{
	mock_log("kernel-error unsupported param %u\n", param);
	return EOPNOTSUPP;
}

static bool from_level(const json_t *node, int minor)
{
	return number(node, "major") > 0 || number(node, "minor") >= minor;
}

/* Counts this request for the context list. Returns the number of earlier ones, by any process. */
static int64_t count_listing(void)
{
	int fd = open_to_append(MOCK_DIR "/listings");
	int64_t before = write(fd, ".", 1) == 1 ? lseek(fd, 0, SEEK_CUR) - 1 : 0;

	close(fd);
	return before;
}

static uint32_t put_contexts(const json_t *node, char *buffer, uint32_t step, uint32_t room)
{
	int64_t listings = count_listing();
	uint32_t n = 0;
	json_t *context;
	size_t i;

	json_array_foreach(json_object_get(node, "contexts"), i, context) {
		int64_t done = number(context, "completions") + listings * number(context, "step");
		char entry[160];

		if (n == room ||
		    (given(node, "vendor") && getuid() != 0 && getuid() != number(context, "uid")))
			continue;
		memset(entry, 0x5a, sizeof(entry));
		PUT(uint32_t, entry, 0, i + 1);
		PUT(uint32_t, entry, 4, number(context, "start_column"));
		PUT(uint32_t, entry, 8, number(context, "columns"));
		PUT(int64_t, entry, 16, number(context, "pid"));
		PUT(uint64_t, entry, 24, done + number(context, "pending"));
		PUT(uint64_t, entry, 32, done);
		memcpy(buffer + (size_t)step * n++, entry, step);
	}
	return n;
}

static int get_info(const json_t *node, struct info *request)
{
	const json_t *firmware = json_object_get(node, "firmware");
	char answer[64] = "";
	uint32_t size;

	mock_log("xdna info %u\n", request->param);
	if (request->param == 5) {
		/* On return, size is the unused part of the buffer. */
		request->size -= 64 * put_contexts(node, request->buffer, 64, request->size / 64);
		return 0;
	}
	if (request->param == 1) {
		size = 64;
		PUT(uint16_t, answer, 4, number(node, "columns"));
		PUT(uint16_t, answer, 6, 6);
	} else if (request->param == 8) {
		size = 16;
		for (size_t i = 0; i < 4; i++)
			PUT(uint32_t, answer, 4 * i,
			    json_integer_value(json_array_get(firmware, i)));
	} else if (request->param == 12 && from_level(node, 4)) {
		size = 40;
		PUT(uint64_t, answer, 16, number(node, "contexts_limit"));
		PUT(uint64_t, answer, 32, json_array_size(json_object_get(node, "contexts")));
	} else {
		return refuse(request->param);
	}
	if (request->size < size)
		return EINVAL;
	memcpy(request->buffer, answer, size);
	return 0;
}

static int get_array(const json_t *node, struct array *request)
{
	uint32_t size = given(node, "vendor") ? 160 : 144;
	int64_t pid, total = 0;
	json_t *context;
	size_t i;

	mock_log("xdna array %u\n", request->param);
	if (!from_level(node, 1))
		return refuse(request->param);
	if (request->pad || request->element_size - 1 >= 4096 || request->count - 1 >= 1024)
		return EINVAL;
	if (request->param == 0) {
		if (request->element_size > size)
			request->element_size = size;
		request->count =
			put_contexts(node, request->buffer, request->element_size, request->count);
		return 0;
	}
	if (request->param != 6 || !from_level(node, 8))
		return refuse(request->param);
	if (request->count != 1 || request->element_size < 32)
		return EINVAL;
	memcpy(&pid, request->buffer, sizeof(pid));
	json_array_foreach(json_object_get(node, "contexts"), i, context)
		if (number(context, "pid") == pid)
			total += number(context, "buffer_bytes");
	PUT(uint64_t, request->buffer, 8, total);
	return 0;
}

static void put_text(char *buffer, __kernel_size_t *size, const char *s)
{
	if (buffer)
		strncpy(buffer, s, *size);
	*size = strlen(s);
}

static int get_version(const json_t *node, struct drm_version *version)
{
	version->version_major = (int)number(node, "major");
	version->version_minor = (int)number(node, "minor");
	version->version_patchlevel = 0;
	put_text(version->name, &version->name_len, string(node, "name"));
	put_text(version->date, &version->date_len, "0");
	put_text(version->desc, &version->desc_len, "constructed");
	return 0;
}

/* Both drivers list system memory first, in a region of 88 bytes, and then VRAM. */
static void put_regions(char *reply, size_t header, int64_t total, int64_t figure)
{
	memset(reply, 0, header + 176);
	PUT(uint32_t, reply, 0, 2);
	PUT(uint64_t, reply, header + 8, INT64_C(64) << 30);
	PUT(uint16_t, reply, header + 88, 1);
	PUT(uint64_t, reply, header + 88 + 8, total);
	PUT(uint64_t, reply, header + 88 + 16, figure);
}

static int query_xe(const json_t *node, struct xe_query *query)
{
	const uint32_t size = 8 + 176;

	if (query->extensions || query->query != 1 || (query->size && query->size != size))
		return EINVAL;
	if (query->size)
		put_regions(query->data, 8, number(node, "vram_total"), number(node, "vram_used"));
	query->size = size;
	return 0;
}

/* i915 reports free bytes. To an unprivileged caller it reports all memory as free. */
static int query_i915(const json_t *node, struct i915_query *query)
{
	struct i915_item *item = query->items;
	int64_t total = number(node, "vram_total");
	const int32_t size = 16 + 176;

	if (query->count != 1 || item->query != 4 || (item->length && item->length < size))
		return EINVAL;
	if (item->length)
		put_regions(item->data, 16, total,
			    getuid() == 0 ? total - number(node, "vram_used") : total);
	item->length = size;
	return 0;
}

static int answer(const json_t *node, unsigned long request, void *argument)
{
	misbehave(node);
	if (request == DRM_IOCTL_VERSION)
		return get_version(node, argument);
	if (request == XE_QUERY && is(node, "name", "xe"))
		return query_xe(node, argument);
	if (request == I915_QUERY && is(node, "name", "i915"))
		return query_i915(node, argument);
	if (request == GET_INFO && given(node, "firmware"))
		return get_info(node, argument);
	if (request == GET_ARRAY && given(node, "firmware"))
		return get_array(node, argument);
	mock_log("kernel-error unknown ioctl %#lx\n", request);
	return EINVAL;
}

int ioctl(int fd, unsigned long request, ...)
{
	char link[32], path[PATH_MAX] = "";
	va_list ap;

	va_start(ap, request);
	void *argument = va_arg(ap, void *);
	va_end(ap);

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (_IOC_TYPE(request) != DRM_IOCTL_BASE || readlink(link, path, sizeof(path) - 1) < 0)
		return NEXT(ioctl)(fd, request, argument);

	json_auto_t *nodes = json_load_file(MOCK_DIR "/nodes.json", 0, NULL);
	const json_t *node = json_object_get(nodes, path);

	errno = node ? answer(node, request, argument) : ENOTTY;
	return errno ? -1 : 0;
}

/*
 * umockdev's fclose() goes straight to libc, so ASan never forgets a stream that it saw opened, and
 * aborts when a later one has the same address. The stream's memory is still checked.
 */
FILE *open_memstream(char **data, size_t *size)
{
	void *libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);

	return ((__typeof__(&open_memstream))dlsym(libc, "open_memstream"))(data, size);
}
