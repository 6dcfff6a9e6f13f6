/* Edits the words of a command line or of a unit's value, where they stand in their file. */
#pragma once

#include "lib/edit/patch.h"

struct located_word {
	const char *file;
	struct range range; /* It includes any quotes. */
	const char *value;  /* It has no quotes, and no variable is filled in. */
	const struct located_word *previous;
};

struct located_words {
	LIST(struct located_word) list;
};

/* Splits a range of a file into words. Continuations and comments are skipped. */
struct located_words words_locate(struct patch *patch, const char *file, struct range range);

/*
 * Finds the first word that is `value`, from a line on. With `is_option`, it finds the value of an
 * option instead, whether that is a word of its own or is joined to the option. The patch fails if
 * there is none.
 */
const struct located_word *words_find(struct patch *patch, struct located_words words, int64_t line,
				      const char *value, bool is_option);

/*
 * These do nothing for a NULL word. Replaces the part `old` of a word, and keeps the rest and its
 * quotes. The patch fails if the new text would need other quotes.
 */
void word_replace(struct patch *patch, const struct located_word *word, const char *old,
		  const char *new_text);

/* Removes the words from `first` to `last`, and their line if nothing else is on it. */
void words_remove(struct patch *patch, const struct located_word *first,
		  const struct located_word *last);

/* Inserts quoted words. They get a line of their own if the neighboring word has one. */
void words_insert_before(struct patch *patch, const struct located_word *word,
			 const char *new_text);
void words_insert_after(struct patch *patch, const struct located_word *word, const char *new_text);

/* Whether a text means itself in a shell, a unit and YAML, within any quotes or none. */
bool word_is_plain(const char *s);
