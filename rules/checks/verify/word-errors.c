#include "rules/checks/verify/word-errors.h"

#include <limits.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "rules/checks/verify/number-words.h"

#define COMPOUND_PARTS_MAX 4
#define FULLWIDTH_FIRST 0xff01
#define FULLWIDTH_LAST 0xff5e

enum character_class {
	SEPARATOR,
	IGNORED, /* Dropped without ending the word, as an apostrophe is. */
	LETTER,
	DIGIT,
	STANDALONE, /* A character of a script without spaces, which counts as a whole word. */
};

static bool is_in_unspaced_script(wchar_t c)
{
	static const struct {
		wchar_t first, last;
	} scripts[] = {
		{ 0x0e00, 0x109f },   /* Thai, Lao, Tibetan and Myanmar */
		{ 0x1780, 0x17ff },   /* Khmer */
		{ 0x3005, 0x30ff },   /* Kana */
		{ 0x3400, 0x9fff },   /* Han */
		{ 0xf900, 0xfaff },   /* Han, compatibility forms */
		{ 0xff66, 0xff9f },   /* Halfwidth kana */
		{ 0x20000, 0x3ffff }, /* Han, rare */
	};

	FOREACH_ROW(script, scripts)
		if (c >= script->first && c <= script->last)
			return true;
	return false;
}

static enum character_class class_of(wchar_t c)
{
	/*
	 * Ignore apostrophes, and combining marks (zero width) that are not letters, since writers
	 * often omit those.
	 */
	if (c == L'\'' || c == 0x2019 || (wcwidth(c) == 0 && !iswalpha((wint_t)c)))
		return IGNORED;
	if (iswdigit((wint_t)c))
		return DIGIT;
	if (!iswalpha((wint_t)c))
		return SEPARATOR;
	return is_in_unspaced_script(c) ? STANDALONE : LETTER;
}

/*
 * Advances `*s` past one character, and returns it in lower case. An invalid byte becomes a space.
 */
static wchar_t take_character(const char **s)
{
	wchar_t c;
	size_t n = mbrtowc(&c, *s, strnlen(*s, MB_LEN_MAX), &(mbstate_t){ 0 });

	if (n > MB_LEN_MAX) {
		(*s)++;
		return L' ';
	}
	*s += n;
	if (c >= FULLWIDTH_FIRST && c <= FULLWIDTH_LAST)
		c = c - FULLWIDTH_FIRST + L'!';
	return (wchar_t)towlower((wint_t)c);
}

/* True if `c` is a thousands separator, as in "1,000" or, in other languages, "1.000". */
static bool separates_thousands(wchar_t c, const char *rest)
{
	return (c == L',' || c == L'.') && strspn(rest, "0123456789") == 3;
}

/* Returns the text in lower case and without punctuation, with spaces between all words. */
static const char *spaced_words(const char *s, int64_t *ret_standalone)
{
	static locale_t utf8;
	struct buffer b;
	FILE *f = buffer_begin(&b);
	enum character_class before = SEPARATOR;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);

	locale_t previous = uselocale(utf8);
	*ret_standalone = 0;
	while (*s) {
		wchar_t c = take_character(&s);
		enum character_class class = class_of(c);

		if (class == IGNORED || (before == DIGIT && separates_thousands(c, s)))
			continue;
		if (class != before || class == STANDALONE)
			fputc(' ', f);
		if (c == L'%' || c == L'&')
			fputs(c == L'%' ? " percent " : " and ", f);
		else if (class != SEPARATOR)
			fprintf(f, "%lc", (wint_t)c);
		*ret_standalone += class == STANDALONE;
		before = class;
	}
	uselocale(previous);
	return buffer_end(&b);
}

static json_t *words_of(const char *s, int64_t *ret_standalone)
{
	json_auto_t *words = j_split(spaced_words(s, ret_standalone), " ");

	return numbers_as_digits(words);
}

/*
 * Returns how many consecutive words, starting at index `at`, join into one word of `vocabulary`,
 * and stores that word in `ret_word`. Returns 1 if they form no compound.
 */
static size_t compound_at(const json_t *words, size_t at, const json_t *vocabulary,
			  const char **ret_word)
{
	const char *joined = *ret_word = j_at(words, at);
	size_t parts = 1;

	for (size_t n = 2; n <= COMPOUND_PARTS_MAX && j_at(words, at + n - 1); n++) {
		joined = text("%s%s", joined, j_at(words, at + n - 1));
		if (json_object_get(vocabulary, joined)) {
			*ret_word = joined;
			parts = n;
		}
	}
	return parts;
}

/* Returns a new array of `words` in which "light house" is one word if `other` has "lighthouse". */
static json_t *join_compounds(const json_t *words, const json_t *other)
{
	json_auto_t *vocabulary = json_object();
	json_t *joined = json_array();
	const char *word;

	J_FOREACH_STR(known, other)
		j_set_null(vocabulary, known);
	for (size_t at = 0; at < json_array_size(words);) {
		at += compound_at(words, at, vocabulary, &word);
		j_add_str(joined, word);
	}
	return joined;
}

/* Returns the Levenshtein distance between two word lists, keeping one table row at a time. */
static int64_t edit_distance(const json_t *from, const json_t *to)
{
	size_t n = json_array_size(to);
	_cleanup_free_ int64_t *row = must(calloc(n + 1, sizeof(*row)));

	for (size_t j = 0; j <= n; j++)
		row[j] = (int64_t)j;
	J_FOREACH_STR(word, from) {
		int64_t diagonal = row[0]++;

		for (size_t j = 1; j <= n; j++) {
			int64_t replaced = diagonal + !streq(word, j_at(to, j - 1));

			diagonal = row[j];
			row[j] = min64(replaced, min64(row[j], row[j - 1]) + 1);
		}
	}
	return row[n];
}

struct word_errors word_errors_between(const char *said, const char *heard)
{
	int64_t standalone, ignored;
	json_auto_t *said_words = words_of(said, &standalone);
	json_auto_t *heard_words = words_of(heard, &ignored);
	json_auto_t *expected = join_compounds(said_words, heard_words);
	json_auto_t *actual = join_compounds(heard_words, expected);
	int64_t words = (int64_t)json_array_size(expected);

	return (struct word_errors){ .words = words,
				     .errors = edit_distance(expected, actual),
				     .heard = (int64_t)json_array_size(actual),
				     .by_characters = standalone * 2 > words };
}
