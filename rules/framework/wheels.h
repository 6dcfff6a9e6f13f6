/* Lookups in the tables of rules/data/frameworks.json, and in the rows that a profile adds. */
#pragma once

#include "rules/framework/stack.h"
#include "rules/image/toolkit.h"

#define GFX_OVERRIDE "HSA_OVERRIDE_GFX_VERSION"

const json_t *framework_facts(const char *table);

/* Returns the row in `rows` that matches an image and this host's CPU architecture, or NULL. */
const json_t *image_row(const json_t *rows, const char *image, const json_t *census);

/*
 * True if a row applies to this host's CPU architecture. `otherwise` is the architecture of a row
 * that names none; NULL means any.
 */
bool row_suits_machine(const json_t *row, const json_t *census, const char *otherwise);

/*
 * Returns the row that describes the default index's build of a package version, or NULL. A NULL
 * `version` means the newest release.
 */
const json_t *default_wheel(const json_t *census, const char *package, const char *version);

/* Returns the flavor of an ONNX Runtime package, from its name and version. */
const char *onnx_flavor(const json_t *census, const struct package *package);

/*
 * Returns a new array of the rows of "wheels" for a package on this host. The profile's rows come
 * first.
 */
json_t *rows_of(const struct site *site, const char *package);

/*
 * True if `version` is between the row's "from" and "to". A two-part version matches any patch
 * release.
 */
bool has_version(const json_t *row, const char *version);

/*
 * Returns the row of "wheels" for a package's flavor and version, or NULL. For a package without a
 * version, returns the newest row of its flavor.
 */
const json_t *wheel_of(const struct site *site, const struct package *package);

/* Returns the highest version of a package that has a row for this host, or NULL. */
const char *newest_release(const struct site *site, const char *package);

/* True if the package's version is later than every version in the tables. */
bool is_newer_than_tables(const struct package *package);

/* Returns how well targets such as "sm_86", "compute_90" and "gfx1100" fit an architecture. */
enum fit wheel_fit(const json_t *targets, const char *arch);

/*
 * Like wheel_fit(), for code compiled by a known CUDA release. The release determines whether a
 * Jetson can run code for other GPUs.
 */
enum fit wheel_fit_with_cuda(const json_t *targets, const char *arch, const char *cuda);

/* Returns the reason why this host's driver cannot run programs of a CUDA release, or NULL. */
const char *driver_obstacle(const json_t *census, const char *cuda);

/*
 * Returns the row of "overrides" whose HSA_OVERRIDE_GFX_VERSION lets one of the targets run on
 * `arch`, or NULL.
 */
const json_t *override_for(const json_t *targets, const char *arch);

/*
 * Returns the architecture that ROCm sees when HSA_OVERRIDE_GFX_VERSION is `override`: "10.3.0"
 * gives gfx1030. Returns `arch` if `override` is NULL.
 */
const char *arch_with_override(const char *arch, const char *override);
