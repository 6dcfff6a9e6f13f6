/* A unit, observed as "unit" (see unit-intent.h): does it get its device, on every boot? */
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/checks/udev/match.h"
#include "rules/container/cdi.h"
#include "rules/container/unit-intent.h"
#include "rules/judge.h"
#include "rules/plan/launch.h"
#include "rules/written.h"

#define OPTIONAL_SINCE "4.6"
#define GPUS_SINCE "5.0"

#define FOREACH_PASS(pass, plan) J_FOREACH(pass, j_get(view_of(plan), "passes"))

/* A link to a node that Podman can take, the unit's own before any other; or NULL. */
static const char *usable_link(const json_t *node, const char *own)
{
	const char *link = j_str(node, "foreseen_link");

	J_FOREACH_STR(other, j_get(node, "links"))
		if (streq(other, own) || (!link && !contains(other, ":")))
			link = other;
	return link;
}

static const char *in_place_of(const json_t *pass)
{
	return pass ? text("in place of %s", option_text(pass)) : "under [Container]";
}

static void fix_cdi(json_t *finding, const struct plan *plan, const json_t *device,
		    const json_t *pass)
{
	const char *name = either(cdi_name(plan->host.census, device), CDI_NVIDIA "=all");
	bool known = cdi_entry(plan->host.census, name);
	json_t *way = fix_line(finding, known ? "" : "root", text("AddDevice=%s", name),
			       text("%s, for %s", in_place_of(pass), device_label(device)));

	if (!known)
		fix_command(
			way, "sudo nvidia-ctk cdi generate --output=%s",
			shell_quote(either(j_str(cdi_spec(plan->host.census, CDI_NVIDIA), "path"),
					   "/etc/cdi/nvidia.yaml")));
}

/* Adds the line that passes a device by a name that holds, and the rule that gives it one. */
static void fix_passing(json_t *finding, const struct plan *plan, const json_t *device,
			const json_t *pass)
{
	const json_t *node = device_main_node(device);
	const char *own = launch_link(plan->unit, j_show(device, "kind")),
		   *link = usable_link(node, own);
	bool moves = node_numbering(node) && node_rivals(plan->host.census, node) > 1;

	if (device_needs_cdi(device)) {
		fix_cdi(finding, plan, device, pass);
	} else if (!node) {
		fix(finding, "", "it has no node yet; \"tts-preflight check --device %s\" says why",
		    device_id(device));
	} else if (link || !moves) {
		fix_line(finding, "", text("AddDevice=%s", either(link, j_show(node, "path"))),
			 text("%s, for %s", in_place_of(pass), device_label(device)));
	} else {
		fix_udev_rule(fix_line(finding, "", text("AddDevice=%s", own),
				       text("%s, and have udev link it to %s", in_place_of(pass),
					    device_id(device))),
			      path_name(own), device, node,
			      text("SYMLINK+=\"%s\", TAG+=\"systemd\"", path_name(own)));
		if (j_is(finding, "status", "fail"))
			fix_line(finding, "", text("AddDevice=%s", j_show(node, "path")),
				 "there, which holds until the nodes are renumbered");
	}
}

/* The same for the device that is meant, or else for each that could be. */
static void fix_offers(json_t *finding, const struct plan *plan, const json_t *pass)
{
	const json_t *view = view_of(plan), *meant = j_get(pass, "intended");

	if (j_get(view, "meant.device"))
		meant = j_get(view, "meant.device");
	if (meant)
		fix_passing(finding, plan, meant, pass);
	else
		J_FOREACH(device, j_get(view, "offers"))
			fix_passing(finding, plan, device, pass);
	if (!j_get(finding, "fix"))
		fix(finding, "",
		    "this host has no device for it; \"tts-preflight check\" says why");
}

