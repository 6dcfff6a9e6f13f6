/* Counts the word errors between the text sent to the engine and a transcript of its speech. */
#pragma once

#include "lib/json.h"

struct word_errors {
	int64_t words; /* Number of words in the text. */
	/* Fewest substitutions, deletions and insertions that give the transcript. */
	int64_t errors;
	int64_t heard;	    /* Number of words in the transcript. */
	bool by_characters; /* The script has no spaces, so characters were counted. */
};

/*
 * Differences in case, punctuation, the spelling of numbers and the spacing of compound words do
 * not count as errors.
 */
struct word_errors word_errors_between(const char *said, const char *heard);
