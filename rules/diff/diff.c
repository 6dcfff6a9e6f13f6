#include "rules/diff/diff.h"

#include "lib/census/census.h"
#include "lib/number.h"
#include "rules/diff/fields.h"

/*
 * Sizes within 1/200 of each other count as equal, because the kernel reserves a slightly different
 * amount of RAM on each boot and sizes GTT from the rest.
 */
#define SIZE_TOLERANCE_DIVISOR 200
/* Two measurements of the same speed normally differ by less than this factor. */
#define SPEED_TOLERANCE 1.25

static const struct effect device_gone = {
	"regenerate", "a unit that was generated for this device does not start"
};
static const struct effect device_added = {
	"none",
	"generated units keep their device; a unit that passes all of /dev/dri may pick the new device"
};
static const struct effect node_gone = { "check",
					 "a backend that needs this device node cannot start" };
static const struct effect node_added = { "none", "no unit passes this device node yet" };
static const struct effect probe_recovered = { "none", "the probe works again" };

/* The same object in the old and the new census: the host, a device or a device node. */
struct pair {
	const json_t *old, *new;
};

struct comparison {
	json_t *result;
	struct pair census, device;
};

static json_t *add_entry(const struct comparison *c, const char *list, const char *what)
{
	json_t *entry = j_add_object(j_array(c->result, list));

	j_set_str(entry, "what", what);
	j_set_str(entry, "device", device_id(c->device.new ? c->device.new : c->device.old));
	return entry;
}

static void add_change(const struct comparison *c, const char *what, const char *old,
		       const char *new, struct effect effect)
{
	json_t *change = add_entry(c, "changes", what);

	j_set_str(change, "old", old);
	j_set_str(change, "new", new);
	j_set_str(change, "action", effect.action);
	j_set_str(change, "meaning", effect.meaning);
}

/* True if the probe saw everything, so that a value it did not report is absent and not unknown. */
static bool probe_was_complete(const json_t *census, const char *name)
{
	const json_t *probe = census_probe(census, name);

	if (streq(name, "vulkan"))
		J_FOREACH(driver, j_get(census, "vulkan.drivers"))
			if (contains(j_str(driver, "reason"), "asleep"))
				return false;
	/*
	 * A probe that ran and found nothing also has the status "skipped". Unlike a probe that
	 * never ran, it has added its member to the census.
	 */
	return j_is(probe, "status", "ok") ||
	       (j_is(probe, "status", "skipped") && j_get(census, name));
}

static const char *format_field(const struct diff_field *field, const json_t *value)
{
	if (!value)
		return NULL;
	if (field->show)
		return field->show(value);
	return endswith(field->path, "_bytes") ? format_size(j_int(value, "")) : j_show(value, "");
}

static bool same_size(const struct diff_field *field, struct pair pair)
{
	int64_t a = j_int(pair.old, field->path), b = j_int(pair.new, field->path);

	return endswith(field->path, "_bytes") && a >= 0 && b >= 0 &&
	       max64(a, b) - min64(a, b) <= max64(a, b) / SIZE_TOLERANCE_DIVISOR;
}

static void compare_fields(const struct comparison *c, const struct diff_field *fields,
			   struct pair pair, const char *prefix)
{
	for (const struct diff_field *field = fields; field->what; field++) {
		const char *old = format_field(field, j_get(pair.old, field->path));
		const char *new = format_field(field, j_get(pair.new, field->path));
		const char *what = text("%s%s", prefix, field->what);

		if ((!old && !new) || streq(old, new) || same_size(field, pair))
			continue;
		if ((old || probe_was_complete(c->census.old, field->probe)) &&
		    (new || probe_was_complete(c->census.new, field->probe)))
			add_change(c, what, old, new, field->effect);
		else
			add_entry(c, "uncompared", what);
	}
}

/* Compares measured speeds. Skips a speed unless both censuses measured it without interference. */
static void compare_speeds(const struct comparison *c, struct pair holder, const char *prefix)
{
	struct pair measured = { j_get(holder.old, "measured"), j_get(holder.new, "measured") };

	for (const struct diff_field *field = speed_fields; field->what; field++) {
		double old = j_real(measured.old, field->path),
		       new = j_real(measured.new, field->path);
		const char *what = text("%s%s", prefix, field->what);

		if (old <= 0 || new <= 0)
			continue;
		if (j_get(measured.old, "low") || j_get(measured.new, "low"))
			add_entry(c, "uncompared", what);
		else if (old > new *SPEED_TOLERANCE || new > old * SPEED_TOLERANCE)
			add_change(c, what, format_field(field, j_get(measured.old, field->path)),
				   format_field(field, j_get(measured.new, field->path)),
				   field->effect);
	}
}

