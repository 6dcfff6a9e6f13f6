#include "lib/audio/input-text.h"

#include <ctype.h>

#include "lib/util.h"

#define PIECE_MAX 128 /* bytes */

/* Seconds. A digit is a word, and an ideograph, kana or Hangul block a syllable. */
#define PER_LETTER 0.065
#define PER_DIGIT 0.3
#define PER_SYLLABLE 0.2

double speaking_seconds(const char *utf8)
{
	double seconds = 0;

	for (const unsigned char *c = (const unsigned char *)utf8; *c; c++)
		if (*c >= 0xe3) /* starts a character from U+3000 on */
			seconds += PER_SYLLABLE;
		else if (isdigit(*c))
			seconds += PER_DIGIT;
		else if ((*c & 0xc0) != 0x80)
			seconds += PER_LETTER;
	return seconds;
}

/* The text in lower case, without ASCII spaces and punctuation. The caller frees it. */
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
			/* The last copy may lack a mark that the others end with. */
			if (2 * run >= 3 * piece && run + piece > longest) {
				longest = run + piece;
				end = i + 1;
			}
		}
	letters[end] = '\0';
	return speaking_seconds(letters + end - longest);
}
