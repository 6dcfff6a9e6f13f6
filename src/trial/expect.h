/* Determines the profile, device and backend that verify and try expect an engine to use. */
#pragma once

#include "rules/service/service.h"

/* Fills in the engine, device and backend that the options leave out. `service` may be NULL. */
void trial_adopt_definition(struct request *request, const struct service *service);

/*
 * Clears the device that "check" would recommend from the plan, since the engine may use another.
 */
void trial_drop_recommendation(struct plan *plan);

/*
 * True if the service is given devices explicitly. A service without a container has all of /dev by
 * default, which does not count.
 */
bool container_passes_devices(const struct container *unit);

/* If --measure was given, measures `device` (NULL for the CPU) for the speed forecast. */
void trial_measure_device(const struct request *request, json_t *census, const json_t *device);

/*
 * Copies the memory requirement and speed forecast from the service's plan, which knows its models.
 */
void trial_adopt_prediction(struct plan *plan, const struct service *service);
