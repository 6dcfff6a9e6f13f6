/* Turns a container into the values that fill in the templates in quadlet-templates/. */
#pragma once

#include "rules/container/container.h"

/* Returns a new object with the template values that all formats share. */
json_t *container_values(const struct container *container);

/*
 * Appends an item to a list of template values. A NULL item only declares the list. An empty list
 * is stored as null, which removes its line from the template.
 */
void values_add_item(json_t *values, const char *list, const char *item);
