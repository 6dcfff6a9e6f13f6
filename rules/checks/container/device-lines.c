/* Each line that passes a device: does the runtime take it? */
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

/* A rule is "c MAJOR:MINOR rwm", with * for any number. */
static bool filter_admits(const struct binding *binding, const json_t *node)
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
		if (filter_admits(binding, exposed->node) ||
		    exposed_find(binding, exposed->device)->request ||
		    exposed_find(binding, exposed->device)->by_cdi)
			return false;
	return resolved->nodes.n > 0 && (!resolved->mapping->all_of_dev || binding->targets.n > 0);
}

/* Why the runtime will get no device from a mapping, or NULL. */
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
		return text("%s cuts it at each colon, quoted or not, and looks for %s",
			    runtime->title, m->source);
	/* systemd passes over a node that is not there. */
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
		return "a driver opens it to read and write, and the permissions do not allow both";
	if (is_denied_by_device_cgroup(binding, resolved))
		return "a volume shows the nodes, but the container's device filter keeps them shut";
	if (resolved->missing)
		return text("%s does not exist", m->source);
	if (m->source && *m->source != '/' && !m->cdi && !m->gpu)
		return "it is neither an absolute path nor a CDI name";
	if (resolved->copied && resolved->directory && resolved->nodes.n == 0)
		return "the directory does not hold just one copy of a current node";
	if (resolved->directory && !m->mount && contains(m->source, "by-path"))
		return text("the directory holds only links, and %s passes only nodes",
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
 * A generated unit has the right name for its device. When that name leads nowhere, the fault lies
 * with the host's CDI spec, and nvidia.cdi reports it.
 */
static bool is_generated_cdi_name(const struct binding *binding, const struct device_mapping *m)
{
	const struct gate *gate = binding->container->gate;

	return m->cdi && gate && streq(gate->passes, m->source) &&
	       device_cdi_kind(binding->intended);
}

/* nvidia.cdi judges the name by which an NVIDIA GPU is passed to the engine. */
static bool passes_nvidia_target(const struct binding *binding,
				 const struct resolved_mapping *resolved)
{
	FOREACH_ITEM(target, binding->targets)
		if (is_nvidia(target->device) && target->exposed && target->exposed->by == resolved)
			return true;
	return false;
}

static bool has_device_filter(const struct binding *binding)
{
	FOREACH_ITEM(mapping, binding->container->devices)
		if (in_words("device privileged", mapping->option))
			return false;
	return !binding->host->user && !binding->host->runtime->daemon &&
	       binding->container->cgroup_rules.n == 0;
}

/* One line may ask for several GPUs, and then it must not go for the one that is missing. */
static void fix_removal(json_t *finding, const struct binding *binding,
			const struct resolved_mapping *resolved, const char *device)
{
	const struct origin *origin = &resolved->mapping->origin;

	FOREACH_ITEM(other, binding->mappings)
		if (other->nodes.n > 0 && streq(other->mapping->origin.text, origin->text)) {
			fix(finding, "", "take the missing GPU out of %s", origin->text);
			return;
		}
	automatic(fix_changes(finding, binding, one_change(SETTING_DEVICE, NULL, origin),
			      text("; %s comes in by another line", device)));
}

/* A GPU that the unit also passes is no substitute for its NPU. */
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
	    "run the unit on a host that has one, or use an engine for this host's devices");
}

static void found_no_device(const struct binding *binding, struct findings *out,
			    const struct resolved_mapping *resolved)
{
	json_t *finding = fail(out, "%s gives no device: %s", resolved->mapping->origin.text,
			       mapping_fault(binding, resolved));

	if (resolved->mapping->remedy)
		fix_unit_line(finding, binding, "Service", resolved->mapping->remedy, "");
	else if (mapping_is_for_npu(resolved->mapping))
		fix_pass_npu(finding, binding, resolved);
	else if (binding_has_usable_target(binding) && !resolved->addressed &&
		 resolved->nodes.n == 0)
		fix_removal(finding, binding, resolved, text("the %s's device", noun_of(binding)));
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

		/* One line may ask for several GPUs, or for a class of nodes. */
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
			 has_device_filter(binding))
			fix_pass_intended(
				warn(out,
				     "%s shows the node, but a rootful container's device filter may keep it shut",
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
			unknown(out, "where %s leads is unknown: %s", m->origin.text,
				resolved->unknown);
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
					     "%s is always left out: Quadlet looks for a file of that very name",
					     m->origin.text),
					binding, SETTING_DEVICE, m->written, &m->origin));
		else if (resolved->missing && !binding_has_usable_target(binding))
			fix_pass_intended(
				fail(out,
				     "%s does not exist, and the - lets the container start without it",
				     m->source),
				binding, resolved);
		else if (resolved->missing)
			skip(out, "%s is optional, and not on this host", m->source);
		else
			fix_change(
				warn(out,
				     "the - starts the container without %s whenever that is absent as the units are generated",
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
