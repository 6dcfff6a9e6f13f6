/* What a trial expects of an engine: its profile, its device and its backend. */
#pragma once

#include "rules/service/service.h"

/* Fills in the engine, device and backend that the options leave out. `service` may be NULL. */
void trial_adopt_definition(struct request *request, const struct service *service);

/* A plan holds the device that check would recommend, which need not be the engine's. */
void trial_drop_recommendation(struct plan *plan);

/* A plain service has all of /dev without asking, which does not count. */
bool container_passes_devices(const struct container *unit);

/* With --measure, measures the engine's device, or with NULL the CPU, for the forecast. */
void trial_measure_device(const struct request *request, json_t *census, const json_t *device);

/* Takes the need and the forecast from the service's own plan, which knows its models. */
void trial_adopt_prediction(struct plan *plan, const struct service *service);
