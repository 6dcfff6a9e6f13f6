#include "probes/live/journal.h"

#include "lib/child.h"
#include "lib/dynlib.h"
#include "lib/pool.h"
#include "probes/probe.h"

#define SD_JOURNAL_LOCAL_ONLY 1
#define LINE_MAX_BYTES 2048
#define INVOCATION "_SYSTEMD_INVOCATION_ID"

typedef struct sd_journal sd_journal;

static struct {
	int (*open)(sd_journal **ret, int flags);
	int (*add_match)(sd_journal *j, const void *data, size_t size);
	void (*flush_matches)(sd_journal *j);
	int (*seek_head)(sd_journal *j);
	int (*seek_tail)(sd_journal *j);
	int (*next)(sd_journal *j);
	int (*previous)(sd_journal *j);
	int (*get_data)(sd_journal *j, const char *field, const void **data, size_t *size);
} sd;

#define SYMBOL(name)                          \
	{                                     \
		"sd_journal_" #name, &sd.name \
	}

static const char *field(sd_journal *j, const char *name)
{
	const void *data;
	size_t size, skipped = strlen(name) + 1;

	if (sd.get_data(j, name, &data, &size) < 0 || size < skipped)
		return "";
	return text("%.*s", (int)min64((int64_t)(size - skipped), LINE_MAX_BYTES),
		    (const char *)data + skipped);
}

static void match(sd_journal *j, const char *name, const char *value)
{
	if (value)
		sd.add_match(j, text("%s=%s", name, value), 0);
}

/*
 * Writes a log message with non-ASCII bytes replaced by "?", since JSON needs valid UTF-8. Escape
 * characters are kept, so that colour codes can still be recognized.
 */
static void put_message(FILE *f, const char *message)
{
	for (const char *s = message; *s; s++)
		fputc((unsigned char)*s < 0x80 ? *s : '?', f);
	if (!endswith(message, "\n"))
		fputc('\n', f);
}

static const char *read_unit(sd_journal *j, const json_t *wanted, const char *boot)
{
	LIST(const char) newest_first = { 0 };
	const char *run = NULL;
	int64_t runs = 0;
	struct buffer b;
	FILE *f = buffer_begin(&b);

	sd.flush_matches(j);
	match(j, "_BOOT_ID", boot);
	match(j, j_get(wanted, "uid") ? "_SYSTEMD_USER_UNIT" : "_SYSTEMD_UNIT",
	      j_show(wanted, "unit"));
	match(j, "_SYSTEMD_OWNER_UID", j_get(wanted, "uid") ? j_show(wanted, "uid") : NULL);
	sd.seek_tail(j);
	while (newest_first.n < RUN_LINES_MAX && sd.previous(j) > 0) {
		if (*field(j, INVOCATION) && !streq(run, field(j, INVOCATION)) &&
		    runs++ == j_int(wanted, "runs"))
			break;
		run = *field(j, INVOCATION) ? field(j, INVOCATION) : run;
		LIST_APPEND(newest_first, field(j, "MESSAGE"));
	}
	/*
	 * In a long log, also read the first lines of the run, because an engine reports its device
	 * at startup.
	 */
	if (newest_first.n == RUN_LINES_MAX && run) {
		match(j, INVOCATION, run);
		sd.seek_head(j);
		for (int i = 0; i < RUN_LINES_MAX && sd.next(j) > 0; i++)
			put_message(f, field(j, "MESSAGE"));
	}
	for (size_t i = newest_first.n; i-- > 0;)
		put_message(f, newest_first.items[i]);
	return buffer_end(&b);
}

static json_t *read_units(const void *wanted)
{
	static const struct symbol symbols[] = { SYMBOL(open),		SYMBOL(add_match),
						 SYMBOL(flush_matches), SYMBOL(seek_head),
						 SYMBOL(seek_tail),	SYMBOL(next),
						 SYMBOL(previous),	SYMBOL(get_data) };
	const char *problem = dynlib_load("libsystemd.so.0", symbols, ARRAY_SIZE(symbols));
	json_auto_t *parts = j_split(probe_read("/proc/sys/kernel/random/boot_id"), "-");
	json_t *result = json_pack("{s[]}", "logs");
	sd_journal *j = NULL;
	int error = problem ? 0 : -sd.open(&j, SD_JOURNAL_LOCAL_ONLY);

	j_set_str(result, "error", error > 0 ? strerror(error) : problem);
	J_FOREACH(one, j ? wanted : NULL)
		j_add_str(j_get(result, "logs"),
			  read_unit(j, one, j_at(parts, 0) ? j_join(parts, "") : NULL));
	return result;
}

json_t *journal_read(const json_t *wanted, double timeout, const char **ret_problem)
{
	json_auto_t *result = child_json(
		child_start(&(struct child_spec){ "the journal", timeout, .function = read_units,
						  .argument = wanted }),
		ret_problem);

	*ret_problem = either(*ret_problem, pool_string(j_str(result, "error")));
	return *ret_problem ? NULL : json_incref(j_get(result, "logs"));
}
