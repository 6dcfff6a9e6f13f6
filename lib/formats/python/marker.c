#include "lib/formats/python/marker.h"

#include "lib/formats/requirement.h"

#define NESTING_MAX 32

struct parser {
	const char *s;
	struct marker_environment environment;
	bool malformed;
};

struct operand {
	const char *variable; /* NULL for a quoted string. */
	const char *value;    /* NULL if the value is unknown. */
};

static bool skip(struct parser *p, const char *token)
{
	p->s += strspn(p->s, " \t");

	const char *rest = startswith(p->s, token);
	p->s = either(rest, p->s);
	return rest;
}

static const char *variable_value(const struct parser *p, const char *name)
{
	const struct {
		const char *name, *value;
	} variables[] = {
		{ "sys_platform", "linux" },
		{ "platform_system", "Linux" },
		{ "os_name", "posix" },
		{ "implementation_name", "cpython" },
		{ "platform_python_implementation", "CPython" },
		{ "platform_machine", p->environment.machine },
		{ "python_version", p->environment.python },
		/* Assume a late patch release of Python, as container images have. */
		{ "python_full_version", text("%s.99", p->environment.python) },
	};

	FOREACH_ROW(row, variables)
		if (streq(row->name, name))
			return row->value;
	return NULL;
}

static struct operand read_operand(struct parser *p)
{
	if (skip(p, "'") || skip(p, "\"")) {
		const char *start = p->s, *end = strchrnul(start, start[-1]);

		p->malformed |= !*end;
		p->s = end + (*end != '\0');
		return (struct operand){ NULL, text("%.*s", (int)(end - start), start) };
	}

	const char *name = text("%.*s", (int)strspn(p->s, "abcdefghijklmnopqrstuvwxyz_"), p->s);
	p->malformed |= !*name;
	p->s += strlen(name);
	return (struct operand){ name, variable_value(p, name) };
}

static enum truth read_comparison(struct parser *p)
{
	const struct operand left = read_operand(p);
	bool negated = skip(p, "not"), is_in = skip(p, "in");
	const char *relation = text("%.*s", is_in ? 0 : (int)strspn(p->s, "<>=!~"), p->s);

	p->s += strlen(relation);
	p->malformed |= !is_in && !*relation;

	const struct operand right = read_operand(p);
	if (streq(left.variable, "extra") && right.value && in_words("== !=", relation))
		return truth_of(j_has(p->environment.extras, requirement_name(right.value)) ==
				(*relation == '='));
	if (!left.value || !right.value)
		return TRUTH_MAYBE;
	if (is_in)
		return truth_of(contains(right.value, left.value) != negated);
	if (startswith(left.variable, "python_"))
		return truth_of(
			requirement_allows(text("%s%s", relation, right.value), left.value));
	if (!in_words("== !=", relation))
		return TRUTH_MAYBE;
	return truth_of(streq(left.value, right.value) == (*relation == '='));
}

static enum truth read_expression(struct parser *p, int depth)
{
	enum truth any = TRUTH_NO;

	do {
		enum truth all = TRUTH_YES;

		do {
			bool nested = depth < NESTING_MAX && skip(p, "(");

			all = truth_and(all, nested ? read_expression(p, depth + 1) :
						      read_comparison(p));
			p->malformed |= nested && !skip(p, ")");
		} while (skip(p, "and"));
		any = truth_or(any, all);
	} while (skip(p, "or"));
	return any;
}

static enum truth evaluate(const char *marker, struct marker_environment environment)
{
	/* A lock file has many long markers, so free the temporary strings after each one. */
	size_t mark = pool_mark();
	struct parser p = { marker, environment };
	enum truth result = read_expression(&p, 0);

	pool_release(mark);
	return p.malformed || *p.s ? TRUTH_MAYBE : result;
}

enum truth marker_holds(const char *marker, struct marker_environment environment)
{
	static const char *const usual_pythons[] = { "3.10", "3.11", "3.12", "3.13" };
	enum truth any = TRUTH_NO, all = TRUTH_YES;

	if (!marker)
		return TRUTH_YES;
	if (environment.python)
		return evaluate(marker, environment);
	FOREACH_ROW(python, usual_pythons) {
		environment.python = *python;

		enum truth result = evaluate(marker, environment);
		any = truth_or(any, result);
		all = truth_and(all, result);
	}
	return any == all ? all : TRUTH_MAYBE;
}
