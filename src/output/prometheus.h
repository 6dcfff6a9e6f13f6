/* A census, a report and a fleet in Prometheus's text format. See tts-preflight-metrics(7). */
#pragma once

#include "lib/json.h"

void census_prometheus(FILE *f, const json_t *census);
void report_prometheus(FILE *f, const json_t *report);
void status_prometheus(FILE *f, const json_t *report);
void fleet_prometheus(FILE *f, const json_t *fleet);

/*
 * The rest is for those. `metrics` is an object that gathers the samples by family, since the
 * format wants each family in one piece and each series once. All are gauges.
 */
struct family {
	const char *name; /* without the program's prefix */
	const char *help;
};

/* Names and values in turn, up to a NULL name. A NULL value leaves its label out. */
const char *labels_of(const char *const *pairs);
#define LABELS(...) labels_of((const char *const[]){ __VA_ARGS__, NULL })

/*
 * A negative value is unknown, and is left out. For a series that already has a value, metric_set()
 * keeps it and metric_add() adds to it.
 */
void metric_set(json_t *metrics, const struct family *family, const char *labels, double value);
void metric_add(json_t *metrics, const struct family *family, const char *labels, double value);

/* A number or a boolean as a sample; negative for anything else. */
double metric_value(const json_t *root, const char *path);

/* Metrics whose value is one member of an object. A NULL path ends the table. */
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
