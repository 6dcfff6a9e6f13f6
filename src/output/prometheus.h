/* Prints censuses and reports in the Prometheus text format. See tts-preflight-metrics(7). */
#pragma once

#include "lib/json.h"

void census_prometheus(FILE *f, const json_t *census);
void report_prometheus(FILE *f, const json_t *report);
void status_prometheus(FILE *f, const json_t *report);
void fleet_prometheus(FILE *f, const json_t *fleet);

/*
 * Helpers for the functions above. `metrics` is an object that collects the samples by metric
 * family, because the format requires each family to be contiguous and each series to be unique.
 * All metrics are gauges.
 */
struct family {
	const char *name; /* Without the "tts_preflight_" prefix. */
	const char *help;
};

/*
 * Formats a label set from alternating names and values, terminated by a NULL name. A label whose
 * value is NULL is omitted.
 */
const char *labels_of(const char *const *pairs);
#define LABELS(...) labels_of((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Record a sample. A negative value means unknown, and is omitted. If the series already has a
 * value, metric_set() keeps the old value and metric_add() adds to it.
 */
void metric_set(json_t *metrics, const struct family *family, const char *labels, double value);
void metric_add(json_t *metrics, const struct family *family, const char *labels, double value);

/*
 * Returns the number or boolean at `path` as a sample value, or a negative value for other types.
 */
double metric_value(const json_t *root, const char *path);

/* A metric whose value is the member at `path` of a JSON object. A NULL path terminates a table. */
struct plain_metric {
	const char *path;
	struct family family;
};
void metric_set_all(json_t *metrics, const struct plain_metric *rows, const json_t *object,
		    const char *labels);

/* Adds a sample for each of the six answers in a row of a report's "services". */
void metric_set_answers(json_t *metrics, const struct family *family, const json_t *row,
			const char *labels);

void metrics_print(FILE *f, const json_t *metrics);
