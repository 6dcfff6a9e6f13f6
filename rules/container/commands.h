/* Command lines that findings suggest for a container, each for a shell. */
#pragma once

#include "rules/container/binding.h"
#include "rules/question.h"
#include "rules/service/service.h"

/* How to run the client of the runtime that has the host's containers, such as "sudo docker". */
const char *client_command(const struct host *host);

const char *verify_command_for(const struct binding *binding);

/* The one that looks into its image, or into the venv of a plain service. `engine` may be NULL. */
const char *probe_command_for(const struct binding *binding, const char *engine);

/* The command that answers a question about a service when no rule has named one. */
const char *settling_command(const struct service *service, const struct question *question);
