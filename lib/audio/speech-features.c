/*
 * Computes the features that distinguish speech from other sounds. The thresholds for these
 * features are in rules/.
 */
#include "lib/audio/speech-features.h"

#define RATE_MIN 4000
#define RATE_MAX 384000
#define FRAMES_MIN 10
#define FRAMES_MAX (INT64_C(20) * 60 * FRAME_RATE)

#define PERIODICITY_MIN 0.48f
#define PITCH_STEP 0.12f /* largest relative change of the pitch period between frames */
/* Minimum length of a voiced run. Noise can look periodic by chance, but not for this long. */
#define VOICED_FRAMES 3

#define TIMBRE_DEPTH_DB 40 /* Bands are clamped to this far below the frame's strongest band. */

/* Shortest loop period, in frames. A shorter loop is found at a multiple of its period. */
#define LOOP_LAG_MIN 12
#define LOOP_LAG_MAX 250
#define LOOP_DEPTH_DB 35 /* Bands are clamped to this far below the clip's level. */
/* Two frames match if their bands differ by less than this on average. */
#define LOOP_MATCH_DB 2.0f
/* A loop needs two repetitions after the original, less an allowance for their edges. */
#define LOOP_REPEATS 1.7

#define ENDING_SECONDS 0.015
#define OUTLINE_LETTERS 48
#define OUTLINE_DEVIATIONS 4
#define OUTLINE_TOP_DB 5    /* top of the outline's range, above the clip's level */
#define OUTLINE_DEPTH_DB 25 /* size of the outline's range, at one letter per dB */

static double seconds_of(int64_t frames)
{
	return (double)frames / FRAME_RATE;
}

/*
 * True if two frames have a similar pitch. Octave jumps are allowed, because the detected period
 * may be twice or half the real one.
 */
static bool pitch_continues(const struct frame *from, const struct frame *to)
{
	float ratio = fmaxf(from->period, to->period) / fminf(from->period, to->period);

	return fabsf(ratio - 1) < PITCH_STEP || fabsf(ratio / 2 - 1) < PITCH_STEP / 2;
}

static void mark_voiced(struct frames *frames)
{
	int64_t run = 0;

	for (int64_t i = frames->first; i < frames->end; i++) {
		if (frames->all[i].periodicity < PERIODICITY_MIN || !is_within(frames, i, VOICE_DB))
			run = 0;
		else if (run > 0 && !pitch_continues(&frames->all[i - 1], &frames->all[i]))
			run = 1;
		else
			run++;
		for (int64_t back = 0; run >= VOICED_FRAMES && back < VOICED_FRAMES; back++)
			frames->all[i - back].voiced = true;
	}
}

static void store_loud_frames(json_t *heard, const struct frames *frames)
{
	double loud = 0, voiced = 0, impurity = 0;

	for (int64_t i = frames->first; i < frames->end; i++)
		if (is_within(frames, i, LOUD_DB)) {
			loud++;
			voiced += frames->all[i].voiced;
			impurity += (double)decibels(frames->all[i].impurity);
		}
	j_set_real(heard, "voiced_share", voiced / loud);
	j_set_real(heard, "purity_db", fmax(-impurity / loud, 0));
}

/* Computes the shape of a frame's spectrum, independent of the frame's level. */
static void timbre_of(const struct frame *frame, float *timbre)
{
	float top = frame->bands[0], mean = 0;

	for (int band = 1; band < BANDS; band++)
		top = fmaxf(top, frame->bands[band]);
	for (int band = 0; band < BANDS; band++) {
		timbre[band] = fmaxf(frame->bands[band], top - TIMBRE_DEPTH_DB);
		mean += timbre[band] / BANDS;
	}
	for (int band = 0; band < BANDS; band++)
		timbre[band] -= mean;
}

/*
 * Returns the standard deviation of the timbre over the loud frames. It is high for speech, whose
 * vowels differ, and low for a steady buzz.
 */
