/* Checks that the runtime accepts each line that passes a device to the container. */
#include "rules/checks/container/device-lines.h"

#include "lib/census/hardware.h"
#include "lib/number.h"
#include "rules/checks/container/advice.h"
#include "rules/checks/container/cdi-advice.h"
#include "rules/container/cdi.h"
#include "rules/container/exposure.h"
#include "rules/container/gpu-request.h"
#include "rules/judge.h"
#include "rules/user-files.h"

#define OPTIONAL_SINCE "4.6"

/*
 * True if the device cgroup lets the container read and write the device node. A
 * --device-cgroup-rule has the form "c MAJOR:MINOR rwm", with * for any number.
 */
static bool device_cgroup_allows(const struct binding *binding, const json_t *node)
{
	FOREACH_ITEM(rule, binding->container->cgroup_rules)
		if (!rule->value || in_globs(text("[ac] [*]:[*] *,[ac] %s:[*] *,[ac] %s:%s *",
						  j_show(node, "major"), j_show(node, "major"),
						  j_show(node, "minor")),
					     rule->value))
			return !rule->value || in_globs("*r*w*,*w*r*", rule->value);
	return exposed_by_path(binding, node);
}

static bool is_denied_by_device_cgroup(const struct binding *binding,
				       const struct resolved_mapping *resolved)
{
	if (!resolved->mapping->mount || !binding->host->runtime->daemon || binding->host->user)
		return false;
	FOREACH_ITEM(exposed, resolved->nodes)
		if (device_cgroup_allows(binding, exposed->node) ||
		    exposed_find(binding, exposed->device)->request ||
		    exposed_find(binding, exposed->device)->by_cdi)
			return false;
	return resolved->nodes.n > 0 && (!resolved->mapping->all_of_dev || binding->targets.n > 0);
}

/* Returns the reason why a device mapping gives the container no device, or NULL. */
static const char *mapping_fault(const struct binding *binding,
				 const struct resolved_mapping *resolved)
{
	const struct device_mapping *m = resolved->mapping;
	const struct runtime *runtime = binding->host->runtime;
	const char *version = host_runtime_version(binding->host);

	if (m->dropped)
		return m->dropped;
	if (m->optional && version_below(version, OPTIONAL_SINCE))
		return text("a leading - needs %s " OPTIONAL_SINCE ", and this is %s",
			    runtime->title, version);
	if (streq(m->option, "gpus") && version_below(version, runtime->gpus_since))
		return text("%s %s accepts --gpus and ignores it", runtime->title, version);
	if (m->malformed)
		return text(
			"%s splits the value at each colon, even inside quotes, and looks for %s",
			runtime->title, m->source);
	/*
	 * A missing device is harmless if it is optional, or if there is no container: systemd
	 * skips device nodes that do not exist.
	 */
	if (m->optional ||
	    (resolved->missing && !runtime->containers && binding_has_usable_target(binding)))
		return NULL;
	if (m->cdi && runtime->daemon && version &&
	    json_array_size(cdi_directories(binding->host)) == 0)
		return text("CDI is off in %s %s", runtime->title, version);
	if (resolved->missing && m->cdi)
		return text("no CDI spec in %s has that name", cdi_directories_text(binding->host));
	if (resolved->missing && resolved->toolkit)
		return text("this host has no %s%s GPU with its driver",
			    streq(m->gpu, "all") ? "" : "such ", resolved->toolkit->title);
	if (m->permissions && !binding->host->user && resolved->nodes.n > 0 &&
	    !(strchr(m->permissions, 'r') && strchr(m->permissions, 'w')))
		return "a driver needs to open the device for reading and writing, and the permissions do not allow both";
	if (is_denied_by_device_cgroup(binding, resolved))
		return "mounting device nodes as a volume does not allow them in the device cgroup, so opening them fails with \"Operation not permitted\"";
	if (resolved->missing)
		return text("%s does not exist", m->source);
	if (m->source && *m->source != '/' && !m->cdi && !m->gpu)
		return "it is neither an absolute path nor a CDI name";
	if (resolved->copied && resolved->directory && resolved->nodes.n == 0)
		return "the directory does not contain exactly one copy of a current device node";
	if (resolved->directory && !m->mount && contains(m->source, "by-path"))
		return text("the directory contains only symlinks, and %s passes only device nodes",
			    runtime->title);
	return NULL;
}