/* Why Podman will not get a device from a pass, or NULL. */
static const char *path_fault(const struct plan *plan, const json_t *pass)
{
	const char *source = j_str(pass, "source"),
		   *podman = j_str(plan->host.census, "podman.version");

	if (j_true(pass, "optional") && version_below(podman, OPTIONAL_SINCE))
		return text("a leading - needs Podman " OPTIONAL_SINCE ", and this is %s", podman);
	if (j_is(pass, "option", "gpus") && version_below(podman, GPUS_SINCE))
		return text("Podman %s accepts --gpus and ignores it", podman);
	if (j_true(pass, "malformed"))
		return text("Podman cuts it at each colon, quoted or not, and looks for %s",
			    source);
	if (j_true(pass, "optional"))
		return NULL;
	if (j_true(pass, "missing"))
		return j_true(pass, "cdi") ?
			       "no CDI spec in /etc/cdi or /var/run/cdi has that name" :
			       text("%s does not exist", source);
	if (source && *source != '/' && !j_true(pass, "cdi"))
		return "it is neither an absolute path nor a CDI name";
	if (j_true(pass, "directory") && !j_true(pass, "mount") && contains(source, "by-path"))
		return "the directory holds only links, and Podman passes only nodes";
	return NULL;
}

static void judge_path(const struct plan *plan, struct findings *out)
{
	bool served = view_is_served(view_of(plan));

	FOREACH_PASS(pass, plan) {
		const char *fault = j_true(pass, "accelerator") ? path_fault(plan, pass) : NULL;

		if (fault) {
			json_t *finding = fail(at(out, pass), "%s gives no device: %s",
					       option_text(pass), fault);

			if (served && !j_get(pass, "intended") && !j_get(pass, "reaches"))
				fix(finding, "",
				    "remove it; the unit's device comes in by another line");
			else
				fix_offers(finding, plan, pass);
		} else if (j_true(pass, "mount") && j_true(pass, "accelerator") &&
			   !j_true(pass, "everything") && !plan->host.user &&
			   !j_true(view_of(plan), "lifts_device_filter")) {
			fix_offers(
				warn(at(out, pass),
				     "%s shows the node, but a rootful container's device filter may keep it shut",
				     option_text(pass)),
				plan, pass);
		} else if (j_get(pass, "unknown") &&
			   (j_true(pass, "accelerator") || !j_get(pass, "source"))) {
			unknown(at(out, pass), "where %s leads is unknown: %s", option_text(pass),
				j_str(pass, "unknown"));
		}
	}
}

static void judge_optional(const struct plan *plan, struct findings *out)
{
	bool served = view_is_served(view_of(plan));

	FOREACH_PASS(pass, plan) {
		const char *line = j_true(pass, "optional") ?
					   text("AddDevice=%s", j_str(pass, "value") + 1) :
					   NULL;

		if (!line || !j_true(pass, "accelerator") || path_fault(plan, pass))
			continue;
		if (j_true(pass, "dropped"))
			fix_line(
				fail(at(out, pass),
				     "%s is always left out: Quadlet looks for a file of that very name",
				     option_text(pass)),
				"", line, in_place_of(pass));
		else if (j_true(pass, "missing") && !served)
			fix_offers(
				fail(at(out, pass),
				     "%s does not exist, and the - lets the container start without it",
				     j_str(pass, "source")),
				plan, pass);
		else if (j_true(pass, "missing"))
			skip(at(out, pass), "%s is optional, and not on this host",
			     j_str(pass, "source"));
		else
			fix_line(
				warn(at(out, pass),
				     "the - starts the container without %s whenever that is absent as the units are generated",
				     j_str(pass, "source")),
				"", line, in_place_of(pass));
	}
}

