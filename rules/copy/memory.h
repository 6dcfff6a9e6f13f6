/* Checks that there is enough free memory to start a temporary copy of a service. */
#pragma once

#include "rules/service/service.h"

/*
 * Returns why a copy of the service might take memory from running processes, or NULL if it fits.
 */
const char *copy_memory_shortage(const struct service *service, const struct request *request);

/*
 * Like copy_memory_shortage(), for a copy on the CPU, whose whole memory requirement comes out of
 * RAM.
 */
const char *cpu_copy_memory_shortage(const struct service *service, const struct request *request);
