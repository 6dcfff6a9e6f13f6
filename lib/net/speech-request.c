#include "lib/net/speech-request.h"

static bool has_placeholder(const json_t *tree, const char *placeholder)
{
	const char *key;
	json_t *member;

	J_FOREACH(item, tree)
		if (has_placeholder(item, placeholder))
			return true;
	json_object_foreach((json_t *)tree, key, member)
		if (has_placeholder(member, placeholder))
			return true;
	return contains(json_string_value(tree), placeholder);
}

bool speech_request_takes(const json_t *route, const char *field)
{
	const char *placeholder = text("{{%s}}", field);

	return j_get(j_get(route, "keys"), field) ||
	       has_placeholder(j_get(route, "body"), placeholder) ||
	       has_placeholder(j_get(route, "query"), placeholder);
}

bool speech_request_lacks_default(const json_t *route, const char *field)
{
	const char *key = j_str(j_get(route, "keys"), field);

	return key ? !json_object_get(j_get(route, "body"), key) :
		     speech_request_takes(route, field);
}

/* Returns a new value, or NULL if a placeholder has no value. */
static json_t *fill_string(const char *pattern, const json_t *fields)
{
	const char *done = "", *rest = pattern, *open, *close;

	while ((open = strstr(rest, "{{")) && (close = strstr(open, "}}"))) {
		json_t *value = j_get(fields, text("%.*s", (int)(close - open - 2), open + 2));

		/* A placeholder that is the whole string keeps its type, so a seed is a number. */
		if (!value || (open == pattern && !close[2]))
			return json_incref(value);
		done = text("%s%.*s%s", done, (int)(open - rest), rest, j_show(value, ""));
		rest = close + 2;
	}
	return json_string(text("%s%s", done, rest));
}

/* Returns a filled-in copy, without the members and items whose placeholder has no value. */
static json_t *fill(const json_t *tree, const json_t *fields)
{
	if (json_is_string(tree))
		return fill_string(json_string_value(tree), fields);
	if (!json_is_object(tree) && !json_is_array(tree))
		return json_deep_copy(tree);

	json_t *copy = json_is_object(tree) ? json_object() : json_array(), *member;
	const char *key;

	/* Jansson adds nothing when the new value is NULL. */
	J_FOREACH(item, tree)
		json_array_append_new(copy, fill(item, fields));
	json_object_foreach((json_t *)tree, key, member)
		json_object_set_new(copy, key, fill(member, fields));
	return copy;
}

json_t *speech_request_body(const json_t *route, const json_t *fields, bool streamed)
{
	json_t *body = fill(j_get(route, "body"), fields) ?: json_object(), *key;
	const char *field;

	if (streamed)
		json_object_update_new(body, fill(j_get(route, "stream.body"), fields));
	json_object_foreach(j_get(route, "keys"), field, key)
		json_object_set(body, j_str(key, ""), j_get(fields, field));
	return body;
}

json_t *speech_request_query(const json_t *route, const json_t *fields)
{
	return fill(j_get(route, "query"), fields) ?: json_object();
}