static double timbre_change(const struct frames *frames)
{
	_cleanup_free_ float *timbres = must(calloc((size_t)frames->n, sizeof(float[BANDS])));
	int64_t n = 0;
	double sum = 0;

	for (int64_t i = frames->first; i < frames->end; i++)
		if (is_within(frames, i, LOUD_DB))
			timbre_of(&frames->all[i], timbres + BANDS * n++);
	for (int band = 0; band < BANDS; band++)
		sum += variance(timbres + band, n, BANDS);
	return sqrt(sum / BANDS);
}

/*
 * Stores the lengths of the longest unvoiced gap, the unvoiced tail and the longest unvoiced noise.
 */
static void store_pauses(json_t *heard, const struct frames *frames)
{
	int64_t last = UNKNOWN, gap = 0, noise = 0, longest_noise = 0;

	for (int64_t i = 0; i < frames->n; i++) {
		if (!frames->all[i].voiced) {
			noise += is_within(frames, i, LOUD_DB);
			longest_noise = max64(longest_noise, noise);
			continue;
		}
		gap = max64(gap, i - last - 1);
		last = i;
		noise = 0;
	}
	j_set_real(heard, "gap_seconds", seconds_of(gap));
	j_set_real(heard, "tail_seconds", seconds_of(frames->n - last - 1));
	j_set_real(heard, "noise_seconds", seconds_of(longest_noise));
}

/*
 * Returns the mean difference between the bands of two frames. The two loops are separate so that
 * the compiler can vectorize the first.
 */
static float band_distance(const struct frame *a, const struct frame *b, float least)
{
	float differences[BANDS], sum = 0;

	for (int band = 0; band < BANDS; band++)
		differences[band] = fabsf((a->bands[band] > least ? a->bands[band] : least) -
					  (b->bands[band] > least ? b->bands[band] : least));
	for (int band = 0; band < BANDS; band++)
		sum += differences[band];
	return sum / BANDS;
}

/*
 * Returns the number of non-silent frames in the longest stretch that repeats the sound of `lag`
 * frames earlier. Spectra are compared, because a looping model repeats a sound with different
 * samples.
 */
static int64_t repeated_frames(const struct frames *frames, int64_t lag)
{
	int64_t longest = 0, start = frames->first + lag, sounding = 0;
	float score = 0, best = 0;

	for (int64_t i = start; i < frames->end; i++) {
		if (!is_within(frames, i, VOICE_DB) && !is_within(frames, i - lag, VOICE_DB))
			continue;
		score += LOOP_MATCH_DB - band_distance(&frames->all[i], &frames->all[i - lag],
						       frames->level - LOOP_DEPTH_DB);
		sounding++;
		if (score <= 0) {
			score = best = 0;
			sounding = 0;
			start = i + 1;
		} else if (score > best) {
			best = score;
			if ((double)(i + 1 - start) >= (double)lag * LOOP_REPEATS)
				longest = max64(longest, sounding);
		}
	}
	return longest;
}

static void store_loop(json_t *heard, const struct frames *frames)
{
	int64_t longest = 0, period = 0;

	for (int64_t lag = LOOP_LAG_MIN; lag <= LOOP_LAG_MAX; lag++) {
		int64_t repeated = repeated_frames(frames, lag);

		if (repeated > longest) {
			longest = repeated;
			period = lag;
		}
	}
	j_set_real(heard, "loop_seconds", seconds_of(longest));
	j_set_real(heard, "loop_period_seconds", seconds_of(period));
}

static void store_ending(json_t *heard, const struct sound *sound, const struct frames *frames)
{
	int64_t end = end_of_sound(sound, frames);
	int64_t n = min64((int64_t)((double)sound->rate * ENDING_SECONDS), end);
	float level = decibels((float)variance(sound->samples + end - n, n, 1));

	j_set_real(heard, "ending_db", (double)fmaxf(frames->level - level, 0));
	j_set_real(heard, "padding_seconds", (double)(sound->n - end) / (double)sound->rate);
}

