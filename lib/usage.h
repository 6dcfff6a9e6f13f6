/*
 * Detects whether a program supports an option by searching its executable for the usage text. This
 * is a header so that tts-preflight-vulkan can use it too.
 */
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Returns 1 if the open file contains the option as a whole word, 0 if not, and -1 on error. */
static inline int file_mentions_option(int fd, const char *option)
{
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return -1;

	size_t size = (size_t)st.st_size, n = strlen(option);
	char *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	bool found = false;

	if (data == MAP_FAILED)
		return -1;
	for (const char *s = data, *end = data + size;
	     !found && (s = memmem(s, (size_t)(end - s), option, n)); s++)
		found = s + n == end || !(isalnum((unsigned char)s[n]) || s[n] == '-');
	munmap(data, size);
	return found;
}
