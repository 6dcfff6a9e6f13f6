#include "lib/formats/requirement.h"

#include "lib/json.h"
#include "lib/number.h"

const char *requirement_name(const char *requirement)
{
	char *name =
		lower_case(text("%.*s", (int)strcspn(requirement, " \t<>=!~;[(@"), requirement));

	for (char *c = name; (c = strpbrk(c, "_.")); c++)
		*c = '-';
	return name;
}

const char *requirement_without_marker(const char *requirement)
{
	json_auto_t *parts =
		j_split(text("%.*s", (int)strcspn(requirement, ";"), requirement), " \t()");

	return j_join(parts, "");
}

/* True if `version` starts with the first `length` characters of `bound`, which end in a dot. */
static bool has_prefix(const char *version, const char *bound, size_t length)
{
	return strncmp(text("%s.0.", version), bound, length) == 0;
}

static bool is_within(const char *clause, const char *version)
{
	const char *bound = clause + strspn(clause, "<>=!~");
	bool below = version_below(version, bound), above = version_below(bound, version);

	if (contains(bound, "*"))
		return !in_globs("==*,!=*", clause) ||
		       has_prefix(version, bound, strcspn(bound, "*")) == (*clause == '=');
	if (startswith(clause, "~=") && strchr(bound, '.'))
		return !below &&
		       has_prefix(version, bound, (size_t)(strrchr(bound, '.') - bound) + 1);
	if (startswith(clause, "=="))
		return !below && !above;
	if (startswith(clause, "!="))
		return below || above;
	if (*clause == '<')
		return clause[1] == '=' ? !above : below;
	return clause[1] == '=' ? !below : above;
}

bool requirement_allows(const char *requirement, const char *version)
{
	json_auto_t *clauses =
		j_split(strpbrk(requirement_without_marker(requirement), "<>=!~"), ",");

	J_FOREACH_STR(clause, clauses)
		if (!is_within(clause, version))
			return false;
	return true;
}
