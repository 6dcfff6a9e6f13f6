/* All the rules, and the running of them. */
#pragma once

#include "rules/finding.h"

extern const struct rule device_rules[];
extern const struct rule vulkan_rules[];
extern const struct rule engine_rules[];
extern const struct rule model_rules[];
extern const struct rule memory_rules[];
extern const struct rule access_rules[];
extern const struct rule podman_rules[];
extern const struct rule nvidia_rules[];
extern const struct rule npu_rules[];
extern const struct rule load_rules[];
extern const struct rule image_probe_rules[];
extern const struct rule image_vulkan_rules[];
extern const struct rule unit_rules[];
extern const struct rule unit_device_rules[];
extern const struct rule udev_rules[];
extern const struct rule image_rules[];
extern const struct rule verify_rules[];

extern const struct rule *const rule_families[]; /* ends with NULL */

#define FOREACH_RULE(r)                                                                       \
	for (const struct rule *const *r##_family = rule_families; *r##_family; r##_family++) \
		for (const struct rule *r = *r##_family; r->id; r++)

const struct rule *rule_by_id(const char *id);

/* Runs every rule that has one of `flags`, and returns a new array of their findings. */
json_t *judge(const struct plan *plan, unsigned flags);

/* The same, adding to `out`, whose file and line the findings get. */
void judge_into(const struct plan *plan, unsigned flags, struct findings out);
