/* Decodes UTF-16 text, such as files written by Windows PowerShell. */
#pragma once

#include "lib/util.h"

/* True if the data starts with a UTF-16 byte order mark. */
bool is_utf16(const char *data, size_t size);

/* Converts UTF-16 to a pooled UTF-8 string. Returns NULL and sets errno for invalid input. */
char *utf16_decode(const char *data, size_t size);
