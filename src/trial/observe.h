/*
 * The steps of a trial, which is a live test of an engine by verify or try, in the order in which
 * they run. Each step adds to plan->observations.
 */
#pragma once

#include "probes/live/residency.h"
#include "rules/service/service.h"
#include "src/trial/servers.h"

bool request_names_processes(const struct request *request);

/*
 * Returns true if the engine has processes to monitor. If not, the "residency" observation says
 * why.
 */
bool trial_find_engine(const struct plan *plan, struct process_tree *tree);

/* Warms the engine up. Returns true if it is ready to be measured. */
bool trial_prepare_speech(const struct plan *plan, struct servers *servers);

/* Sends the speech requests if `warm` is true, and monitors the engine unless `watch` is NULL. */
void trial_measure(const struct plan *plan, struct servers *servers, struct watch *watch,
		   bool warm);

/*
 * Queries the reference server and the transcriber. Call this after trial_measure(), so that their
 * load does not affect the engine's timings.
 */
void trial_ask_other_servers(const struct plan *plan, struct servers *servers);

/*
 * Monitors the engine's second process, if it has one, on every device, since it may use another.
 */
void trial_watch_companion(const struct plan *plan, const struct service *service,
			   const struct speech *engine, double timeout);

/* Records the engine's peak memory use. `earlier` is the result of an earlier watch, or NULL. */
void trial_note_peaks(const struct plan *plan, const json_t *earlier);
