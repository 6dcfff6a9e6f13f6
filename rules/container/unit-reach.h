/*
 * Where a unit's passes lead on this host, and which device it means. To a view it adds:
 *
 *   passes[]   accelerator (it is, or looks like, one), missing, unknown (why), directory,
 *              pending (the rules file that will make the link), intended (the device of a path
 *              that Podman cannot take), and reaches[] {device, node}
 *   reached[]  {device, pass, named, cdi, nodes[]}, one for each device that comes in
 */
#pragma once

#include "rules/container/unit-view.h"

/* The path on the host that a pass depends on, which the unit itself may link to; or NULL. */
const char *pass_host_path(const json_t *view, const json_t *pass);

/*
 * `links` are those that udev_foresee() found. A pass's "look" is what a probe saw at its host
 * path; one without is judged by the census alone.
 */
void view_reach(json_t *view, const json_t *census, const json_t *links);

bool view_passes_accelerator(const json_t *view);

/* A device's entry in reached[], or NULL. */
const json_t *view_reached(const json_t *view, const json_t *device);

/* Whether enough of the device comes in to compute on. */
bool reach_serves(const json_t *reach);
bool reach_has(const json_t *reach, const json_t *node);
