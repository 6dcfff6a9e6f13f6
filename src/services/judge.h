/* Runs the rules on services and on the images that they build. */
#pragma once

#include "rules/image/build-target.h"
#include "src/services/find.h"

/* A pooled array of the findings of every rule for which the service has evidence. */
json_t *service_judge(const struct service *service);

/*
 * Parses a Containerfile, as in probes/files/audited.h, for the service that will run its image, or
 * for NULL. The result is pooled.
 */
struct build_file *build_file_describe(const json_t *entry, const struct service *service,
				       const struct services *services,
				       const struct request *request, bool named);

/* Adds the finding about an entry with a "file" that could not be read, and its "error". */
void found_unreadable(json_t *findings, const json_t *entry);
