#include "src/output/prometheus.h"

#define PREFIX "tts_preflight_"

static void put_escaped(FILE *f, const char *value)
{
	for (const char *s = printable(value); *s; s++) {
		if (*s == '\\' || *s == '"')
			fputc('\\', f);
		fputc(*s, f);
	}
}

const char *labels_of(const char *const *pairs)
{
	struct buffer b;
	FILE *f = buffer_begin(&b);
	const char *before = "";

	for (; pairs[0]; pairs += 2)
		if (pairs[1] && *pairs[1]) { /* Prometheus treats an empty label as absent. */
			fprintf(f, "%s%s=\"", before, pairs[0]);
			put_escaped(f, pairs[1]);
			fputc('"', f);
			before = ",";
		}
	return buffer_end(&b);
}

static json_t *series_of(json_t *metrics, const struct family *family)
{
	json_t *gathered = j_object(metrics, family->name);

	j_set_str(gathered, "help", family->help);
	return j_object(gathered, "series");
}

void metric_set(json_t *metrics, const struct family *family, const char *labels, double value)
{
	if (value >= 0 && !json_object_get(series_of(metrics, family), labels))
		metric_add(metrics, family, labels, value);
}

void metric_add(json_t *metrics, const struct family *family, const char *labels, double value)
{
	if (value < 0)
		return;

	json_t *series = series_of(metrics, family);
	j_set_real(series, labels, json_real_value(json_object_get(series, labels)) + value);
}

double metric_value(const json_t *root, const char *path)
{
	const json_t *value = j_get(root, path);

	if (json_is_boolean(value))
		return json_is_true(value);
	return j_real(root, path) > (double)NUMBER_MAX ? -1 : j_real(root, path);
}

void metric_set_all(json_t *metrics, const struct plain_metric *rows, const json_t *object,
		    const char *labels)
{
	for (const struct plain_metric *row = rows; row->path; row++)
		metric_set(metrics, &row->family, labels, metric_value(object, row->path));
}

void metrics_print(FILE *f, const json_t *metrics)
{
	const char *name, *labels;
	json_t *family, *value;

	json_object_foreach((json_t *)metrics, name, family) {
		fprintf(f, "# HELP " PREFIX "%s %s\n", name, j_str(family, "help"));
		fprintf(f, "# TYPE " PREFIX "%s gauge\n", name);
		json_object_foreach(j_get(family, "series"), labels, value)
			fprintf(f, PREFIX "%s%s %.15g\n", name, *labels ? text("{%s}", labels) : "",
				json_real_value(value));
	}
}