/* Returns the level around `centre`, with triangular weights. Both arguments are in frames. */
static float level_around(const struct frames *frames, double centre, double width)
{
	int64_t end = min64((int64_t)ceil(centre + width), frames->n);
	double power = 0;

	for (int64_t i = max64((int64_t)ceil(centre - width), 0); i < end; i++)
		power += power_of(frames->all[i].level) * (1 - fabs((double)i - centre) / width);
	return decibels((float)(power / width));
}

/*
 * Stores the clip's loudness contour as a string, with one letter per time step. The steps are
 * positioned by the mean and standard deviation of the energy over time, so that padding and slight
 * noise do not shift them.
 */
static void store_outline(json_t *heard, const struct frames *frames)
{
	char letters[OUTLINE_LETTERS + 1] = "";
	double total = 0, mean = 0, squares = 0;

	for (int64_t i = frames->first; i < frames->end; i++) {
		double power = power_of(frames->all[i].level);

		total += power;
		mean += power * (double)i;
		squares += power * (double)(i * i);
	}
	mean /= total;

	double span = OUTLINE_DEVIATIONS * sqrt(fmax(squares / total - mean * mean, 1));
	double step = span / OUTLINE_LETTERS;
	for (int i = 0; i < OUTLINE_LETTERS; i++) {
		float level = level_around(frames, mean - span / 2 + (i + 0.5) * step, step + 1);
		int64_t depth = lroundf(frames->level + OUTLINE_TOP_DB - level);

		letters[i] = (char)('z' - max64(min64(depth, OUTLINE_DEPTH_DB), 0));
	}
	j_set_str(heard, "outline", letters);
	j_set_real(heard, "outline_seconds", span / FRAME_RATE);
}

/* Stores the time from the first loud frame to the last, and the time that remains after that. */
static void store_loud_part(json_t *heard, const struct frames *frames)
{
	int64_t first = frames->first, end = frames->end;

	while (!is_within(frames, first, LOUD_DB))
		first++;
	while (!is_within(frames, end - 1, LOUD_DB))
		end--;
	j_set_real(heard, "speech_seconds", seconds_of(end - first));
	j_set_real(heard, "fade_seconds", seconds_of(frames->n - end));
}

/* Scales the samples to a peak of 1. Float samples can be so large that their squares overflow. */
static void normalize(struct sound *sound)
{
	float peak = 0;

	for (int64_t i = 0; i < sound->n; i++)
		if (fabsf(sound->samples[i]) > peak)
			peak = fabsf(sound->samples[i]);
	for (int64_t i = 0; peak > 0 && i < sound->n; i++)
		sound->samples[i] /= peak;
}

void measure_speech_features(struct sound *sound, json_t *audio)
{
	if (sound->rate < RATE_MIN || sound->rate > RATE_MAX ||
	    sound->n * FRAME_RATE / sound->rate < FRAMES_MIN ||
	    sound->n * FRAME_RATE / sound->rate > FRAMES_MAX)
		return;

	json_t *heard = j_object(audio, "heard");
	j_set_real(heard, "clipped_share", clipped_share(sound));
	j_set_real(heard, "swap_gain", swap_gain(sound));
	normalize(sound);

	struct frames frames = frames_of(sound);
	mark_voiced(&frames);
	store_loud_part(heard, &frames);
	store_loud_frames(heard, &frames);
	store_outline(heard, &frames);
	store_pauses(heard, &frames);
	store_loop(heard, &frames);
	store_ending(heard, sound, &frames);
	j_set_real(heard, "range_db", (double)fmaxf(frames.level - frames.background, 0));
	j_set_real(heard, "timbre_db", timbre_change(&frames));
	j_set_real(heard, "hum_db", (double)fmaxf(frames.level - frames.hum, 0));
	j_set_real(heard, "hum_hz", (double)frames.hum_hz);
	j_set_real(heard, "crowded_share", crowded_share(sound, &frames));
	j_set_int(heard, "clicks", count_clicks(sound, &frames));
	free(frames.all);
}
