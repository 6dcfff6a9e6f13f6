/* How far a transcript is from the text that was to be said. */
#pragma once

#include "lib/json.h"

struct word_errors {
	int64_t words;	    /* In the text. */
	int64_t errors;	    /* The fewest words to replace, drop or add to get the transcript. */
	int64_t heard;	    /* The words in the transcript. */
	bool by_characters; /* The script has no spaces, so characters were counted. */
};

/* Case, punctuation, the spelling of numbers and the spacing of compounds make no error. */
struct word_errors word_errors_between(const char *said, const char *heard);
