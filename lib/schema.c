#include "lib/schema.h"

#include <regex.h>

/* A validation error. The path is built only on failure, so a valid value needs no allocation. */
struct fault {
	const char *path;
	const char *problem; /* NULL if the value is valid */
};

static struct fault check(const json_t *root, const json_t *schema, const json_t *value);

static struct fault fault_here(const char *problem)
{
	return (struct fault){ "", problem };
}

static const json_t *resolve(const json_t *root, const json_t *schema)
{
	const char *name = startswith(j_str(schema, "$ref"), "#/$defs/");

	return name ? json_object_get(j_get(root, "$defs"), name) : schema;
}

/* `types` is one name or an array of names. */
static bool has_type(const json_t *value, const json_t *types)
{
	static const char *const names[] = {
		[JSON_OBJECT] = "object",	   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
		[JSON_INTEGER] = "integer number", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
		[JSON_FALSE] = "boolean",	   [JSON_NULL] = "null",
	};

	J_FOREACH(type, types)
		if (has_type(value, type))
			return true;
	return in_words(names[json_typeof(value)], json_string_value(types));
}

static bool is_among(const json_t *value, const json_t *choices)
{
	J_FOREACH(choice, choices)
		if (json_equal(choice, value))
			return true;
	return false;
}

/* True if `s` matches `pattern`. Compiling costs far more than matching, so patterns are cached. */
static bool matches(const char *pattern, const char *s)
{
	static struct compiled {
		struct compiled *next;
		char *pattern;
		regex_t regex;
	} * cache;
	struct compiled *entry = cache;

	while (entry && !streq(entry->pattern, pattern))
		entry = entry->next;
	if (!entry) {
		regex_t regex;

		if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
			return false;
		entry = must(malloc(sizeof(*entry)));
		*entry = (struct compiled){ cache, must(strdup(pattern)), regex };
		cache = entry;
	}
	return regexec(&entry->regex, s, 0, NULL, 0) == 0;
}

static bool is_regex(const char *s)
{
	regex_t regex;

	if (regcomp(&regex, s, REG_EXTENDED | REG_NOSUB) != 0)
		return false;
	regfree(&regex);
	return true;
}

/* Validates a value without descending into its items or members. Returns an error, or NULL. */
static const char *check_value(const json_t *schema, const json_t *value)
{
	const json_t *types = j_get(schema, "type"), *choices = j_get(schema, "enum");
	const json_t *minimum = j_get(schema, "minimum"), *maximum = j_get(schema, "maximum");
	const char *s = json_string_value(value);

	if (types && !has_type(value, types))
		return text("expected a JSON %s",
			    json_is_array(types) ? j_join(types, " or ") : j_str(types, ""));
	if (j_get(schema, "const") && !json_equal(j_get(schema, "const"), value))
		return text("must be %s", j_show(schema, "const"));
	if (choices && !s && !is_among(value, choices))
		return text("expected one of %s", j_join(choices, ", "));
	if (choices && !is_among(value, choices))
		return text("\"%.200s\" is not one of %s", s, j_join(choices, ", "));
	if (s && j_get(schema, "pattern") && !matches(j_str(schema, "pattern"), s))
		return text("\"%.200s\" is not %s", s, j_show(schema, "title"));
	if (s && j_is(schema, "format", "regex") && !is_regex(s))
		return text("\"%.200s\" is not a POSIX extended regular expression", s);
	if (json_is_number(value) && minimum &&
	    json_number_value(value) < json_number_value(minimum))
		return text("must be at least %s", j_show(minimum, ""));
	if (json_is_number(value) && maximum &&
	    json_number_value(value) > json_number_value(maximum))
		return text("must be at most %s", j_show(maximum, ""));
	if (json_is_array(value) && (int64_t)json_array_size(value) < j_int(schema, "minItems"))
		return "has too few items";
	return NULL;
}

static struct fault check_name(const json_t *root, const json_t *schema, const char *key)
{
	const json_t *rule = j_get(schema, "propertyNames");
	json_auto_t *name = rule ? json_string(key) : NULL;

	if (j_false(schema, "additionalProperties") &&
	    !json_object_get(j_get(schema, "properties"), key))
		return fault_here(text("unknown key \"%s\"", key));
	return check(root, rule, name);
}

static struct fault check_members(const json_t *root, const json_t *schema, const json_t *object)
{
	const json_t *properties = j_get(schema, "properties");
	const char *key;
	json_t *member;

	json_object_foreach((json_t *)object, key, member) {
		const json_t *rule = json_object_get(properties, key);
		struct fault fault = check_name(root, schema, key);

		if (fault.problem)
			return fault;
		fault = check(root, rule ? rule : j_get(schema, "additionalProperties"), member);
		if (fault.problem)
			return (struct fault){ text(".%s%s", key, fault.path), fault.problem };
	}
	J_FOREACH_STR(required, j_get(schema, "required")) {
		const json_t *rule = json_object_get(properties, required);

		if (!json_object_get(object, required) &&
		    (!rule || check(root, rule, json_null()).problem))
			return fault_here(text("\"%s\" is missing", required));
	}
	return fault_here(NULL);
}

static struct fault check(const json_t *root, const json_t *schema, const json_t *value)
{
	schema = resolve(root, schema);
	if (!schema)
		return fault_here(NULL);

	const char *problem = check_value(schema, value);
	if (problem)
		return fault_here(problem);
	J_FOREACH(item, value) {
		struct fault fault = check(root, j_get(schema, "items"), item);

		if (fault.problem)
			return (struct fault){ text("[%zu]%s", J_INDEX(item), fault.path),
					       fault.problem };
	}
	return json_is_object(value) ? check_members(root, schema, value) : fault_here(NULL);
}

const char *schema_check(const json_t *schema, const json_t *value)
{
	struct fault fault = check(schema, schema, value);

	if (!fault.problem || !*fault.path)
		return fault.problem;
	return text("%s: %s", either(startswith(fault.path, "."), fault.path), fault.problem);
}
