#include "src/output/fleet-text.h"

#include <inttypes.h>

#include "lib/number.h"
#include "src/output/output.h"
#include "src/output/report-text.h"
#include "src/output/report.h"

#define NAMES_SHOWN 8

const json_t *fleet_first_cause(const json_t *row)
{
	const json_t *findings = j_get(row, "findings");

	return j_find(findings, "status", "fail")	     ?:
		       j_find(findings, "status", "unknown") ?:
							       j_find(findings, "status", "warn");
}

/*
 * Returns a new array of names to display. A host whose name is missing or not unique is shown by
 * the path of its census file.
 */
static json_t *names_of(const json_t *hosts)
{
	json_auto_t *shared = json_object();
	json_t *names = json_array();

	J_FOREACH(row, hosts)
		json_object_set_new(shared, j_show(row, "host"),
				    json_boolean(json_object_get(shared, j_show(row, "host"))));
	J_FOREACH(row, hosts) {
		bool unique = j_get(row, "host") &&
			      json_is_false(json_object_get(shared, j_show(row, "host")));

		j_add_str(names, j_str(row, unique ? "host" : "file"));
	}
	return names;
}

static const char *age_of(const json_t *fleet, const json_t *row)
{
	int64_t minutes = max64(j_int(fleet, "time") - j_int(row, "census_time"), 0) / 60,
		hours = minutes / 60;

	if (!j_get(row, "census_time"))
		return "-";
	return text("%" PRId64 " %s%s",
		    hours >= 48 ? hours / 24 :
		    hours >= 2	? hours :
				  minutes,
		    hours >= 48 ? "days" :
		    hours >= 2	? "h" :
				  "min",
		    j_true(row, "stale") ? ", stale" : "");
}

static const char *verdict_of(const json_t *row)
{
	const json_t *cause = fleet_first_cause(row);

	if (j_get(row, "error"))
		return "unreadable";
	if (!j_is(row, "verdict", "ready"))
		return text("not ready: %s", either(j_str(cause, "rule"), "nothing was checked"));
	if (!cause)
		return "ready";
	return text(j_is(cause, "status", "unknown") ? "ready, but %s is unknown" :
						       "ready, but %s has a warning",
		    j_show(cause, "rule"));
}

static void put_hosts(FILE *f, const json_t *fleet, const json_t *names)
{
	json_auto_t *rows = json_array();

	J_FOREACH(row, j_get(fleet, "hosts")) {
		const json_t *plan = j_get(row, "plan");

		table_row(
			rows, j_at(names, J_INDEX(row)), age_of(fleet, row),
			either(j_str(row, "device_name"),
			       either(j_str(plan, "device"), j_get(plan, "backend") ? "CPU" : "-")),
			j_get(plan, "headroom_bytes") ? format_size(j_int(plan, "headroom_bytes")) :
							"-",
			j_get(plan, "forecast") ? text("RTF %.2f", j_real(plan, "forecast.rtf")) :
						  "-",
			verdict_of(row), NULL);
	}
	put_table(f, "HOST,AGE,DEVICE,HEADROOM,SPEED,VERDICT", rows);
	fputc('\n', f);
}

static void count_fault(json_t *faults, json_t *finding, const char *host)
{
	const char *key = text("%s %s", j_show(finding, "status"), j_show(finding, "rule"));

	if (!json_object_get(faults, key))
		json_object_set_new(faults, key,
				    json_pack("{sO s[]}", "finding", finding, "hosts"));

	json_t *hosts = j_get(json_object_get(faults, key), "hosts");
	if (!streq(j_at(hosts, json_array_size(hosts) - 1), host))
		j_add_str(hosts, host);
}

/*
 * Prints a problem once, with the hosts that have it. The message and the fix are taken from the
 * first host, so the figures may differ on the others.
 */
static void put_fault(FILE *f, const json_t *fault, const struct request *request)
{
	const json_t *hosts = j_get(fault, "hosts");
	size_t n = json_array_size(hosts);
	json_auto_t *shown = json_array(), *finding = json_copy(j_get(fault, "finding"));

	J_FOREACH_STR(host, hosts)
		if (request->verbose || J_INDEX(host) < NAMES_SHOWN)
			j_add_str(shown, host);
	put_line(f, "%zu host%s: %s%s", n, n == 1 ? "" : "s", j_join(shown, ", "),
		 n > json_array_size(shown) ? ", ..." : "");
	if (n > 1)
		j_set_str(finding, "message",
			  text("on %s: %s", j_at(hosts, 0), j_show(finding, "message")));
	finding_print(f, finding, request);
	fputc('\n', f);
}

static void put_faults(FILE *f, const json_t *hosts, const json_t *names,
		       const struct request *request)
{
	static const char *const worst_first[] = { "fail", "unknown", "warn" };
	json_auto_t *faults = json_object();
	const char *key;
	json_t *fault;

	FOREACH_ROW(status, worst_first)
		J_FOREACH(row, hosts)
			J_FOREACH(finding, j_get(row, "findings"))
				if (j_is(finding, "status", *status) &&
				    (request->verbose || streq(*status, "fail") ||
				     finding == fleet_first_cause(row)))
					count_fault(faults, finding, j_at(names, J_INDEX(row)));
	json_object_foreach(faults, key, fault)
		put_fault(f, fault, request);
}

void fleet_print(FILE *f, const json_t *fleet, const struct request *request)
{
	const json_t *hosts = j_get(fleet, "hosts");
	json_auto_t *names = names_of(hosts);
	size_t ready = 0;

	put_hosts(f, fleet, names);
	put_faults(f, hosts, names, request);
	J_FOREACH(row, hosts) {
		ready += j_is(row, "verdict", "ready");
		if (j_get(row, "error"))
			put_line(f, "Unreadable: %s", j_show(row, "error"));
	}
	put_line(f, "Ready for %s: %zu of %zu.", j_show(fleet, "engine"), ready,
		 json_array_size(hosts));
	if (ready > 0)
		put_line(
			f,
			"Not checked: anything that a census does not record, such as the image, mounts and ports (run check on %s).",
			j_at(names, 0));
}