static void judge_served(const struct plan *plan, struct findings *out, const json_t *target,
			 const json_t *reach)
{
	const json_t *pass = j_get(reach, "pass");
	const struct backend *backend = backend_by_name(j_str(target, "backend"));
	json_auto_t *nodes = target_nodes(target);
	json_t *finding = NULL;

	J_FOREACH(node, nodes)
		if (!reach_has(reach, node) && !j_false(node, "present") &&
		    j_get(view_of(plan), "backend")) {
			finding =
				fail(at(out, pass), "%s needs %s as well",
				     backend ? backend->title : "the device", j_show(node, "path"));
			fix_line(finding, "", text("AddDevice=%s", j_show(node, "path")),
				 "under [Container]");
		}
	if (device_needs_cdi(out->device) && !j_true(reach, "cdi"))
		fix_cdi(warn(at(out, pass),
			     "NVIDIA's nodes are passed by hand, so the image must have the libraries of the host's very driver"),
			plan, out->device, pass);
	else if (!finding)
		finding = pass(at(out, pass), "%s passes %s%s", option_text(pass),
			       device_label(out->device),
			       j_get(pass, "pending") ?
				       text(", once %s is installed", j_str(pass, "pending")) :
				       "");
	J_FOREACH(other, j_get(view_of(plan), "reached"))
		if (j_get(view_of(plan), "meant") && j_true(view_of(plan), "speech") &&
		    other != reach && j_true(other, "named") && reach_serves(other) &&
		    j_is(out->device, "kind", j_str(other, "device.kind")))
			fix_passing(warn(at(out, j_get(other, "pass")),
					 "%s brings %s in too, and the engine may pick that one",
					 option_text(j_get(other, "pass")),
					 device_label(j_get(other, "device"))),
				    plan, out->device, j_get(other, "pass"));
}

/* Something that the unit passes in place of what it should: the named before the rest. */
static const json_t *wrong_reach(const json_t *view)
{
	const json_t *wrong = NULL;

	J_FOREACH(reach, j_get(view, "reached"))
		if (j_get(reach, "pass") &&
		    (!wrong || j_true(reach, "named") > j_true(wrong, "named")))
			wrong = reach;
	return wrong;
}

static const char *why_wrong(const json_t *view, const json_t *reach)
{
	const json_t *device = j_get(reach, "device"), *meant = j_get(view, "meant.device");
	const char *path = device_needs_cdi(meant) ? NULL : j_str(device_main_node(meant), "path");
	const char *instead = !meant || meant == device ?
				      "" :
				      text(", not %s%s", device_label(meant),
					   path ? text(", which is %s on this boot", path) : "");

	if (device_needs_cdi(device) && !reach_serves(reach))
		return text(
			"the NVIDIA card %s%s; a DRM node alone is of no use without its driver's libraries",
			device_label(device), instead);
	if (!reach_serves(reach))
		return text("only the display node of %s%s", device_label(device), instead);
	if (*instead || !j_get(view, "backend"))
		return text("%s%s", device_label(device), instead);
	return text("%s, which does not go with %s", device_label(device),
		    either(j_str(view, "backend.why"), j_str(view, "backend.name")));
}

/* Whether unit.path or unit.optional has said why no device comes in, or that it cannot tell. */
static bool failure_is_told(const struct plan *plan)
{
	FOREACH_PASS(pass, plan)
		if (j_true(pass, "accelerator") ?
			    j_true(pass, "missing") || j_true(pass, "dropped") ||
				    j_get(pass, "unknown") || path_fault(plan, pass) :
			    !j_get(pass, "source"))
			return true;
	return false;
}

