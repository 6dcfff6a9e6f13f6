/* What published packages require, from rules/data/dependencies.json. */
#pragma once

#include "rules/recipe/requirement.h"

#define PYPI_URL "https://pypi.org/simple"

/* One of the tables in dependencies.json. */
const json_t *dependency_facts(const char *table);

/* Whether a package is PyTorch or one of ONNX Runtime's. */
bool is_framework(const char *name);

/* The releases of a package on PyPI, newest first; or NULL if they are not known. */
const json_t *package_releases(const char *name);

/* The row of the table "requires" for the newest release that a requirement allows; or NULL. */
const json_t *dependencies_row(const struct requirement *requirement);

/*
 * Returns all that an install requires: its own requirements, and what those are known to require
 * in turn, with uv's overrides applied. `installed` has the version of each package that is already
 * there, by name.
 */
struct requirements dependencies_expand(const struct install *install, const json_t *installed);
