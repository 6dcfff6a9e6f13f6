/* Finds the error in a service's log, and inspects the file, library or module that it names. */
#pragma once

#include "rules/service/service.h"

/*
 * Sets service->error, and service->clues, which can have these members:
 *   file       the file at the path that the error names; see probes/files/container-view.h
 *   owner      the Python distribution that owns that file, library or module; see
 *              probes/files/distribution.h
 *   importer   the Python distribution whose code tried to load it
 *   torch      PyTorch's distribution
 *   system     ID and ID_LIKE from the /etc/os-release that the engine sees
 */
void investigate_log(struct service *service, const struct request *request);
