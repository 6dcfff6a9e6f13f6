#include "rules/container/compose/substitution.h"

#include "lib/formats/compose/variables.h"
#include "lib/formats/yaml.h"
#include "lib/quote.h"
#include "rules/container/edit/edit.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* One $NAME or ${NAME:-DEFAULT} in a scalar. The ranges are offsets in the scalar's value. */
struct reference {
	const char *name;
	struct range whole, fallback; /* `fallback` is empty if there is no default. */
};

static bool find_reference(const char *written, size_t from, struct reference *ret)
{
	const char *dollar = strchr(written + from, '$');

	while (dollar && dollar[1] == '$')
		dollar = strchr(dollar + 2, '$');
	if (!dollar)
		return false;

	bool braces = dollar[1] == '{';
	const char *name = dollar + 1 + braces, *after = name + strspn(name, NAME_LETTERS);
	const char *fallback = braces ? startswith(after + (*after == ':'), "-") : NULL;
	const char *end = braces ? strchrnul(after, '}') : after;

	*ret = (struct reference){ text("%.*s", (int)(after - name), name),
				   { (size_t)(dollar - written),
				     (size_t)(end - written) + (braces && *end) } };
	if (fallback)
		ret->fallback =
			(struct range){ (size_t)(fallback - written), (size_t)(end - written) };
	return true;
}

static size_t count_references(const json_t *project, const char *name)
{
	size_t count = 0;

	J_FOREACH_STR(file, j_get(project, "sources"))
		for (const char *s = source_text(file); s && (s = strchr(s, '$')); s++) {
			const char *after = startswith(s + 1 + (s[1] == '{'), name);

			count += after && strspn(after, NAME_LETTERS) == 0;
		}
	return count;
}

/*
 * Counts the services, other than `except`, that get an environment variable from an env file or by
 * its bare name from .env.
 */
static size_t count_receivers(const json_t *project, const char *file, const char *name,
			      const char *except)
{
	const char *service_name;
	size_t count = 0;
	json_t *service;

	json_object_foreach(yaml_members(j_get(project, "document"), "services"), service_name,
			    service) {
		const json_t *variable = json_object_get(j_get(service, "variables"), name);

		count += !streq(service_name, except) &&
			 (source_named(j_str(variable, "file")) == source_named(file) ||
			  json_object_get(j_get(variable, "uses"), name));
	}
	return count;
}

bool env_file_variable_is_private(struct service_editor *editor, const char *file, const char *name)
{
	return count_receivers(editor->project, file, name, editor->service) == 0 &&
	       count_references(editor->project, name) == 0;
}

static const char *filled_in(const json_t *project, const char *written, struct range part)
{
	struct compose_scope scope = { j_get(project, "variables") };
	const char *problem;

	return compose_interpolate(text_in_range(written, part), &scope, &problem);
}

/* Returns the value that a variable must have for the scalar to expand to `wanted`, or NULL. */
static const char *value_needed(const json_t *project, const char *written,
				const struct reference *reference, const char *wanted)
{
	const char *before =
		filled_in(project, written, (struct range){ 0, reference->whole.start });
	const char *after = filled_in(project, written,
				      (struct range){ reference->whole.end, strlen(written) });
	const char *rest = before && after ? startswith(wanted, before) : NULL;

	return rest && endswith(rest, after) ?
		       text("%.*s", (int)(strlen(rest) - strlen(after)), rest) :
		       NULL;
}

static const char *with_part(const char *written, struct range part, const char *new_text)
{
	return text("%.*s%s%s", (int)part.start, written, new_text, written + part.end);
}

/* Returns the assignment in .env that sets a variable; NULL if it is unset or set by the shell. */
static const json_t *assignment_of(const json_t *project, const char *file, const char *name)
{
	const char *content = source_text(file), *error;
	int64_t budget = YAML_NODES_MAX;
	const json_t *variables = j_get(project, "variables");
	const json_t *nodes =
		content ? pool_json(compose_env_parse(content, file, variables, &budget, &error)) :
			  NULL;
	const json_t *node = json_object_get(nodes, name);

	return j_is(node, "value", j_str(json_object_get(variables, name), "")) ? node : NULL;
}

/*
 * True if the scalar uses the variable more than once. In "${PORT:-80}:${PORT:-80}", changing the
 * default on one side would stop working as soon as PORT is set.
 */
static bool is_repeated(const char *written, const struct reference *reference)
{
	struct reference other = { 0 };

	while (find_reference(written, other.whole.end, &other))
		if (streq(other.name, reference->name) &&
		    other.whole.start != reference->whole.start)
			return true;
	return false;
}

static const char *retarget_reference(struct service_editor *editor,
				      const struct syntax_node *scalar,
				      const struct reference *reference, const char *value)
{
	const json_t *project = editor->project;
	const char *file = text("%s/.env", j_str(project, "directory"));
	const json_t *assignment = assignment_of(project, file, reference->name);
	bool is_set = json_object_get(j_get(project, "variables"), reference->name);

	if (!is_set && reference->fallback.start > 0)
		return with_part(scalar->value,
				 is_repeated(scalar->value, reference) ? reference->whole :
									 reference->fallback,
				 value);
	editor->yaml.patch->failed |= !assignment;
	if (!assignment || count_references(project, reference->name) > 1 ||
	    count_receivers(project, file, reference->name, editor->service) > 0 ||
	    !service_may_change(editor, scalar, NULL))
		return with_part(scalar->value, reference->whole, value);
	edit_env_line(editor->yaml.patch, source_named(file)->name, j_int(assignment, "line"),
		      value);
	return NULL;
}

/*
 * Returns the scalar with its first `end` bytes, and so their variables, kept and the rest replaced
 * so that it expands to `wanted`. Returns NULL if that is not possible.
 */
static const char *with_new_ending(const json_t *project, const char *written, size_t end,
				   const char *wanted)
{
	const char *start = filled_in(project, written, (struct range){ 0, end });
	const char *rest = start ? startswith(wanted, start) : NULL;

	return rest && written[end] && *rest == written[end] ?
		       text("%.*s%s", (int)end, written, compose_literal(rest)) :
		       NULL;
}

const char *substitution_retarget(struct service_editor *editor, const struct syntax_node *scalar,
				  const char *wanted)
{
	const char *written = scalar->value, *result = NULL;
	struct reference reference = { 0 };

	while (find_reference(written, reference.whole.end, &reference)) {
		const char *value = value_needed(editor->project, written, &reference, wanted);

		if (word_is_plain(value))
			return retarget_reference(editor, scalar, &reference, value);
		result = with_new_ending(editor->project, written, reference.whole.end, wanted) ?:
				 result;
	}
	return either(result, compose_literal(wanted));
}
