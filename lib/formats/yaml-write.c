#include "lib/formats/yaml-write.h"

#include <ctype.h>

#define RESERVED_WORDS "true false null yes no on off y n"

json_t *yaml_as_written(const json_t *node)
{
	json_t *plain, *member;
	const char *key;

	if (j_is(node, "type", "list")) {
		plain = json_array();
		J_FOREACH(item, j_get(node, "items"))
			json_array_append_new(plain, yaml_as_written(item));
	} else if (j_is(node, "type", "map")) {
		plain = json_object();
		json_object_foreach(j_get(node, "members"), key, member)
			json_object_set_new(plain, key, yaml_as_written(member));
	} else if (in_words("number bool", j_str(node, "type"))) {
		plain = json_loads(j_str(node, "value"), JSON_DECODE_ANY, NULL);
	} else {
		plain = j_string(either(j_str(node, "written"), j_str(node, "value")));
	}
	return plain ?: j_string(j_str(node, "written"));
}

bool yaml_reads_as_string(const char *plain)
{
	return (isalpha((unsigned char)*plain) || in_globs("/*,./*,../*,$*,--*", plain)) &&
	       !in_words(RESERVED_WORDS, lower_case(plain));
}

/*
 * Formats a scalar or an empty collection. JSON syntax is valid YAML, so it serves as the fallback.
 */
static const char *scalar_text(const json_t *value)
{
	const char *s = json_string_value(value);

	if (made_of(s, "_-./") && (isalpha((unsigned char)*s) || *s == '/') &&
	    !in_words(RESERVED_WORDS, lower_case(s)))
		return s;
	return pool(json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
}

static bool has_children(const json_t *value)
{
	return json_object_size(value) > 0 || json_array_size(value) > 0;
}

/* The caller has already indented the first line. */
static void print_block(FILE *f, const json_t *value, int indent)
{
	const char *key, *margin = "";
	json_t *member;

	if (!has_children(value))
		fprintf(f, "%s\n", scalar_text(value));
	J_FOREACH(item, value) {
		fprintf(f, "%s- ", margin);
		print_block(f, item, indent + 2);
		margin = text("%*s", indent, "");
	}
	json_object_foreach((json_t *)value, key, member) {
		json_auto_t *name = j_string(key);

		fprintf(f, "%s%s:%s", margin, scalar_text(name),
			has_children(member) ? text("\n%*s", indent + 2, "") : " ");
		print_block(f, member, indent + 2);
		margin = text("%*s", indent, "");
	}
}

void yaml_print(FILE *f, const json_t *object)
{
	print_block(f, object, 0);
}
