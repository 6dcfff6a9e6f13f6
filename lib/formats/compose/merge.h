/* Merges Compose files and services as Docker Compose does. Nodes are as in lib/formats/yaml.h. */
#pragma once

#include "lib/json.h"

/*
 * Returns a copy of a service with every setting that has several syntaxes converted to one:
 *   environment, labels, annotations, build.args   maps; a bare name is looked up in `variables`
 *   build, extends                                 maps
 *   env_file                                       a list of maps
 *   volumes, devices                               lists of maps; "short" has any original string
 */
json_t *compose_normalize(const json_t *service, const json_t *variables);

/*
 * Returns a new node with `over` merged into `base`, which may be NULL. `key` is the key that both
 * nodes are stored under, and selects the merge rule.
 */
json_t *compose_merge(const json_t *base, const json_t *over, const char *key);

/* Returns a copy of a node without the nodes tagged !reset and without any !override tags. */
json_t *compose_apply_tags(const json_t *node);

/*
 * Returns the absolute form of the path in a node. A relative path is resolved against the
 * directory of the node's file, and "~" against `home`.
 */
const char *compose_path(const json_t *node, const char *home);
