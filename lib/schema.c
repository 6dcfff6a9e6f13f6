#include "lib/schema.h"

#include <regex.h>

static const char *check(const json_t *root, const json_t *schema, const json_t *value,
			 const char *where);

static const char *fault(const char *where, const char *what)
{
	return *where ? text("%s: %s", where, what) : what;
}

static bool has_type(const json_t *value, const char *type)
{
	static const char *const names[] = {
		[JSON_OBJECT] = "object",	   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
		[JSON_INTEGER] = "integer number", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
		[JSON_FALSE] = "boolean",	   [JSON_NULL] = "null",
	};

	return !type || in_words(names[json_typeof(value)], type);
}

static bool matches(const char *pattern, const char *s)
{
	regex_t compiled;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
		return false;

	bool found = regexec(&compiled, s, 0, NULL, 0) == 0;
	regfree(&compiled);
	return found;
}

static const char *check_scalar(const json_t *schema, const json_t *value)
{
	const char *s = json_string_value(value);

	if (!has_type(value, j_str(schema, "type")))
		return text("expected a JSON %s", j_str(schema, "type"));
	if (j_get(schema, "enum") && !j_has(j_get(schema, "enum"), s))
		return text("\"%s\" is not one of %s", j_show(value, ""),
			    j_join(j_get(schema, "enum"), ", "));
	if (s && j_get(schema, "pattern") && !matches(j_str(schema, "pattern"), s))
		return text("\"%s\" is not %s", s, j_show(schema, "title"));
	if (j_get(schema, "minimum") && json_number_value(value) < j_real(schema, "minimum"))
		return text("must be at least %s", j_show(schema, "minimum"));
	if (j_get(schema, "maximum") && json_number_value(value) > j_real(schema, "maximum"))
		return text("must be at most %s", j_show(schema, "maximum"));
	if ((int64_t)json_array_size(value) < j_int(schema, "minItems"))
		return "has too few items";
	return NULL;
}

static const char *check_members(const json_t *root, const json_t *schema, const json_t *object,
				 const char *where)
{
	const char *key, *problem;
	json_t *member;

	json_object_foreach((json_t *)object, key, member) {
		const json_t *rule = json_object_get(j_get(schema, "properties"), key);
		json_auto_t *name = json_string(key);

		if (!rule && j_false(schema, "additionalProperties"))
			return fault(where, text("unknown key \"%s\"", key));
		problem = either(check(root, j_get(schema, "propertyNames"), name, where),
				 check(root, rule ? rule : j_get(schema, "additionalProperties"),
				       member, text("%s%s%s", where, *where ? "." : "", key)));
		if (problem)
			return problem;
	}
	J_FOREACH_STR(required, j_get(schema, "required"))
		if (!json_object_get(object, required))
			return fault(where, text("\"%s\" is missing", required));
	return NULL;
}

static const char *check(const json_t *root, const json_t *schema, const json_t *value,
			 const char *where)
{
	if (j_get(schema, "$ref"))
		schema = json_object_get(j_get(root, "$defs"), path_name(j_str(schema, "$ref")));
	if (!schema)
		return NULL;

	const char *problem = check_scalar(schema, value);
	if (problem)
		return fault(where, problem);
	J_FOREACH(item, value) {
		problem = check(root, j_get(schema, "items"), item,
				text("%s[%zu]", where, J_INDEX(item)));
		if (problem)
			return problem;
	}
	return json_is_object(value) ? check_members(root, schema, value, where) : NULL;
}

const char *schema_check(const json_t *schema, const json_t *value)
{
	return check(schema, schema, value, "");
}
