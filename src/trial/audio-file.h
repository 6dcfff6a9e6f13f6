/* Implements verify --audio, which checks an audio file instead of a server's speech. */
#pragma once

#include "probes/live/transcriber.h"
#include "rules/plan/plan.h"

/* Adds the observations "speech" and "transcriber" to the plan. Exits if the file is not audio. */
void audio_file_observe(const struct plan *plan, const struct transcriber *transcriber);
