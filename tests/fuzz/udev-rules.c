#include "lib/formats/udev-rules.h"

#include "tests/fuzz/fuzz.h"

static void fuzz(char *input, size_t size)
{
	json_auto_t *rules = udev_parse(input);

	J_FOREACH(rule, rules) {
		assert(j_str(rule, "text") && on_a_line(rule, input));
		udev_assignment(rule, "MODE");
		udev_condition(rule, "KERNEL");
		J_FOREACH(term, j_get(rule, "terms")) {
			assert(j_str(term, "key") && j_str(term, "operator") &&
			       j_str(term, "value"));
			assert(udev_term_text(term));
			if (udev_is_match(term))
				udev_term_holds(term, "renderD129");
		}
	}
}
