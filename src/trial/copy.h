/*
 * The life of the copy that "try" starts. What is seen of it goes into one object, which is also
 * the "trial" of the report:
 *   not_started        {reason, fix}, if there was no attempt
 *   left_out[]         the settings of the service that the copy lacks
 *   seconds_to_start   until it listened
 *   port, loopback     where it listened inside, and whether only on the loopback interface
 *   gave_up_after      the seconds after which it still did not listen
 *   other_api          it has neither OpenAI's API for speech nor Wyoming's
 *   peak_host_bytes, peak_device_bytes, real_time_factor
 *   log[]              the last lines of its log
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
	json_t *ports;	       /* Those to publish. */
	const json_t *project; /* What Compose has made of its project, if Compose starts it. */
	double started;
};

/* Chooses what runs the copy. The result is pooled. */
struct side_copy *side_copy_new(struct service *service, const struct request *request);

/* Notes why there is no attempt, unless that is already known. `fix` may be NULL. */
void side_copy_refuse(struct side_copy *side, const char *reason, const char *fix);

/* Returns whether it has pulled the image, or removed a copy that an earlier run has left. */
bool side_copy_make_ready(struct side_copy *side);

/* Starts it, in place of an earlier one. It is removed at any exit, or by finish_cleanup(). */
void side_copy_start(struct side_copy *side);
