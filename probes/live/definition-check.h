/*
 * Asks the programs that will start a container whether they accept its definition. Nothing is
 * created. A verdict is a pooled {by, accepted, reason}, or {problem} if there is none.
 */
#pragma once

#include "lib/edit/source.h"
#include "probes/live/inspect.h"

/*
 * Starts "compose config" for a project, once however often it is called. `standalone` chooses the
 * program docker-compose over Docker's plugin.
 */
void compose_ask(const json_t *project, bool standalone, double timeout);
json_t *compose_verdict(const json_t *project, bool standalone, double timeout);

bool compose_has_plugin(void);

/* The pooled project as Compose reads it for one service, with all filled in; else NULL and why. */
json_t *compose_resolve(const json_t *project, const char *service, double timeout,
			const char **ret_problem);

/* A verdict on the options of "run". Each of the words is one option, with its value joined to it.
 */
void run_options_ask(const struct inspection *how, const json_t *words);
json_t *run_options_verdict(const struct inspection *how, const json_t *words);

/* The verdict of udevadm or systemd-analyze on the edited text of a rules file or a service. */
json_t *edited_file_verdict(const struct source_file *file, double timeout);
