/* Reads the packages that a project's uv.lock or poetry.lock installs on this host. */
#pragma once

#include "rules/recipe/project.h"

/*
 * These add the locked packages to the reader's list. They return false without a usable lock file.
 */
bool lock_add_uv(const struct reader *reader, struct project project, struct selection selection);
bool lock_add_poetry(const struct reader *reader, struct project project,
		     struct selection selection);