static void judge_unserved(const struct plan *plan, struct findings *out)
{
	const json_t *view = view_of(plan), *wrong = wrong_reach(view),
		     *pass = j_get(wrong, "pass");
	const json_t *elsewhere = view_option(view, "pod");
	bool wanted = out->device || view_passes_accelerator(view) || j_get(view, "backend");

	if (!elsewhere && (!out->device || device_needs_cdi(out->device)))
		elsewhere = view_variable(view, "NVIDIA_VISIBLE_DEVICES");
	if (failure_is_told(plan) && !j_true(wrong, "named"))
		return;
	if (elsewhere && (wanted || j_true(view, "speech")))
		unknown(at(out, elsewhere),
			"the unit passes no usable device itself, and what %s brings in is unknown",
			option_text(elsewhere));
	else if (wanted && pass)
		fix_offers(fail(at(out, pass), "%s passes %s", option_text(pass),
				why_wrong(view, wrong)),
			   plan, pass);
	else if (wanted)
		fix_offers(fail(at(out, j_get(view, "backend.entry")), "the unit does not pass %s",
				out->device ? device_label(out->device) : "a GPU or NPU"),
			   plan, NULL);
	else if (j_true(view, "speech") && j_count(view, "offers") > 0)
		fix_offers(
			warn(out,
			     "the unit passes no GPU or NPU, so the engine runs on the CPU; if that is meant, say --backend cpu"),
			plan, NULL);
	else
		skip(out, "the unit passes no GPU or NPU");
}

static void judge_device(const struct plan *plan, struct findings *out)
{
	const json_t *view = view_of(plan);

	J_FOREACH(target, j_get(view, "targets")) {
		const json_t *reach = view_reached(view, j_get(target, "device"));

		out->device = j_get(target, "device");
		if (reach_serves(reach))
			judge_served(plan, out, target, reach);
		else
			judge_unserved(plan, out);
	}
	if (!view || j_get(view, "targets"))
		return;
	if (j_get(view, "meant.absent"))
		fix(fail(at(out, j_get(view, "gate")), "the gate wants %s, and this host has %s",
			 j_str(view, "meant.absent"),
			 device_labels(census_devices(plan->host.census))),
		    "", "if the card has moved, generate the unit again");
	else if (j_is(view, "backend.name", "cpu"))
		pass(out, "the unit is for the CPU");
	else
		judge_unserved(plan, out);
}

/* The target that a pass brings in by the node that it computes on, or NULL. */
static const json_t *target_of(const json_t *view, const json_t *pass)
{
	J_FOREACH(reach, j_get(pass, "reaches"))
		J_FOREACH(target, j_get(view, "targets"))
			if (j_get(target, "device") == j_get(reach, "device") &&
			    !j_true(pass, "cdi") && !device_needs_cdi(j_get(reach, "device")) &&
			    j_get(reach, "node") == device_main_node(j_get(reach, "device")))
				return j_get(reach, "device");
	return NULL;
}

static void judge_numbered(const struct plan *plan, struct findings *out)
{
	FOREACH_PASS(pass, plan) {
		const json_t *device = out->device = target_of(view_of(plan), pass),
			     *node = device_main_node(device);

		if (!node_numbering(node) || node_rivals(plan->host.census, node) < 2)
			continue;
		if (j_true(pass, "directory"))
			fix_passing(
				warn(at(out, pass),
				     "%s passes %zu devices, and which comes first can change at any boot",
				     option_text(pass), node_rivals(plan->host.census, node)),
				plan, device, pass);
		else if (j_is(node, "path", pass_host_path(view_of(plan), pass)))
			fix_passing(
				warn(at(out, pass),
				     "%s is %s on this boot, but node numbers can change at the next",
				     j_show(node, "path"), device_label(device)),
				plan, device, pass);
	}
}

static void judge_rename(const struct plan *plan, struct findings *out)
{
	FOREACH_PASS(pass, plan) {
		const json_t *node = device_main_node(out->device = target_of(view_of(plan), pass));
		const char *inside = j_str(pass, "target");

		if (!node_numbering(node) || !inside || j_true(pass, "directory") ||
		    j_is(node, "path", inside))
			continue;
		fix_line(warn(at(out, pass), "%s becomes %s inside, %s", j_show(node, "path"),
			      inside,
			      in_globs("/dev/dri/renderD*,/dev/accel/accel*", inside) ?
				      "while libdrm still gives programs the kernel's name for it" :
				      "where drivers do not look for it"),
			 "", text("AddDevice=%s", j_str(pass, "source")),
			 text("%s, unless the program wants that name", in_place_of(pass)));
	}
}

