/* Runs the rules on services and on the images that they build. */
#pragma once

#include "rules/image/build-target.h"
#include "src/services/find.h"

/* Runs every rule that applies to a service, and returns a pooled array of the findings. */
json_t *service_judge(const struct service *service);

/*
 * Parses a Containerfile from an entry as described in probes/files/audited.h. `service` is the
 * service that will run the image, or NULL. The result is pooled.
 */
struct build_file *build_file_describe(const json_t *entry, const struct service *service,
				       const struct services *services,
				       const struct request *request, bool named);

/* Adds a finding for a file that could not be read. `entry` has the "file" and the "error". */
void found_unreadable(json_t *findings, const json_t *entry);
