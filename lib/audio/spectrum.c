/* Measures the spectrum and pitch of each frame. KISS FFT is loaded on first use. */
#include <kissfft/kiss_fftr.h>

#include "lib/audio/speech-features.h"
#include "lib/dynlib.h"

/* Clips are resampled to this rate, so that results do not depend on their own sample rate. */
#define RATE 8000
#define HOP (RATE / FRAME_RATE)
#define WINDOW 400 /* in samples; three periods of the lowest-pitched voice */
#define HANN_POWER 0.375f
#define FFT_SIZE 512
#define BINS (FFT_SIZE / 2 + 1)
#define BIN(hz) ((int)(FFT_SIZE * (hz) / RATE))

#define BAND_STEP BIN(225)
/* The window function spreads a single frequency over this many bins on each side. */
#define LINE_WIDTH 3
/* Number of frames averaged to find a hum, because speech can briefly cancel the hum. */
#define HUM_FRAMES 8

/* Shortest pitch period, in samples (500 Hz). A higher pitch is found at twice its period. */
#define PERIOD_MIN 16
#define PERIODS 132 /* number of pitch periods tried, reaching down to 54 Hz */
#define PIECE 120   /* number of samples compared with those one period later */
/* The signal is limited to HARMONICS_TO, so using every third sample gives the same sums. */
#define PIECE_STEP 3
#define HARMONICS_FROM BIN(60)
#define HARMONICS_TO BIN(1200)
#define ENVELOPE_WIDTH BIN(300) /* half-width of the band that smooths the spectrum */
#define MIRRORED ENVELOPE_WIDTH /* number of bins below 0 Hz that power_around() can read */
#define ENVELOPE_FLOOR 1e-4f	/* as a fraction of the strongest bin's power */

static struct {
	__typeof__(kiss_fftr_alloc) *plan;
	__typeof__(kiss_fftr) *forward;
	__typeof__(kiss_fftri) *inverse;
} kissfft;

const char *spectrum_load(void)
{
	static const struct symbol symbols[] = {
		{ "kiss_fftr_alloc", &kissfft.plan },
		{ "kiss_fftr", &kissfft.forward },
		{ "kiss_fftri", &kissfft.inverse },
	};

	return dynlib_load("libkissfft-float.so.131", symbols, ARRAY_SIZE(symbols));
}

struct analyser {
	kiss_fftr_cfg forward, inverse;
	float window[WINDOW];
	float power[BINS]; /* power spectrum of the current frame; sums to the frame's variance */
	double summed[MIRRORED + BINS + 1]; /* cumulative sum of the cumulative sum of `power` */
	float recent[BINS];		    /* mean power spectrum of the last HUM_FRAMES frames */
	float steady[BINS];		    /* minimum of `recent` so far, per bin */
};

static void analyser_init(struct analyser *a)
{
	*a = (struct analyser){ .forward = must(kissfft.plan(FFT_SIZE, false, NULL, NULL)),
				.inverse = must(kissfft.plan(FFT_SIZE, true, NULL, NULL)) };
	for (int i = 0; i < WINDOW; i++)
		a->window[i] = (float)(1 - cos(2 * M_PI * (i + 0.5) / WINDOW)) / 2;
}

static void take_spectrum(struct analyser *a, const float *samples)
{
	float windowed[FFT_SIZE] = { 0 }, mean = 0, scale = 2 / (FFT_SIZE * WINDOW * HANN_POWER);
	kiss_fft_cpx spectrum[BINS];

	for (int i = 0; i < WINDOW; i++)
		mean += samples[i] * a->window[i];
	mean /= WINDOW / 2.0f;
	for (int i = 0; i < WINDOW; i++)
		windowed[i] = (samples[i] - mean) * a->window[i];
	kissfft.forward(a->forward, windowed, spectrum);
	for (int k = 0; k < BINS; k++)
		a->power[k] =
			(spectrum[k].r * spectrum[k].r + spectrum[k].i * spectrum[k].i) * scale;

	double sum = 0;
	for (int k = -MIRRORED; k < BINS; k++) {
		sum += (double)a->power[abs(k)];
		a->summed[MIRRORED + k + 1] = a->summed[MIRRORED + k] + sum;
	}
}

/*
 * Returns the power around a bin. The weights are triangular, so that a harmonic moves smoothly
 * from one band to the next. A triangular sum equals the second difference of the twice-summed
 * spectrum.
 */
static float power_around(const struct analyser *a, int centre, int width)
{
	const double *summed = a->summed + MIRRORED + centre;
	double sum = summed[width] - 2 * summed[0] + summed[-width];

	return sum > 0 ? (float)sum / (float)width : 0;
}

