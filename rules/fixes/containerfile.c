#include "rules/fixes/containerfile.h"

#include "lib/edit/containerfile-edit.h"

json_t *fix_instruction(json_t *finding, const struct build_file *file, const char *instruction,
			int64_t line, const char *where)
{
	struct patch patch = { 0 };

	instruction_add_below(&patch, file->path, line, instruction);
	return fix_patch(fix_line(finding, "rebuild", instruction, where), &patch);
}

json_t *fix_base(json_t *finding, const struct build_file *file, const json_t *stage,
		 const char *base)
{
	const char *name = j_str(stage, "name");
	struct patch patch = { 0 };

	instruction_set_base(&patch, file->path, j_int(stage, "line"), j_str(stage, "base"), base);
	return fix_patch(fix_line(finding, "rebuild",
				  name ? text("FROM %s AS %s", base, name) : text("FROM %s", base),
				  text("in place of line %s", j_show(stage, "line"))),
			 &patch);
}

json_t *fix_build_option(json_t *finding, const json_t *option, const char *value)
{
	const char *file = j_str(finding, "file"), *name = j_str(option, "name");
	const char *old = j_str(option, "value");
	struct patch patch = { 0 };
	const char *content = patch_source(&patch, file);
	size_t start = line_offset(content, j_int(option, "line"));
	const struct range line = { start, end_of_line(content, start) };
	const char *quote =
		contains(text_in_range(content, line), text("%s=\"%s\"", name, old)) ? "\"" : "";

	patch_substitute(&patch, file, line, text("%s=%s%s%s", name, quote, old, quote),
			 text("%s=%s%s%s", name, quote, value, quote));
	return fix_patch(fix_line(finding, "rebuild", text("-D%s=%s", name, value), "in its place"),
			 &patch);
}

static const json_t *last_configure_step(const json_t *image)
{
	const json_t *configure = NULL;

	J_FOREACH(stage, j_get(image, "stages"))
		J_FOREACH(step, j_get(stage, "steps"))
			if (step_configures(step))
				configure = step;
	return configure;
}

json_t *fix_new_build_option(json_t *finding, const json_t *image, const char *name,
			     const char *value, const char *where)
{
	const json_t *step = last_configure_step(image);
	const char *file = j_str(finding, "file"), *option = text("-D%s=%s", name, value);
	struct patch patch = { .failed = !step };
	const struct located_words words = instruction_words(&patch, file, j_int(step, "line"));
	const struct located_word *last = NULL;
	size_t matched = 0;

	/*
	 * The new option goes after the last word of the CMake step. Find that word by matching the
	 * step's words in order against those of the instruction.
	 */
	FOREACH_ITEM(word, words.list) {
		const json_t *wanted = json_array_get(j_get(step, "words"), matched);

		if (!wanted ||
		    word->range.start < line_offset(source_text(file), j_int(step, "line")))
			continue;
		matched =
			j_is(wanted, "value", word->value) ||
					(matched > 0 && contains(word->value, "$")) ?
				matched + 1 :
				j_is(json_array_get(j_get(step, "words"), 0), "value", word->value);
		last = word;
	}
	patch.failed |=
		matched != j_count(step, "words") || (last && in_words("&& ; || |", last->value));
	words_insert_after(&patch, last, option);
	return fix_patch(fix_line(finding, "rebuild", option, where), &patch);
}
