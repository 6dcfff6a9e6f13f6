/* Checks that a container started at boot waits for its device to appear. */
#include "lib/number.h"
#include "rules/checks/container/advice.h"
#include "rules/container/exposure.h"
#include "rules/judge.h"
#include "rules/plan/container.h"
#include "rules/user-files.h"

#define CDI_AT_BOOT_SINCE "28.2" /* Docker version that restarts CDI containers at boot. */
#define DOCKER_DROPIN "/etc/systemd/system/docker.service.d"

static bool daemon_waits(const struct host *host)
{
	J_FOREACH_STR(unit, j_get(host_runtime_facts(host), "after"))
		if (in_globs("*.device,nvidia-*.service,systemd-udev-settle.service", unit))
			return true;
	return false;
}

static void fix_daemon_order(json_t *finding, const struct binding *binding, const json_t *device)
{
	const char *unit =
		link_device_unit(device_link(binding->container->name, j_show(device, "kind")));
	json_t *way = fix(
		finding, "root",
		"make Docker wait for the device, which delays every container while the device is missing");

	fix_link_rule(way, binding, device);
	fix_command(way, "sudo mkdir -p " DOCKER_DROPIN);
	fix_command(way,
		    "printf '[Unit]\\nWants=%s\\nAfter=%s\\n' | sudo tee " DOCKER_DROPIN "/%s.conf",
		    unit, unit, unit);
}

/*
 * Checks a container that Docker's restart policy starts at boot. The daemon makes only one attempt
 * at boot, whatever the policy.
 */
static void judge_restart_policy(const struct binding *binding, struct findings *out,
				 const struct exposed_device *exposed)
{
	const struct host *host = binding->host;
	const json_t *device = out->device;
	json_t *finding;

	/*
	 * NVIDIA's container toolkit loads the driver itself, so there is no need to wait for it.
	 */
	if (!host->runtime->daemon || !exposed || (exposed->request && is_nvidia(device)))
		return;
	if (exposed->by_cdi) {
		if (!version_below(host_runtime_version(host), CDI_AT_BOOT_SINCE))
			return;
		finding = warn(out,
			       "Docker %s does not restart a container with a CDI device at boot",
			       host_runtime_version(host));
		fix(finding, "root restart", "upgrade to Docker " CDI_AT_BOOT_SINCE " or later");
	} else if (daemon_waits(host)) {
		pass(out, "Docker waits for a device at boot");
		return;
	} else {
		finding = found(
			out, binding->speech ? "warn" : "pass",
			"if the driver of %s loads after Docker has started, the container fails once and is never retried",
			device_label(device));
		if (!binding->speech)
			as_advice(finding);
	}
	fix(finding, "root",
	    "start the container from a systemd unit that waits for the device; \"tts-preflight generate --runtime docker\" writes one");
	if (!exposed->by_cdi && !host->user && node_type_of(device_compute_node(device))->numbered)
		fix_daemon_order(finding, binding, device);
}

static void judge_wait(const struct binding *binding, struct findings *out)
{
	const struct container *container = binding->container;
	const json_t *device = out->device = binding_device(binding);
	const json_t *node = device_compute_node(device);
	const struct exposed_device *exposed = exposed_find(binding, device);

	/* In an LXC container, the device nodes exist before any service starts. */
	if (!node || !container->wanted_by.written || j_get(binding->host->census, "host.lxc"))
		return;
	at_origin(out, &container->wanted_by.origin);
	if (!container->service) {
		judge_restart_policy(binding, out, exposed);
		return;
	}
	if (container->waits_for_device) {
		pass(out, "the unit waits for its device at boot");
		return;
	}
	/*
	 * Restarting helps only if a missing device makes the start fail. A mapping of a whole
	 * directory does not, because the directory can exist before the device does.
	 */
	if (container->retries && exposed && exposed->by_name && !exposed->by->mapping->optional) {
		pass(out, "the unit is restarted until its device appears");
		return;
	}

	const char *path = either(usable_link(binding, device, node), j_show(node, "path"));
	const char *unit = link_device_unit(device_link(container->name, j_show(device, "kind")));
	const char *message =
		text("the unit starts at boot without waiting for %s, whose driver may load later",
		     device_label(device));
	/* For a service that is not a text-to-speech engine, this is only advice. */
	json_t *finding = binding->speech ? warn(out, "%s", message) : advise(out, "%s", message);

	if (node_type_of(node)->numbered)
		fix_link_rule(fix_unit_line(finding, binding, "Unit",
					    text("Wants=%s\nAfter=%s", unit, unit),
					    ", and have udev create that device unit"),
			      binding, device);
	if (!node_type_of(node)->numbered || !j_is(node, "path", path))
		fix_unit_line(finding, binding, "Service",
			      text("ExecStartPre=/usr/bin/test -e %s%s", path,
				   container->retries ? "" : "\nRestart=on-failure\nRestartSec=15"),
			      "");
}

const struct rule boot_rules[] = {
	{ "unit.wait", &question_device, RULE_CONTAINER, { .binding = judge_wait } },
	{},
};