bool mapping_explains_absence(const struct binding *binding)
{
	FOREACH_ITEM(resolved, binding->mappings) {
		if (!resolved->accelerator && !resolved->mapping->source)
			return true;
		if (resolved->accelerator &&
		    (resolved->missing || resolved->mapping->discarded || resolved->unknown ||
		     mapping_fault(binding, resolved)))
			return true;
	}
	return false;
}

/*
 * True if the mapping is the CDI name that generate chose for the device. If that name does not
 * resolve, the host's CDI spec is at fault, and the rule nvidia.cdi reports it.
 */
static bool is_generated_cdi_name(const struct binding *binding, const struct device_mapping *m)
{
	const struct gate *gate = binding->container->gate;

	return m->cdi && gate && streq(gate->passes, m->source) &&
	       device_cdi_kind(binding->intended);
}

/*
 * True if the mapping passes the NVIDIA GPU that the engine uses. The rule nvidia.cdi checks the
 * CDI name of such a mapping.
 */
static bool passes_nvidia_target(const struct binding *binding,
				 const struct resolved_mapping *resolved)
{
	FOREACH_ITEM(target, binding->targets)
		if (is_nvidia(target->device) && target->exposed && target->exposed->by == resolved)
			return true;
	return false;
}

static bool has_default_device_cgroup(const struct binding *binding)
{
	FOREACH_ITEM(mapping, binding->container->devices)
		if (in_words("device privileged", mapping->option))
			return false;
	return !binding->host->user && !binding->host->runtime->daemon &&
	       binding->container->cgroup_rules.n == 0;
}

/*
 * Adds a fix that removes the mapping of a missing device. If the same line also requests a GPU
 * that exists, the line has to stay, and the fix only says to edit it.
 */
static void fix_removal(json_t *finding, const struct binding *binding,
			const struct resolved_mapping *resolved, const char *device)
{
	const struct origin *origin = &resolved->mapping->origin;

	FOREACH_ITEM(other, binding->mappings)
		if (other->nodes.n > 0 && streq(other->mapping->origin.text, origin->text)) {
			fix(finding, "", "remove the missing GPU from %s", origin->text);
			return;
		}
	automatic(fix_changes(finding, binding, one_change(SETTING_DEVICE, NULL, origin),
			      text("; another line already passes %s", device)));
}

/*
 * Adds fixes for a broken NPU mapping. Only NPUs are offered, because a GPU that the container also
 * gets cannot replace one.
 */
static void fix_pass_npu(json_t *finding, const struct binding *binding,
			 const struct resolved_mapping *resolved)
{
	J_FOREACH(device, census_devices(binding->host->census))
		if (j_is(device, "kind", "npu") && exposed_is_usable(exposed_find(binding, device)))
			fix_removal(finding, binding, resolved, "the NPU");
		else if (j_is(device, "kind", "npu"))
			fix_pass_device(finding, binding, device, resolved);
	if (j_get(finding, "fix"))
		return;
	j_set_str(finding, "message",
		  text("%s, and this host has no NPU", j_str(finding, "message")));
	fix(finding, "",
	    "run the service on a host that has one, or use an engine for this host's devices");
}

