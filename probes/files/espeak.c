#include "probes/files/espeak.h"

#include "lib/file.h"
#include "lib/pool.h"
#include "probes/census/vulkan.h"
#include "probes/files/engine-options.h"
#include "probes/files/python.h"

#define LIBRARY "libespeak-ng.so.1"
#define SYMBOL "espeak_TextToPhonemes"

json_t *espeak_observe(const char *program, const char *library, double timeout)
{
	if (library)
		return pool_json(json_pack(
			"{sO*}", "is_espeak",
			json_object_get(
				binary_find_words(library, pool_json(json_pack("[s]", SYMBOL))),
				SYMBOL)));
	if (program && path_exists(text("%s/espeak-ng-data.bin", path_parent(program))))
		return pool_json(json_pack("{sb}", "bundled", true));
	if (!vulkan_helper_path())
		return NULL;

	/* Unset these environment variables, which the service will not inherit from the caller. */
	json_auto_t *env = json_pack("{sn sn sn}", "LD_LIBRARY_PATH", "ESPEAK_DATA_PATH", "HOME");
	json_auto_t *argv = json_pack("[oss]", j_string(vulkan_helper_path()), "library", LIBRARY);
	struct child *child = child_start(&(struct child_spec){ "eSpeak", timeout, .directory = "/",
								.argv = argv, .env = env });
	json_t *answers = pool_json(json_object());

	child_wait(child);
	answers_merge(answers, child->out.data);
	return json_object_get(j_get(answers, "libraries"), LIBRARY);
}
