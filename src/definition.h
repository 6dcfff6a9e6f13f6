/* A container as its files on this machine define it, including the files of variables. */
#pragma once

#include "rules/container/format.h"

/*
 * As format_read(), with the variables of its env files. Private variables and words are marked,
 * and registered so that no output shows them.
 */
struct container *definition_read(const json_t *parsed, const struct host *host);
