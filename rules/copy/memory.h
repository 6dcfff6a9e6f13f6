#pragma once

#include "rules/service/service.h"

/* Why a copy of the service might take memory from what is running; NULL if it will not. */
const char *copy_lacks_room(const struct service *service, const struct request *request);

/* The same for a copy that is moved to the CPU, where its whole need comes out of RAM. */
const char *cpu_copy_lacks_room(const struct service *service, const struct request *request);
