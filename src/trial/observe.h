/* The steps of a trial, in their order. Each adds to the observations of the plan. */
#pragma once

#include "probes/live/residency.h"
#include "rules/service/service.h"
#include "src/trial/servers.h"

bool request_names_processes(const struct request *request);

/* Returns whether there is anything to watch; if not, the observation says why. */
bool trial_find_engine(const struct plan *plan, struct process_tree *tree);

/* Returns whether the engine is warm, and ready to be measured. */
bool trial_prepare_speech(const struct plan *plan, struct servers *servers);

/* Has the engine speak if it is warm, and watches its processes unless `watch` is NULL. */
void trial_measure(const struct plan *plan, struct servers *servers, struct watch *watch,
		   bool warm);

/* These come after the measurement, so that their load is in none of the engine's timings. */
void trial_ask_other_servers(const struct plan *plan, struct servers *servers);

/* An engine's second process may be on another device, so every device is watched. */
void trial_watch_companion(const struct plan *plan, const struct service *service,
			   const struct speech *engine, double timeout);

/* Notes the most memory that the engine has held. `earlier` is another watch of it, or NULL. */
void trial_note_peaks(const struct plan *plan, const json_t *earlier);
