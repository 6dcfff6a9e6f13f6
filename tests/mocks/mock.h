/* What the mocks share: JSON settings that tests/hosts writes, and a log that it reads. */
#pragma once

#include <fcntl.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOCK_DIR "/.mock"

static inline int64_t number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static inline const char *string(const json_t *object, const char *key)
{
	const char *s = json_string_value(json_object_get(object, key));

	return s ? s : "";
}

static inline bool is(const json_t *object, const char *key, const char *value)
{
	return strcmp(string(object, key), value) == 0;
}

static inline bool given(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return value && !json_is_null(value) && !json_is_false(value);
}

/* A raw system call, because the kernel mock logs open() itself. */
static inline int open_to_append(const char *path)
{
	return (int)syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

__attribute__((format(printf, 1, 2))) static inline void mock_log(const char *format, ...)
{
	int fd = open_to_append(MOCK_DIR "/log");
	va_list ap;

	va_start(ap, format);
	vdprintf(fd, format, ap);
	va_end(ap);
	close(fd);
}

/* Simulates the vendor library failure that the "fault" setting names. */
static inline void misbehave(const json_t *settings)
{
	static char noise[1 << 16];

	if (is(settings, "fault", "crash"))
		abort();
	while (is(settings, "fault", "hang"))
		pause();
	if (is(settings, "fault", "chatter")) {
		puts("{ a driver's banner");
		fflush(stdout);
	}
	memset(noise, 'x', sizeof(noise));
	while (is(settings, "fault", "flood"))
		if (write(STDOUT_FILENO, noise, sizeof(noise)) < 0)
			break;
}
