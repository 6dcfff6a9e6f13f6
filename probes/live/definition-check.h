/*
 * Checks a container's definition with the programs that will start it, without creating anything.
 * A verdict is a pooled {by, accepted, reason}, or {problem} if the check could not be made.
 */
#pragma once

#include "lib/edit/source.h"
#include "probes/live/inspect.h"

/*
 * Starts "compose config" for a project, at most once. `standalone` selects the docker-compose
 * program instead of Docker's plugin.
 */
void compose_ask(const json_t *project, bool standalone, double timeout);
json_t *compose_verdict(const json_t *project, bool standalone, double timeout);

bool compose_has_plugin(void);

/*
 * Returns the pooled output of "compose config" for one service, with all values resolved. On
 * failure, returns NULL and sets `ret_problem`.
 */
json_t *compose_resolve(const json_t *project, const char *service, double timeout,
			const char **ret_problem);

/*
 * Queue a check of the options of "run", and return its verdict. Each of `words` is one option with
 * its value attached.
 */
void run_options_ask(const struct inspection *how, const json_t *words);
json_t *run_options_verdict(const struct inspection *how, const json_t *words);

/*
 * Returns the verdict of udevadm or systemd-analyze on an edited udev rules or systemd service
 * file.
 */
json_t *edited_file_verdict(const struct source_file *file, double timeout);
