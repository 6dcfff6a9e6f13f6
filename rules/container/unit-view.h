/*
 * A unit as the podman command that Quadlet makes of it.
 *
 *   view    {unit, options[], passes[], gate, speech, lifts_device_filter, ignored_dropins[]}
 *   option  an entry's word, with "option", Podman's long name for it
 *   pass    an option that may bring a device in, with {source, target, optional, mount, cdi,
 *           everything, malformed}; source is null when the unit alone does not tell it
 *   gate    the ExecStartPre entry of check --gate, with {engine, backend, device, access, rootful}
 */
#pragma once

#include "lib/formats/unit.h"

/* A new view. `account` is the census's service, or NULL; `podman` is its version, or NULL. */
json_t *view_make(json_t *unit, const json_t *account, const char *podman);

#define FOREACH_PODMAN_OPTION(o, view, name) \
	J_FOREACH(o, j_get(view, "options")) \
		if (j_is(o, "option", name))

const json_t *view_option(const json_t *view, const char *name); /* the last, or NULL */

/* The option that sets one of the container's variables, or NULL, and what follows its = sign. */
const json_t *view_variable(const json_t *view, const char *name);
const char *variable_value(const json_t *option);

/* An option as it stands in the unit, such as "AddDevice=/dev/kfd". */
const char *option_text(const json_t *option);
