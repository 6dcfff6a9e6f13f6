/* Finds the error in a service's log, and looks at the thing that it names. */
#pragma once

#include "rules/service/service.h"

/*
 * Sets the service's `error`, and its `clues`, which can have:
 *   file       what is at the path that the error names, as in probes/files/container-view.h
 *   owner      the distribution of that file, library or module, as in probes/files/distribution.h
 *   importer   the distribution whose code asked for it
 *   torch      PyTorch's distribution
 *   system     ID and ID_LIKE from the engine's os-release
 */
void investigate_log(struct service *service, const struct request *request);
