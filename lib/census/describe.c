#include "lib/census/describe.h"

#include "lib/number.h"

#define HOLDERS_SHOWN 5

const char *describe_file(const json_t *file)
{
	if (!j_get(file, "mode"))
		return text("%s (%s)", j_show(file, "path"),
			    j_false(file, "present") ? "missing" : "not seen");
	return text("%s (%s:%s %s%s)", j_show(file, "path"),
		    either(j_str(file, "owner"), j_show(file, "uid")),
		    either(j_str(file, "group"), j_show(file, "gid")), j_show(file, "mode"),
		    j_count(file, "acl") ? ", with an ACL" : "");
}

const char *describe_process(const json_t *process)
{
	const char *name = either(j_str(process, "name"), "a process");
	const char *pid = j_show(process, "pid");

	if (j_str(process, "unit"))
		return text("%s (pid %s, %s)", name, pid, j_str(process, "unit"));
	if (j_get(process, "container"))
		return text("%s (pid %s, container %s)", name, pid, j_show(process, "container"));
	return text("%s (pid %s)", name, pid);
}

const char *describe_tenant(const json_t *tenant)
{
	json_auto_t *held = json_array();

	if (j_int(tenant, "vram_bytes") > 0)
		j_add_str(held, text("%s of VRAM", format_size(j_int(tenant, "vram_bytes"))));
	if (j_int(tenant, "evicted_vram_bytes") > 0)
		j_add_str(held, text("%s evicted from VRAM",
				     format_size(j_int(tenant, "evicted_vram_bytes"))));
	if (j_int(tenant, "gtt_bytes") > 0)
		j_add_str(held, text("%s of GTT", format_size(j_int(tenant, "gtt_bytes"))));
	if (j_int(tenant, "engine_ns") > 0)
		j_add_str(held, text("%.1f s of engine time", j_real(tenant, "engine_ns") / 1e9));
	return text("%s%s%s", describe_process(tenant), json_array_size(held) ? " with " : "",
		    j_join(held, " and "));
}

static int64_t held_bytes(const json_t *tenant)
{
	/* Memory evicted from VRAM may also be counted as GTT, so do not add the two. */
	return add_known(j_int(tenant, "vram_bytes"),
			 max64(j_int(tenant, "gtt_bytes"), j_int(tenant, "evicted_vram_bytes")));
}

static int largest_first(const json_t *a, const json_t *b)
{
	return (held_bytes(a) < held_bytes(b)) - (held_bytes(a) > held_bytes(b));
}

const char *describe_holders(const json_t *device)
{
	json_auto_t *holders = json_array();
	json_auto_t *words = json_array();

	J_FOREACH(tenant, j_get(device, "tenants"))
		if (held_bytes(tenant) > 0)
			json_array_append(holders, tenant);
	j_sort(holders, largest_first);
	J_FOREACH(holder, holders)
		if (J_INDEX(holder) < HOLDERS_SHOWN)
			j_add_str(words, text("%s %s", describe_process(holder),
					      format_size(held_bytes(holder))));
	if (json_array_size(holders) > HOLDERS_SHOWN)
		j_add_str(words, text("%zu more", json_array_size(holders) - HOLDERS_SHOWN));
	return json_array_size(words) ? j_join(words, ", ") : NULL;
}

static const char *describe_age(double seconds)
{
	if (seconds < 120)
		return text("%.0f s", seconds);
	return seconds < 7200 ? text("%.0f min", seconds / 60) : text("%.1f h", seconds / 3600);
}

static const char *describe_lock_holder(const json_t *holder)
{
	const json_t *devices = j_get(holder, "devices");
	const char *s = describe_process(holder);

	if (j_real(holder, "age_seconds") >= 0)
		s = text("%s, %s old", s, describe_age(j_real(holder, "age_seconds")));
	if (!devices)
		return text("%s, whose open files cannot be seen", s);
	return text("%s, which has %s open", s,
		    json_array_size(devices) ? j_join(devices, " and ") : "no device");
}

const char *describe_lock(const json_t *lock)
{
	json_auto_t *holders = json_array();
	json_auto_t *waiters = json_array();

	if (j_false(lock, "held"))
		return text("%s is free", j_show(lock, "path"));
	if (!j_true(lock, "held"))
		return text("%s cannot be checked: %s", j_show(lock, "path"),
			    either(j_str(lock, "error"), "no /proc/locks"));
	J_FOREACH(holder, j_get(lock, "holders"))
		j_add_str(holders, describe_lock_holder(holder));
	J_FOREACH(waiter, j_get(lock, "waiters"))
		j_add_str(waiters, describe_process(waiter));
	return text("%s is held by %s%s%s", j_show(lock, "path"),
		    json_array_size(holders) ? j_join(holders, " and by ") :
					       "a process that cannot be seen",
		    json_array_size(waiters) ? "; waiting: " : "", j_join(waiters, ", "));
}

const char *describe_validation(const json_t *validation)
{
	const char *status = j_str(validation, "status");
	json_auto_t *words = json_array();

	j_add_str(words, j_str(validation, "reason"));
	J_FOREACH(test, j_get(validation, "tests")) {
		const char *s = text("%s %s", j_show(test, "name"), j_show(test, "status"));

		if (j_count(test, "log") > 0)
			s = text("%s (%s)", s, j_join(j_get(test, "log"), "; "));
		j_add_str(words, s);
	}
	if (!in_words("passed failed", status))
		status = "could not test";
	return text("%s: %s", status, j_join(words, "; "));
}
