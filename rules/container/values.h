#pragma once

#include "rules/container/container.h"

/* A new object with the template values that are the same in every format. */
json_t *container_values(const struct container *container);

/* An empty list is null, which drops its line from the template. A NULL item declares the list. */
void values_add_item(json_t *values, const char *list, const char *item);
