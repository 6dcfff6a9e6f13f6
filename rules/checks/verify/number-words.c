#include "rules/checks/verify/number-words.h"

#include <inttypes.h>

#include "lib/number.h"

#define NUMERAL_DIGITS_MAX 6 /* A longer numeral is never followed by a word such as "million". */
#define NUMBER_LIMIT INT64_C(1000000000000000)

/* Number words. The first word of a row has the value `first`, and each next word `step` more. */
static const struct series {
	int64_t first, step;
	const char *words;
} series[] = {
	{ 0, 1,
	  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen" },
	{ 20, 10, "twenty thirty forty fifty sixty seventy eighty ninety" },
	{ 1, 1,
	  "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth" },
	{ 20, 10, "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth" },
	{ 0, 1, "零 一 二 三 四 五 六 七 八 九" },
	{ 0, 2, "〇 两" },
	{ 0, 1,
	  "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn zwanzig" },
	{ 0, 1,
	  "nul een twee drie vier vijf zes zeven acht negen tien elf twaalf dertien veertien vijftien zestien zeventien achttien negentien twintig" },
	{ 0, 1,
	  "zéro un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize" },
	{ 20, 1, "vingt" },
	{ 0, 1,
	  "cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis diecisiete dieciocho diecinueve veinte" },
	{ 0, 1,
	  "zero uno due tre quattro cinque sei sette otto nove dieci undici dodici tredici quattordici quindici sedici diciassette diciotto diciannove venti" },
	{ 0, 1,
	  "zero um dois três quatro cinco seis sete oito nove dez onze doze treze catorze quinze dezesseis dezessete dezoito dezenove vinte" },
	{ 0, 1,
	  "ноль один два три четыре пять шесть семь восемь девять десять одиннадцать двенадцать тринадцать четырнадцать пятнадцать шестнадцать семнадцать восемнадцать девятнадцать двадцать" },
};

static const struct multiplier {
	const char *word;
	int64_t factor;
	/* True if it multiplies all of "two hundred five", not just the "five". */
	bool closes_group;
} multipliers[] = {
	{ "hundred", 100 },
	{ "thousand", 1000, true },
	{ "million", 1000000, true },
	{ "billion", 1000000000, true },
	{ "十", 10 },
	{ "百", 100 },
	{ "千", 1000 },
	{ "万", 10000, true },
};

/*
 * A number being parsed. "Two thousand three hundred five" is closed_groups 2000 + group 300 + last
 * 5.
 */
struct number {
	bool open;
	int64_t closed_groups, group, last;
	int64_t room; /* The next word continues this number if its value is below this limit. */
};

static int64_t value_of(const char *word)
{
	size_t length = strlen(word);

	FOREACH_ROW(row, series) {
		int64_t value = row->first;

		for (const char *s = row->words; *s; value += row->step) {
			size_t n = strcspn(s, " ");

			if (n == length && memcmp(s, word, n) == 0)
				return value;
			s += n + (s[n] == ' ');
		}
	}
	return UNKNOWN;
}

static const struct multiplier *multiplier_of(const char *word)
{
	FOREACH_ROW(multiplier, multipliers)
		if (streq(word, multiplier->word))
			return multiplier;
	return NULL;
}

static bool is_numeral(const char *word)
{
	return word && word[0] >= '0' && word[0] <= '9';
}

static void finish(struct number *n, json_t *out)
{
	if (n->open)
		j_add_str(out, text("%" PRId64, n->closed_groups + n->group + n->last));
	*n = (struct number){ 0 };
}

static void add_value(struct number *n, int64_t value, json_t *out)
{
	/* A multiple of ten can be followed by a digit: "twenty-seven", or French "dix-sept". */
	bool takes_a_digit = value >= 10 && value % 10 == 0;

	if (value == 0 || value >= n->room)
		finish(n, out);
	n->open = true;
	n->last += value;
	n->room = takes_a_digit ? 10 : 0;
}

static void multiply(struct number *n, const struct multiplier *by, json_t *out)
{
	if (n->closed_groups > NUMBER_LIMIT || n->group + n->last > NUMBER_LIMIT / by->factor)
		finish(n, out);
	if (by->closes_group) {
		n->closed_groups += max64(n->group + n->last, 1) * by->factor;
		n->group = 0;
	} else {
		n->group += max64(n->last, 1) * by->factor;
	}
	n->open = true;
	n->last = 0;
	n->room = by->factor;
}

/*
 * True if `word` occurs in only one spelling of a number and can be dropped: the "a" of "a
 * hundred", the "and" of "hundred and five", or the "th" of "9th".
 */
static bool is_filler(const char *before, const char *word, const char *after)
{
	bool before_value = after && value_of(after) >= 0;

	if (streq(word, "a"))
		return multiplier_of(after);
	if (streq(word, "and"))
		return multiplier_of(before) && before_value;
	return is_numeral(before) && in_words("st nd rd th", word);
}

static bool is_decimal_point(const struct number *n, const char *word, const char *after)
{
	return n->open && streq(word, "point") && after && value_of(after) >= 0;
}

json_t *numbers_as_digits(const json_t *words)
{
	json_t *out = json_array();
	struct number n = { 0 };

	J_FOREACH_STR(word, words) {
		const char *before = J_INDEX(word) > 0 ? j_at(words, J_INDEX(word) - 1) : NULL;
		const char *after = j_at(words, J_INDEX(word) + 1);

		if (is_filler(before, word, after))
			continue;
		if (multiplier_of(word)) {
			multiply(&n, multiplier_of(word), out);
		} else if (value_of(word) >= 0) {
			add_value(&n, value_of(word), out);
		} else if (is_decimal_point(&n, word, after)) {
			finish(&n, out);
		} else if (is_numeral(word) && strlen(word) <= NUMERAL_DIGITS_MAX &&
			   multiplier_of(after)) {
			finish(&n, out);
			add_value(&n, max64(parse_number(word, 10), 0), out);
		} else {
			finish(&n, out);
			j_add_str(out, word);
		}
	}
	finish(&n, out);
	return out;
}
