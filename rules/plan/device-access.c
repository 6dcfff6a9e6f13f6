/* Passes the device to the planned container, and chooses the user and groups that may open it. */
#include "rules/container/cdi.h"
#include "rules/container/format.h"
#include "rules/container/gpu-request.h"
#include "rules/container/systemd/systemd.h"
#include "rules/plan/planner.h"

static struct setting planned_device(const struct planner *p, enum setting_kind kind,
				     const char *name)
{
	struct setting device = planned(name);

	device.origin.text = p->container->format->line((struct change){ kind, name }, p->container,
							&p->plan->host);
	return device;
}

static void add_device(struct planner *p, const char *name)
{
	if (p->plan->host.runtime->containers)
		container_add_device(p->container, planned_device(p, SETTING_DEVICE, name));
	else
		service_allow_device(p->container, planned_device(p, SETTING_DEVICE, name));
}

static void add_nodes(struct planner *p)
{
	J_FOREACH(node, p->plan->nodes)
		add_device(p, j_show(node, "path"));
}

/* Only numbered nodes such as renderD128 can change their name, so only they use the symlink. */
static void add_linked_device(struct planner *p, const char *link)
{
	const struct plan *plan = p->plan;

	J_FOREACH(node, plan->nodes)
		add_device(p, node_type_of(node)->numbered ?
				      link_as_passed(p->container, link, node) :
				      j_show(node, "path"));
	if (json_array_size(plan->nodes) == 0)
		add_device(p, link_as_passed(p->container, link, plan_absent_node(plan)));
	p->container->device_unit = link_device_unit(link);
}

/*
 * A device class allows the node whatever its number. CUDA_VISIBLE_DEVICES then restricts CUDA to
 * the one GPU.
 */
static void add_nvidia_to_service(struct planner *p)
{
	const struct plan *plan = p->plan;
	const json_t *own = device_node(plan->device, "nvidia");
	const char *uuid = plan_uses(plan, "cuda") ? j_str(plan->device, "uuid") : NULL;

	if (own && (uuid || node_rivals(plan->host.census, own) == 1)) {
		add_device(p, NVIDIA_CLASS);
		planner_add_variable(p, "CUDA_VISIBLE_DEVICES", uuid);
	} else {
		add_nodes(p);
	}
}

static void add_nvidia_request(struct planner *p, enum nvidia_way way)
{
	const struct plan *plan = p->plan;
	const char *id = request_id(plan->host.census, plan->device);

	if (way == NVIDIA_BY_RUNTIME) {
		p->container->oci_runtime = planned("nvidia");
		container_add_variable(p->container,
				       planned(text("NVIDIA_VISIBLE_DEVICES=%s", id)));
		container_add_runtime_request(p->container, &plan->host);
	} else {
		container_add_request(
			p->container, planned_device(p, SETTING_GPU, id),
			(struct gpu_request){ "nvidia", pool_json(j_split(id, ",")) });
	}
	if (plan_uses(plan, "vulkan"))
		planner_add_variable(p, "NVIDIA_DRIVER_CAPABILITIES", VULKAN_CAPABILITIES);
	if (plan->host.starting ? plan->request->passes != NULL :
				  nvidia_way_needs_nodes(&plan->host, plan->device, way))
		add_nodes(p);
}

static void add_nvidia(struct planner *p)
{
	const struct plan *plan = p->plan;
	const char *name = cdi_name(&plan->host, plan->device);
	enum nvidia_way way = nvidia_way(&plan->host, plan->device, plan_uses(plan, "vulkan"));

	/* The gate does not query the daemon, so it relies on the value of --passes. */
	if (way != NVIDIA_BY_CDI && !is_cdi_name(plan->request->passes))
		add_nvidia_request(p, way);
	else if (name)
		add_device(p, name);
	else
		p->problem = text(
			"%s has no known UUID and is in no CDI spec, so it cannot be distinguished from the other NVIDIA GPUs",
			device_label(plan->device));
}

void planner_add_devices(struct planner *p)
{
	const struct plan *plan = p->plan;

	if (plan_link(plan))
		add_linked_device(p, plan_link(plan));
	else if (!device_cdi_kind(plan->device))
		add_nodes(p);
	else if (plan->host.runtime->containers)
		add_nvidia(p);
	else
		add_nvidia_to_service(p);
}

static bool is_open_to_all(const json_t *node)
{
	return permission_granted(node, &(struct credentials){ UNKNOWN, UNKNOWN }, "rw");
}

/*
 * A service without an account gets DynamicUser=, unless only root can open one of the device
 * nodes.
 */
static void add_service_identity(struct planner *p)
{
	json_auto_t *groups = json_array();

	if (p->plan->host.user || !plan_names_program(p->plan) ||
	    j_true(p->plan->request->kept, "unsandboxed"))
		return;
	J_FOREACH(node, p->plan->nodes)
		if (is_open_to_all(node) || !j_get(node, "mode"))
			continue;
		else if (permission_group_serves(node))
			j_add_once(groups, j_str(node, "group"));
		else
			return;
	p->container->user = planned(DYNAMIC_USER);
	J_FOREACH_STR(group, groups)
		container_add_group(p->container, planned(group));
}

static void add_container_identity(struct planner *p)
{
	const struct plan *plan = p->plan;
	const struct host *host = &plan->host;
	bool non_root = j_true(plan->profile, "non_root");
	json_auto_t *groups = json_array();

	if (host->user && streq(plan->access, "group") && !host->runtime->daemon) {
		if (plan_format(plan) == &compose_format)
			p->container->annotated_groups = true;
		else
			j_add_str(groups, KEEP_GROUPS);
	}
	J_FOREACH(node, plan->nodes) {
		/* Without a user namespace, group ids are the same as on the host. */
		if (!host->user && (non_root || host->runtime->daemon) &&
		    permission_group_serves(node))
			j_add_once(groups, j_show(node, "gid"));
		if (j_is(host_runtime_facts(host), "mode", "userns-remap") && j_get(node, "mode") &&
		    !is_open_to_all(node))
			p->container->userns = planned("host");
	}
	J_FOREACH_STR(group, groups)
		container_add_group(p->container, planned(group));
	/* The ACL is for the service's account, which is mapped to root in the container. */
	if (non_root && streq(plan->access, "acl"))
		p->container->user = planned("0");
}

void planner_add_identity(struct planner *p)
{
	const struct plan *plan = p->plan;

	if (plan->host.runtime->containers)
		add_container_identity(p);
	else
		add_service_identity(p);
	p->container->awaits_access_rule = in_words("acl world", plan->access) &&
					   streq(plan->request->access, plan->access) &&
					   !plan->host.starting;
}
