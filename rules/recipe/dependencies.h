/* Looks up the dependencies of published Python packages in rules/data/dependencies.json. */
#pragma once

#include "rules/recipe/requirement.h"

#define PYPI_URL "https://pypi.org/simple"

/* Returns one of the tables in dependencies.json. */
const json_t *dependency_facts(const char *table);

/* True if a package is PyTorch or one of the ONNX Runtime packages. */
bool is_framework(const char *name);

/* Returns the releases of a package on PyPI, newest first, or NULL if they are unknown. */
const json_t *package_releases(const char *name);

/* Returns the row of the "requires" table for the newest release a requirement allows, or NULL. */
const json_t *dependencies_row(const struct requirement *requirement);

/*
 * Returns an install's requirements and their known transitive dependencies, with uv's overrides
 * applied. `installed` maps the name of each installed package to its version.
 */
struct requirements dependencies_expand(const struct install *install, const json_t *installed);
