/* The tables of rules/data/frameworks.json, with the rows that a profile adds to them. */
#pragma once

#include "rules/framework/stack.h"
#include "rules/image/toolkit.h"

#define GFX_OVERRIDE "HSA_OVERRIDE_GFX_VERSION"

const json_t *framework_facts(const char *table);

/* The row for an image among a profile's "images", on this host's kind of processor; or NULL. */
const json_t *image_row(const json_t *rows, const char *image, const json_t *census);

/* Whether a row is for this host's kind of processor. */
bool row_suits_machine(const json_t *row, const json_t *census, const char *otherwise);

/* The row that says what a version from the default index is built for. NULL is the newest. */
const json_t *default_wheel(const json_t *census, const char *package, const char *version);

/* The flavor of one of ONNX Runtime's packages, by its name and version. */
const char *onnx_flavor(const json_t *census, const struct package *package);

/* A new array of a package's rows of "wheels" for this host, the profile's first. */
json_t *rows_of(const struct site *site, const char *package);

/* Whether a version is within a row's "from" and "to". One with two parts stands for any patch. */
bool has_version(const json_t *row, const char *version);

/* The row of a package's flavor and version, or with no version its last; else NULL. */
const json_t *wheel_of(const struct site *site, const struct package *package);

/* The highest version of a package that has a row for this host; or NULL. */
const char *newest_release(const struct site *site, const char *package);

/* Whether a version is later than every one that the tables know. */
bool is_newer_than_tables(const struct package *package);

/* How a list such as "sm_86", "compute_90" and "gfx1100" serves an architecture. */
enum fit wheel_fit(const json_t *targets, const char *arch);

/* The same for code that a known CUDA release compiled, which may serve a Jetson too. */
enum fit wheel_fit_with_cuda(const json_t *targets, const char *arch, const char *cuda);

/* Why this host's driver cannot run a CUDA release's programs, or NULL. */
const char *driver_obstacle(const json_t *census, const char *cuda);

/* The row of the override that lets these targets serve an architecture; or NULL. */
const json_t *override_for(const json_t *targets, const char *arch);

/* The architecture that ROCm takes a GPU for: "10.3.0" makes it a gfx1030. `override` may be NULL.
 */
const char *arch_with_override(const char *arch, const char *override);
