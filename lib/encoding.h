/* Text that was saved on Windows, where PowerShell writes UTF-16. */
#pragma once

#include "lib/util.h"

/* Whether the bytes start with the byte order mark of UTF-16. */
bool is_utf16(const char *data, size_t size);

/* Converts such bytes to a pooled string of UTF-8. NULL, with errno, if they are not valid. */
char *utf16_decode(const char *data, size_t size);
