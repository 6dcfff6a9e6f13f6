/*
 * The verify family. It reads these observations, and reports nothing about one that is absent:
 *   residency            as probes/live/residency.h has it, or {skipped}, {unseen} or {stopped}
 *   companion            the same of the engine's second process; empty if that was not found
 *   speech, reference    as probes/live/speech.h has them, or {skipped} or {library}. A
 *                        reference on the CPU that gave nothing to compare with is {unusable}
 *   neighbor             as probes/live/llm-timing.h has it, with url and model, or {url, error}
 *   transcriber          as probes/live/transcriber.h has it, and reference_transcriber too
 *   peaks                {device_bytes, host_bytes, mapped_bytes}; the last is RAM that holds files
 *   predicted_bytes      the need by the service's own plan, with the weight_bytes of its models
 *   unit_passes_devices  whether the engine's unit passes any device to its container
 *   local                whether the engine runs on this host
 *   after                {host, device}: load and heat once the timings were taken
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

/* The device that was asked for, whether or not the profile has a backend for it; else NULL. */
const json_t *verify_device(const struct plan *plan);

/* How long an engine must speak for every kind of counter to show where it works. */
#define RESIDENCY_SECONDS 2.5

/* Whether the speech was over too soon for the "residency" observation to settle anything. */
bool residency_needs_more_speech(const struct plan *plan);

/* The name of what is wrong with a clip; NULL when nothing is. */
const char *clip_fault(const json_t *clip, const json_t *route);

/* Whether the engine gave any audio, sound or not. */
bool verify_spoke(const struct plan *plan);

/* The other load or the heat that may have slowed the engine; NULL when there was none. */
const char *timing_interference(const struct plan *plan);

/* Adds the command that shows the engine's log, where it runs as a unit. */
void fix_read_log(json_t *fix, const struct plan *plan);

/* The median and range of one figure over the items that have it; negative if none has. */
struct spread {
	double median, min, max;
	size_t n;
};
struct spread spread_of(const json_t *items, const char *key);
void spread_store(json_t *object, const char *key, struct spread spread);
const char *spread_text(struct spread spread, const char *unit); /* "0.41 s (0.38 to 0.52)" */
