/* Builds the shell commands that findings suggest for a container. */
#pragma once

#include "rules/container/binding.h"
#include "rules/question.h"
#include "rules/service/service.h"

/* Returns the command that runs the container runtime's client, such as "sudo docker". */
const char *client_command(const struct host *host);

const char *verify_command_for(const struct binding *binding);

/*
 * Returns the command that probes the container's image, or the Python virtual environment of a
 * service without a container. `engine` may be NULL.
 */
const char *probe_command_for(const struct binding *binding, const char *engine);

/* Returns the default command for settling an open question, used when no rule suggests one. */
const char *follow_up_command(const struct service *service, const struct question *question);