/*
 * Returns the device node of `device` that corresponds to `node`. Nodes are matched by type, except
 * for FastRPC, which has two nodes of one type with fixed names.
 */
static const json_t *same_node(const json_t *device, const json_t *node)
{
	if (j_is(node, "type", "fastrpc"))
		return device_node_at(device, j_str(node, "path"));
	return device_node(device, j_str(node, "type"));
}

static void compare_nodes(const struct comparison *c)
{
	J_FOREACH(old, j_get(c->device.old, "nodes")) {
		const json_t *new = same_node(c->device.new, old);
		const char *type = text("%s ", j_show(old, "type"));

		if (new)
			compare_fields(c, node_fields, (struct pair){ old, new }, type);
		else
			add_change(c, text("%snode", type), j_str(old, "path"), NULL, node_gone);
	}
	J_FOREACH(new, j_get(c->device.new, "nodes"))
		if (!same_node(c->device.old, new))
			add_change(c, text("%s node", j_show(new, "type")), NULL,
				   j_str(new, "path"), node_added);
}

static void compare_device(const struct comparison *c)
{
	const char *driver = j_str(c->device.old, "driver");

	if (driver && !j_get(c->device.new, "driver")) {
		add_change(
			c, "driver", driver, NULL,
			(struct effect){ "check",
					 "no engine can use the device until its driver loads" });
		return;
	}
	compare_fields(c, device_fields, c->device, "");
	if (!j_is(c->device.new, "driver", driver))
		return;
	compare_fields(c, driver_fields, c->device, "");
	compare_speeds(c, c->device, "");
	compare_nodes(c);
}

static bool same_value(struct pair pair, const char *key)
{
	return json_equal(j_get(pair.old, key), j_get(pair.new, key));
}

static bool same_uuid(struct pair pair)
{
	return same_value(pair, "uuid");
}

static bool same_address(struct pair pair)
{
	return same_value(pair, "id") && (same_value(pair, "pci_id") || !j_get(pair.old, "pci_id"));
}

static bool same_model(struct pair pair)
{
	return same_value(pair, "pci_id") && same_value(pair, "revision");
}

/* Compares each pair of devices that `same` matches, and removes them from `gone` and `added`. */
static void match_devices(struct comparison c, json_t *gone, json_t *added,
			  bool (*same)(struct pair))
{
	for (size_t i = 0; i < json_array_size(gone);) {
		size_t k = 0;

		c.device.old = json_array_get(gone, i);
		while ((c.device.new = json_array_get(added, k)) && !same(c.device))
			k++;
		if (!c.device.new) {
			i++;
			continue;
		}
		compare_device(&c);
		json_array_remove(gone, i);
		json_array_remove(added, k);
	}
}

static void compare_devices(struct comparison c)
{
	json_auto_t *gone = json_copy(census_devices(c.census.old));
	json_auto_t *added = json_copy(census_devices(c.census.new));

	/* Devices are matched by the most reliable identifier first. */
	match_devices(c, gone, added, same_uuid);
	match_devices(c, gone, added, same_address);
	match_devices(c, gone, added, same_model);
	J_FOREACH(device, gone) {
		c.device = (struct pair){ device, NULL };
		add_change(&c, "device", device_full_label(device), NULL, device_gone);
	}
	J_FOREACH(device, added) {
		c.device = (struct pair){ NULL, device };
		add_change(&c, "device", NULL, device_full_label(device), device_added);
	}
}

static void compare_probes(const struct comparison *c)
{
	J_FOREACH(probe, j_get(c->census.new, "probes")) {
		const char *old =
			j_str(census_probe(c->census.old, j_str(probe, "name")), "status");
		const char *new = j_str(probe, "status"),
			   *what = text("%s probe", j_show(probe, "name"));

		if (streq(old, "ok") && in_words("failed timeout", new))
			add_change(c, what, old, new,
				   (struct effect){ "check", j_show(probe, "reason") });
		else if (streq(new, "ok") && in_words("failed timeout", old))
			add_change(c, what, old, new, probe_recovered);
	}
}

json_t *census_diff(const json_t *old, const json_t *new)
{
	const struct comparison c = {
		.result = json_pack("{si s[] s[]}", "schema_version", SCHEMA_VERSION, "changes",
				    "uncompared"),
		.census = { old, new },
	};
	const struct pair service = { j_get(old, "service"), j_get(new, "service") };

	compare_fields(&c, host_fields, c.census, "");
	compare_speeds(&c, (struct pair){ j_get(old, "host"), j_get(new, "host") }, "the CPU's ");
	if (streq(j_show(service.old, "user"), j_show(service.new, "user")))
		compare_fields(&c, service_fields, service, "");
	else
		add_entry(&c, "uncompared", "the service's account");
	compare_devices(c);
	compare_probes(&c);
	return c.result;
}
