/* What a text tells about the speech that it should give. */
#pragma once

/* About how long a text takes to say. */
double speaking_seconds(const char *utf8);

/* About how long it takes to say the longest part that is one piece three times or more. */
double repeated_seconds(const char *utf8);
