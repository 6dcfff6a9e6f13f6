#include "lib/formats/run-line.h"

#define WRAPPERS "sudo,env,exec,$,-*,*=*"

struct run_line run_line_find(const json_t *words)
{
	struct run_line line = { 0 };

	J_FOREACH_STR(word, words) {
		/* In a unit, the first word may have a systemd prefix such as "-" or "+". */
		const char *name = path_name(word + (J_INDEX(word) ? 0 : strspn(word, "-@:+!")));

		line.rest = J_INDEX(word) + 1;
		if (line.runtime && in_words("run create compose", word))
			line.verb = streq(word, "compose") ? "compose" : "run";
		else if (!line.runtime &&
			 in_words("docker podman docker-compose podman-compose", name))
			line = (struct run_line){ *name == 'd' ? "docker" : "podman",
						  endswith(name, "-compose") ? "compose" : NULL,
						  line.rest };
		else if (!line.runtime && !in_globs(WRAPPERS, name) && !in_globs(WRAPPERS, word))
			break;
		if (line.verb)
			break;
	}
	return line;
}
