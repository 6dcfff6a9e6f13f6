/* Which base images and which compiled code can serve a GPU. The facts are in image-facts.json. */
#pragma once

#include "lib/json.h"

#define DEFAULT_BASE "ubuntu:24.04"

/* What is known of the release that a base is built on, and of a GPU's architecture; or NULL. */
const json_t *release_facts(const char *base);
const json_t *architecture_facts(const char *arch);

/* The base to build a backend on, for this GPU and its driver. */
const char *toolkit_base(const json_t *census, const char *backend, const json_t *device);

/* NVIDIA's base in another flavor, "devel" or "runtime". NULL for any other base. */
const char *cuda_base_flavor(const char *base, const char *flavor);

/* The "12.8" of "12.8.1-devel" or of "12-8"; else NULL. */
const char *cuda_release(const char *version);

/* The CUDA release of one of NVIDIA's bases; else NULL. */
const char *cuda_of_base(const char *base);

/* The CUDA release of a stage's contents, and the line that brings it; or NULL. */
const char *cuda_of_stage(const json_t *contents, int64_t *ret_line);

/* Why that CUDA release cannot compile for an architecture such as sm_86, or NULL. */
const char *cuda_obstacle(const char *release, const char *arch);

/* Whether a Vulkan loader of this version is known to ignore VK_LOADER_DRIVERS_SELECT. */
bool loader_ignores_selection(const char *version);

/* How compiled code serves a GPU, from worst to best. */
enum fit {
	FIT_NONE,
	FIT_UNKNOWN,
	FIT_PTX, /* The driver compiles it when the engine starts. */
	FIT_NATIVE,
};

/* A new array of the targets in a CMake list, such as "75;86-real" or "gfx1030,gfx1100". */
json_t *targets_split(const char *list);

/* How the best of those targets serves an architecture. */
enum fit targets_fit(const json_t *targets, const char *arch);
