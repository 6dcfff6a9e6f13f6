/*
 * Prepares, starts and removes the temporary copy of a service that "try" runs. The results go
 * into the object `seen`, which becomes the "trial" member of the report:
 *   not_started        {reason, fix}, if no start was attempted
 *   left_out[]         the settings of the service that the copy lacks
 *   seconds_to_start   the time until the copy listened on a port
 *   port, loopback     the copy's own port, and whether it was bound only to loopback
 *   gave_up_after      the seconds that we waited, if the copy never listened
 *   other_api          true if the copy serves neither the OpenAI speech API nor Wyoming
 *   peak_host_bytes, peak_device_bytes, real_time_factor
 *   log[]              the last lines of the copy's log
 */
#pragma once

#include "probes/live/copy.h"
#include "rules/copy/copy.h"
#include "rules/service/service.h"

struct side_copy {
	struct service *service;
	const struct request *request;
	json_t *seen;
	struct copy copy;
	struct copy_site site;
	json_t *ports;	       /* Container ports to publish. */
	const json_t *project; /* Output of "compose config", if Compose starts the copy. */
	double started;
};

/*
 * Returns a pooled copy, not yet started, that will run in a container, under systemd or as a
 * child.
 */
struct side_copy *side_copy_new(struct service *service, const struct request *request);

/*
 * Records why the copy will not be started. Does nothing if `reason` is NULL or a reason is already
 * recorded. `fix` may be NULL.
 */
void side_copy_refuse(struct side_copy *side, const char *reason, const char *fix);

/*
 * Removes copies left by earlier runs, and pulls the image if it is missing and --pull was given.
 * Returns true if either changed anything.
 */
bool side_copy_make_ready(struct side_copy *side);

/*
 * Starts the copy, replacing any earlier attempt. The copy is removed when the program exits, or by
 * finish_cleanup().
 */
void side_copy_start(struct side_copy *side);
