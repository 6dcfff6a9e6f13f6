#include "lib/audio/input-text.h"

#include <ctype.h>

#include "lib/util.h"

#define PIECE_MAX 128 /* longest repeated unit of text that is searched for, in bytes */

/*
 * Speaking time per character, in seconds. A digit counts as a word, and an ideograph, kana or
 * Hangul block as a syllable.
 */
#define PER_LETTER 0.065
#define PER_DIGIT 0.3
#define PER_SYLLABLE 0.2

double speaking_seconds(const char *utf8)
{
	double seconds = 0;

	for (const unsigned char *c = (const unsigned char *)utf8; *c; c++)
		if (*c >= 0xe3) /* UTF-8 lead byte of U+3000 or above */
			seconds += PER_SYLLABLE;
		else if (isdigit(*c))
			seconds += PER_DIGIT;
		else if ((*c & 0xc0) != 0x80)
			seconds += PER_LETTER;
	return seconds;
}

/*
 * Returns a lower-case copy of the text without ASCII spaces and punctuation. The caller frees it.
 */
static char *letters_of(const char *utf8)
{
	char *letters = must(calloc(strlen(utf8) + 1, 1)), *to = letters;

	for (const unsigned char *c = (const unsigned char *)utf8; *c; c++)
		if (*c >= 0x80 || isalnum(*c))
			*to++ = (char)tolower(*c);
	return letters;
}

double repeated_seconds(const char *utf8)
{
	_cleanup_free_ char *letters = letters_of(utf8);
	size_t n = strlen(letters), longest = 0, end = 0;

	for (size_t piece = 1; piece <= PIECE_MAX; piece++)
		for (size_t i = piece, run = 0; i < n; i++) {
			run = letters[i] == letters[i - piece] ? run + 1 : 0;
			/*
			 * Accept 2.5 repetitions, because the last one may lack the punctuation
			 * that ends the others.
			 */
			if (2 * run >= 3 * piece && run + piece > longest) {
				longest = run + piece;
				end = i + 1;
			}
		}
	letters[end] = '\0';
	return speaking_seconds(letters + end - longest);
}