static void found_no_device(const struct binding *binding, struct findings *out,
			    const struct resolved_mapping *resolved)
{
	json_t *finding = fail(out, "%s passes no device: %s", resolved->mapping->origin.text,
			       mapping_fault(binding, resolved));

	if (resolved->mapping->remedy)
		fix_unit_line(finding, binding, "Service", resolved->mapping->remedy, "");
	else if (mapping_is_for_npu(resolved->mapping))
		fix_pass_npu(finding, binding, resolved);
	else if (binding_has_usable_target(binding) && !resolved->addressed &&
		 resolved->nodes.n == 0)
		fix_removal(finding, binding, resolved,
			    text("the %s's device", definition_noun(binding)));
	else if (resolved->nodes.n > 0 && binding->targets.n == 1)
		fix_pass_device(finding, binding, binding_device(binding), resolved);
	else
		fix_pass_intended(finding, binding, resolved);
}

static void judge_path(const struct binding *binding, struct findings *out)
{
	const char *dropped = NULL;

	FOREACH_ITEM(resolved, binding->mappings) {
		const struct device_mapping *m = resolved->mapping;

		/*
		 * One line may yield several mappings (several GPUs, or a class of device nodes).
		 * Report a dropped line only once.
		 */
		if (is_generated_cdi_name(binding, m) ||
		    (m->dropped && streq(m->origin.text, dropped)))
			continue;
		dropped = m->dropped ? m->origin.text : NULL;
		at_origin(out, &m->origin);
		if (m->cdi && !passes_nvidia_target(binding, resolved) &&
		    found_cdi_conflict(out, binding->host, m->source))
			continue;
		if (resolved->accelerator && mapping_fault(binding, resolved))
			found_no_device(binding, out, resolved);
		else if (resolved->accelerator && m->mount && !m->all_of_dev &&
			 has_default_device_cgroup(binding))
			fix_pass_intended(
				warn(out,
				     "%s mounts the device node as a volume, which does not allow it in a rootful container's device cgroup, so opening it may fail with \"Operation not permitted\"",
				     m->origin.text),
				binding, resolved);
		else if (resolved->missing && !m->optional && !m->mount &&
			 !binding->container->preparation && binding->host->runtime->containers)
			fix(fail(out, "%s does not exist, and %s does not start without it",
				 m->source, binding->host->runtime->title),
			    "", "correct the name, or %s",
			    binding->container->format == &quadlet_format ?
				    "make it optional with a leading -" :
				    "remove it");
		else if (resolved->unknown && (resolved->accelerator || !m->source))
			unknown(out, "the device that %s passes cannot be determined: %s",
				m->origin.text, resolved->unknown);
	}
}

static void judge_optional(const struct binding *binding, struct findings *out)
{
	FOREACH_ITEM(resolved, binding->mappings) {
		const struct device_mapping *m = resolved->mapping;

		if (!m->optional || !resolved->accelerator || mapping_fault(binding, resolved))
			continue;

		at_origin(out, &m->origin);
		if (m->discarded)
			automatic_if(
				!resolved->missing,
				fix_change(
					fail(out,
					     "%s is always skipped: Quadlet looks for a file with exactly that name, without resolving CDI names or specifiers",
					     m->origin.text),
					binding, SETTING_DEVICE, m->written, &m->origin));
		else if (resolved->missing && !binding_has_usable_target(binding))
			fix_pass_intended(
				fail(out,
				     "%s does not exist, and the leading - lets the container start without it",
				     m->source),
				binding, resolved);
		else if (resolved->missing)
			skip(out, "%s is optional, and not on this host", m->source);
		else
			fix_change(
				warn(out,
				     "because of the leading -, the container starts without %s if that path is missing when Quadlet generates the service",
				     m->source),
				binding, SETTING_DEVICE, m->written, &m->origin);
	}
}

const struct rule mapping_rules[] = {
	{ "unit.path",
	  &question_device,
	  RULE_CONTAINER,
	  { .binding = judge_path },
	  .obsoletes = "runtime.start" },
	{ "unit.optional", &question_device, RULE_CONTAINER, { .binding = judge_optional } },
	{},
};
