/* Declares all rule tables, and runs the rules. */
#pragma once

#include "rules/finding.h"

extern const struct rule device_rules[];
extern const struct rule vulkan_rules[];
extern const struct rule engine_rules[];
extern const struct rule model_rules[];
extern const struct rule memory_rules[];
extern const struct rule service_memory_rules[];
extern const struct rule service_engine_rules[];
extern const struct rule speed_rules[];
extern const struct rule access_rules[];
extern const struct rule podman_rules[];
extern const struct rule docker_rules[];
extern const struct rule toolkit_rules[];
extern const struct rule nvidia_rules[];
extern const struct rule npu_rules[];
extern const struct rule load_rules[];
extern const struct rule image_probe_rules[];
extern const struct rule image_usage_rules[];
extern const struct rule image_vulkan_rules[];
extern const struct rule compute_rules[];
extern const struct rule espeak_rules[];
extern const struct rule image_operation_rules[];
extern const struct rule quadlet_rules[];
extern const struct rule mapping_rules[];
extern const struct rule naming_rules[];
extern const struct rule container_device_rules[];
extern const struct rule container_engine_rules[];
extern const struct rule framework_rules[];
extern const struct rule boot_rules[];
extern const struct rule container_setting_rules[];
extern const struct rule mount_rules[];
extern const struct rule visibility_rules[];
extern const struct rule name_rules[];
extern const struct rule registry_rules[];
extern const struct rule start_rules[];
extern const struct rule port_rules[];
extern const struct rule udev_rules[];
extern const struct rule udev_link_rules[];
extern const struct rule image_rules[];
extern const struct rule image_package_rules[];
extern const struct rule image_toolkit_rules[];
extern const struct rule image_architecture_rules[];
extern const struct rule verify_rules[];
extern const struct rule proof_rules[];
extern const struct rule state_rules[];
extern const struct rule drift_rules[];
extern const struct rule log_rules[];
extern const struct rule error_rules[];
extern const struct rule import_rules[];
extern const struct rule bound_rules[];
extern const struct rule entrypoint_rules[];
extern const struct rule path_rules[];
extern const struct rule trial_rules[];

extern const struct rule *const rule_families[]; /* NULL-terminated. */

#define FOREACH_RULE(r)                                                                       \
	for (const struct rule *const *r##_family = rule_families; *r##_family; r##_family++) \
		for (const struct rule *r = *r##_family; r->id; r++)

const struct rule *rule_by_id(const char *id);

/* The objects to run rules on. The rules for a member that is NULL are not run. */
struct subject {
	const struct plan *plan;
	const struct binding *binding; /* The rules also run on each of the binding's targets. */
	const struct udev_file *udev;
	const struct build_file *build;
	const struct service *service;
	const struct plan *trial;
};

/*
 * Runs every rule that applies to the subject. The findings are appended to out.list, and their
 * file defaults to out.file.
 */
void judge_into(const struct subject *subject, struct findings out);

/* Returns a new array of the findings about a plan and the container that it would create. */
json_t *judge_plan(const struct plan *plan);

/* Like judge_plan(), but runs only the rules of the ExecStartPre= check (RULE_GATE). */
json_t *judge_plan_at_gate(const struct plan *plan);

/* True if running the generated install.sh fixes this finding. */
bool is_fixed_by_install(const json_t *finding);