static int strongest_bin(const float *power)
{
	float most = power[0];
	int best = 0;

	for (int k = 1; k < BINS; k++)
		if (power[k] > most) {
			most = power[k];
			best = k;
		}
	return best;
}

/* Removes the strongest frequency from a spectrum and returns its power. */
static float remove_line(float *power)
{
	int centre = strongest_bin(power);
	float sum = 0;

	for (int64_t k = max64(centre - LINE_WIDTH, 0); k <= centre + LINE_WIDTH && k < BINS; k++) {
		sum += power[k];
		power[k] = 0;
	}
	return sum;
}

static float impurity(const float *spectrum)
{
	float power[BINS], lines, rest = 0;

	memcpy(power, spectrum, sizeof(power));
	lines = remove_line(power);
	lines += remove_line(power);
	for (int k = 0; k < BINS; k++)
		rest += power[k];
	return rest / (lines + rest + (float)POWER_MIN);
}

/*
 * Filters the samples so that the lower harmonics are equally strong. Otherwise, rumble or the
 * ringing of a formant would look as periodic as a voice.
 */
static void whiten(const struct analyser *a, const float *samples, float *white)
{
	float least = a->power[strongest_bin(a->power)] * ENVELOPE_FLOOR + (float)POWER_MIN;
	kiss_fft_cpx spectrum[BINS], flat[BINS] = { 0 };

	kissfft.forward(a->forward, samples, spectrum);
	for (int k = HARMONICS_FROM; k < HARMONICS_TO; k++) {
		float gain = 1 / sqrtf(power_around(a, k, ENVELOPE_WIDTH) / ENVELOPE_WIDTH + least);

		flat[k] = (kiss_fft_cpx){ spectrum[k].r * gain, spectrum[k].i * gain };
	}
	kissfft.inverse(a->inverse, flat, white);
}

/*
 * Finds a frame's pitch by normalized cross-correlation. The compared segment is short, so that a
 * quickly falling pitch can be tracked.
 */
static void measure_pitch(const struct analyser *a, const float *samples, struct frame *frame)
{
	float white[FFT_SIZE], products[PERIODS] = { 0 };
	const float *piece = white + (FFT_SIZE - PIECE - PERIODS / 2) / 2;
	float energy[PERIODS] = { 0 }, own = 0;

	whiten(a, samples, white);
	for (int i = 0; i < PIECE; i += PIECE_STEP) {
		const float *later = piece + i + PERIOD_MIN;

		own += piece[i] * piece[i];
		for (int p = 0; p < PERIODS; p++) {
			products[p] += piece[i] * later[p];
			energy[p] += later[p] * later[p];
		}
	}
	for (int p = 0; p < PERIODS; p++) {
		float match = products[p] / sqrtf(own * energy[p] + (float)POWER_MIN);

		if (match > frame->periodicity) {
			frame->periodicity = match;
			frame->period = (float)(PERIOD_MIN + p) / RATE;
		}
	}
}

/*
 * Tracks the minimum power of each frequency, which reveals a constant hum. `count` is the number
 * of frames so far, including the current one.
 */
static void track_steady(struct analyser *a, int64_t count)
{
	for (int k = 0; k < BINS; k++)
		a->recent[k] += a->power[k] / HUM_FRAMES;
	if (count % HUM_FRAMES != 0)
		return;
	for (int k = 0; k < BINS; k++) {
		if (count == HUM_FRAMES || a->recent[k] < a->steady[k])
			a->steady[k] = a->recent[k];
		a->recent[k] = 0;
	}
}

void measure_spectra(const struct sound *sound, struct frames *frames)
{
	_cleanup_free_ float *samples =
		must(calloc((size_t)(frames->n * HOP + FFT_SIZE), sizeof(*samples)));
	struct analyser a;

	resample(sound, &(struct sound){ samples + FFT_SIZE / 2, frames->n * HOP, RATE });
	analyser_init(&a);
	for (int64_t i = frames->first; i < frames->end; i++) {
		struct frame *frame = &frames->all[i];

		take_spectrum(&a, samples + i * HOP + (FFT_SIZE - WINDOW) / 2);
		track_steady(&a, i - frames->first + 1);
		for (int band = 0; band < BANDS; band++)
			frame->bands[band] =
				decibels(power_around(&a, (band + 1) * BAND_STEP, BAND_STEP));
		if (is_within(frames, i, VOICE_DB)) {
			frame->impurity = impurity(a.power);
			measure_pitch(&a, samples + i * HOP, frame);
		}
	}
	frames->hum_hz = (float)strongest_bin(a.steady) * RATE / FFT_SIZE;
	frames->hum = decibels(remove_line(a.steady));
	free(a.forward);
	free(a.inverse);
}
