/*
 * Determines which base images and compiled targets support a GPU, from the data in
 * image-facts.json.
 */
#pragma once

#include "lib/json.h"

#define DEFAULT_BASE "ubuntu:24.04"

/*
 * Return the row of image-facts.json for a base image's distribution release, or for a GPU
 * architecture. Both return NULL if there is none.
 */
const json_t *release_facts(const char *base);
const json_t *architecture_facts(const char *arch);

/* Returns the base image to build a backend on, for this GPU and its driver. */
const char *toolkit_base(const json_t *census, const char *backend, const json_t *device);

/*
 * Returns the name of an nvidia/cuda image in another flavor, "devel" or "runtime". Returns NULL
 * for any other image.
 */
const char *cuda_base_flavor(const char *base, const char *flavor);

/* Returns the major and minor version, such as "12.8" for "12.8.1-devel" or "12-8", or NULL. */
const char *cuda_release(const char *version);

/* Returns the CUDA release of an nvidia/cuda image, or NULL for any other image. */
const char *cuda_of_base(const char *base);

/*
 * Returns the CUDA release in a stage's contents, or NULL. Sets `ret_line` to the line that
 * provides that release.
 */
const char *cuda_of_stage(const json_t *contents, int64_t *ret_line);

/*
 * Returns the reason why a CUDA release cannot compile for an architecture such as sm_86, or NULL
 * if it can.
 */
const char *cuda_obstacle(const char *release, const char *arch);

/* True if a Vulkan loader of this version is known to ignore VK_LOADER_DRIVERS_SELECT. */
bool loader_ignores_selection(const char *version);

/* How well compiled code fits a GPU, from worst to best. */
enum fit {
	FIT_NONE,
	FIT_UNKNOWN,
	FIT_PTX, /* Only PTX, which the driver compiles when the engine starts. */
	FIT_NATIVE,
};

/* Returns a new array of the targets in a CMake list, such as "75;86-real" or "gfx1030,gfx1100". */
json_t *targets_split(const char *list);

/* Returns how well the best of `targets` fits an architecture. */
enum fit targets_fit(const json_t *targets, const char *arch);
