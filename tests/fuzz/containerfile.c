/* Fuzzes the parsing of Containerfiles, and of the shell scripts in their RUN lines. */
#include "lib/formats/containerfile.h"

#include "tests/fuzz/fuzz.h"

static void fuzz(char *input, size_t size)
{
	json_auto_t *arguments = json_pack("{ss}", "FLAGS", "-DGGML_VULKAN=ON $B");
	json_auto_t *file = containerfile_parse(input, arguments);

	assert(j_count(file, "stages") <= CONTAINERFILE_STAGES_MAX);
	assert(containerfile_stage(file, "1") < (int64_t)j_count(file, "stages"));
	J_FOREACH(stage, j_get(file, "stages")) {
		assert(j_int(stage, "parent") < (int64_t)J_INDEX(stage)); /* so there is no cycle */
		assert(on_a_line(stage, input));
		J_FOREACH(step, j_get(stage, "steps")) {
			assert(j_str(step, "instruction") && on_a_line(step, input));
			J_FOREACH(word, j_get(step, "words"))
				assert(j_str(word, "value") && on_a_line(word, input));
		}
	}
}