static bool waits(const json_t *view)
{
	const json_t *unit = j_get(view, "unit");
	json_auto_t *after = unit_words(unit, "Unit", "After", UNIT_LIST);
	json_auto_t *tests = unit_all(unit, "Service", "ExecStartPre");

	J_FOREACH(word, after)
		if (in_globs("*.device,nvidia-*.service,systemd-udev-settle.service",
			     j_str(word, "value")))
			return true;
	J_FOREACH(test, tests)
		if (in_globs("*/dev/*,*--gate*,*nvidia-*,*udevadm*", j_str(test, "value")))
			return true;
	return false;
}

static const json_t *boot_entry(const json_t *view)
{
	static const char *const keys[] = { "WantedBy", "RequiredBy", "UpheldBy" };

	FOREACH_ROW(key, keys)
		if (!endswith(unit_value(j_get(view, "unit"), "Install", *key), ".device") &&
		    unit_last(j_get(view, "unit"), "Install", *key))
			return unit_last(j_get(view, "unit"), "Install", *key);
	return NULL;
}

static void judge_wait(const struct plan *plan, struct findings *out)
{
	const json_t *view = view_of(plan), *boot = boot_entry(view);
	const json_t *device = out->device =
		j_get(json_array_get(j_get(view, "targets"), 0), "device");
	const json_t *node =
		device_needs_cdi(device) ? device_node(device, "nvidia") : device_main_node(device);

	if (!node || !boot)
		return;
	if (waits(view)) {
		pass(at(out, boot), "the unit waits for its device at boot");
		return;
	}

	const char *own = launch_link(plan->unit, j_show(device, "kind")),
		   *path = either(usable_link(node, own), j_show(node, "path"));
	json_t *finding =
		warn(at(out, boot),
		     "the unit starts at boot without waiting for %s, whose driver may load later",
		     device_id(device));

	if (node_numbering(node)) {
		const char *name = text("dev-%s.device", path_name(own));

		fix_udev_rule(
			fix(finding, "",
			    "write Wants=%s and After=%s under [Unit], and have udev announce the device",
			    name, name),
			path_name(own), device, node,
			text("SYMLINK+=\"%s\", TAG+=\"systemd\"", path_name(own)));
	}
	if (!node_numbering(node) || !j_is(node, "path", path))
		fix_line(finding, "", text("ExecStartPre=/usr/bin/test -e %s", path),
			 "under [Service], with Restart=on-failure and RestartSec=15");
}

const struct rule unit_device_rules[] = {
	{ "unit.path",
	  RULE_AUDIT,
	  { .plan = judge_path },
	  "Podman can take each accelerator's path or CDI name: it exists, or a rules file beside the unit will make it, and it has no colon, as every /dev/dri/by-path name has." },
	{ "unit.optional",
	  RULE_AUDIT,
	  { .plan = judge_optional },
	  "No accelerator is passed with a leading -, which lets the container start, and fall back to the CPU, when the device is missing." },
	{ "unit.device",
	  RULE_AUDIT,
	  { .plan = judge_device },
	  "The unit passes the device that is meant, with every node that its backend needs. NVIDIA's goes through CDI, since its nodes are of no use without the driver's libraries." },
	{ "unit.numbered",
	  RULE_AUDIT,
	  { .plan = judge_numbered },
	  "Where several devices have such a node, the unit passes one by a name that follows it, and not by number or with the whole directory." },
	{ "unit.rename",
	  RULE_AUDIT,
	  { .plan = judge_rename },
	  "A node keeps the kernel's name inside the container. Renaming suits a program that assumes renderD128, so this only warns." },
	{ "unit.wait",
	  RULE_AUDIT,
	  { .plan = judge_wait },
	  "A unit that starts at boot waits for a device unit, or tests for its device first. A GPU's driver can load after the services have started." },
	{},
};
