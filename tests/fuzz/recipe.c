/*
 * Fuzzes the analysis of what a Containerfile installs. A line "== NAME" in the input starts a file
 * of the build context.
 */
#include "rules/image/build-target.h"
#include "rules/image/stage.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(char *input, size_t size)
{
	json_auto_t *files = json_object(), *census = json_object();
	char *next = strstr(input, "\n== ");

	while (next) {
		char *content = next + strlen("\n== ");

		*next = '\0';
		next = strstr(content, "\n== ");

		char *part =
			text("%.*s", (int)((next ?: strchr(content, '\0')) - content), content);
		const char *name = strsep(&part, "\n");
		json_object_set_new(files, name, json_string_nocheck(either(part, "")));
	}

	json_auto_t *file = containerfile_parse(input, NULL);
	const struct stack stack =
		stack_of_recipe(image_stages(file, NULL), NULL, files, &(struct site){ census });

	assert(!stack.torch.file || json_object_get(files, stack.torch.file));
	assert(!stack.onnx.name || j_has(stack.onnx_packages, stack.onnx.name));
	assert(!stack.libraries_known || !stack.unread.name);
}
