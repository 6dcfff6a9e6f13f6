#include "lib/pattern.h"

#include <locale.h>
#include <regex.h>

struct pattern {
	struct pattern *next;
	regex_t compiled;
	char source[];
};

/* Returns the compiled form of a regex, or NULL if it is invalid. Results are cached until exit. */
static const regex_t *compiled(const char *source)
{
	static struct pattern *patterns;

	for (const struct pattern *known = patterns; known; known = known->next)
		if (streq(known->source, source))
			return &known->compiled;

	struct pattern *pattern = must(malloc(sizeof(*pattern) + strlen(source) + 1));

	if (regcomp(&pattern->compiled, source, REG_EXTENDED) != 0) {
		free(pattern);
		return NULL;
	}
	memcpy(pattern->source, source, strlen(source) + 1);
	pattern->next = patterns;
	patterns = pattern;
	return &pattern->compiled;
}

/*
 * Matches in the C locale. In a UTF-8 locale, glibc is many times slower and character ranges
 * depend on the language.
 */
static bool search(const char *regex, const char *s, size_t n_groups, regmatch_t *groups)
{
	locale_t bytes = must(newlocale(LC_ALL_MASK, "C", NULL)), usual = uselocale(bytes);
	const regex_t *expression = compiled(regex);
	bool matches = expression && regexec(expression, s, n_groups, groups, 0) == 0;

	uselocale(usual);
	freelocale(bytes);
	return matches;
}

bool matches_pattern(const char *regex, const char *s)
{
	return regex && s && search(text("^(%s)$", regex), s, 0, NULL);
}

bool pattern_occurs(const char *regex, const char *s)
{
	return regex && s && search(regex, s, 0, NULL);
}

const char *pattern_capture(const char *regex, const char *s)
{
	regmatch_t groups[2];

	if (!regex || !s || !search(regex, s, ARRAY_SIZE(groups), groups) || groups[1].rm_so < 0)
		return NULL;
	return text("%.*s", groups[1].rm_eo - groups[1].rm_so, s + groups[1].rm_so);
}
