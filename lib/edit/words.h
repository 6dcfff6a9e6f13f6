/* Edits individual words of a command line or a unit's value, preserving the rest of the file. */
#pragma once

#include "lib/edit/patch.h"

struct located_word {
	const char *file;
	struct range range; /* position in the file, including any quotes */
	const char *value;  /* text with quotes removed and variables not expanded */
	const struct located_word *previous;
};

struct located_words {
	LIST(struct located_word) list;
};

/* Splits a range of a file into words. Continuations and comments are skipped. */
struct located_words words_locate(struct patch *patch, const char *file, struct range range);

/*
 * Returns the first word equal to `value`, starting at `line`. With `is_option`, finds an option's
 * value instead, either as a separate word or joined to the option. The patch fails if there is no
 * match.
 */
const struct located_word *words_find(struct patch *patch, struct located_words words, int64_t line,
				      const char *value, bool is_option);

/*
 * Replaces the substring `old` of a word, keeping the rest of the word and its quotes. The patch
 * fails if the new text would need quoting. This function and the next three do nothing for a NULL
 * word.
 */
void word_replace(struct patch *patch, const struct located_word *word, const char *old,
		  const char *new_text);

/* Removes the words from `first` to `last`, and their line if nothing else is on it. */
void words_remove(struct patch *patch, const struct located_word *first,
		  const struct located_word *last);

/*
 * These insert already quoted text next to `word`. The text goes on its own line if `word` is on
 * its own line.
 */
void words_insert_before(struct patch *patch, const struct located_word *word,
			 const char *new_text);
void words_insert_after(struct patch *patch, const struct located_word *word, const char *new_text);

/* True if `s` has no characters that are special in a shell, a unit or YAML, quoted or not. */
bool word_is_plain(const char *s);
