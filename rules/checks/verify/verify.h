/*
 * The verify.* rules. They read these members of plan->observations, and ignore absent ones:
 *   residency            see probes/live/residency.h; or {skipped}, {unseen} or {stopped}
 *   companion            the same for the engine's second process; empty if that was not found
 *   speech, reference    see probes/live/speech.h; or {skipped} or {library}. A
 *                        reference on the CPU that gave nothing to compare with is {unusable}
 *   neighbor             see probes/live/llm-timing.h, plus url and model; or {url, error}
 *   transcriber          see probes/live/transcriber.h; reference_transcriber is the same
 *   peaks                {device_bytes, host_bytes, mapped_bytes}; the last is file-backed RAM
 *   predicted_bytes      the predicted memory requirement; weight_bytes is the models' size
 *   unit_passes_devices  whether the engine's unit passes any device to its container
 *   local                whether the engine runs on this host
 *   after                {host, device}: load and heat measured after the timings
 */
#pragma once

#include "rules/finding.h"

void judge_residency(const struct plan *plan, struct findings *out);
void judge_companion(const struct plan *plan, struct findings *out);
void judge_speech(const struct plan *plan, struct findings *out);
void judge_words(const struct plan *plan, struct findings *out);
void judge_reference(const struct plan *plan, struct findings *out);
void judge_realtime(const struct plan *plan, struct findings *out);
void judge_contention(const struct plan *plan, struct findings *out);

/*
 * Returns the requested device, even if the profile has no backend for it, or NULL if there is
 * none.
 */
const json_t *verify_device(const struct plan *plan);

/* Seconds that an engine must speak before every kind of usage counter shows the device it uses. */
#define RESIDENCY_SECONDS 2.5

/* True if the speech finished too quickly to determine which device the engine uses. */
bool residency_needs_more_speech(const struct plan *plan);

/* Returns the name of the clip's first fault, or NULL if it has none. */
const char *clip_fault(const json_t *clip, const json_t *route);

/* True if the engine returned any audio, even faulty audio. */
bool verify_got_audio(const struct plan *plan);

/*
 * Describes other load or heat that may have slowed the engine, or returns NULL if there was none.
 */
const char *timing_interference(const struct plan *plan);

/* Adds to `fix` the command that shows the engine's log, if the engine is a unit or a container. */
void fix_read_log(json_t *fix, const struct plan *plan);

/* The median and range of one measurement over `n` items. They are negative if `n` is 0. */
struct spread {
	double median, min, max;
	size_t n;
};
struct spread spread_of(const json_t *items, const char *key);
void spread_store(json_t *object, const char *key, struct spread spread);
/* Formats a spread, as in "0.41 s (0.38 to 0.52)". */
const char *spread_text(struct spread spread, const char *unit);
