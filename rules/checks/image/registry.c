/*
 * Checks an image that has not been pulled yet against this host, using the metadata in its
 * registry.
 */
#include "lib/formats/image-reference.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/container/commands.h"
#include "rules/container/exposure.h"
#include "rules/container/local-image.h"
#include "rules/framework/assess.h"
#include "rules/judge.h"
#include "rules/service/service.h"
#include "rules/user-files.h"

/*
 * A registry reports only the compressed size. A pull needs that much space for the download, plus
 * about twice as much for the unpacked layers.
 */
#define SPACE_PER_DOWNLOAD 3

static const json_t *seen_of(const struct service *service, const char *path)
{
	return service->binding ? j_get(service->binding->surroundings.seen, path) : NULL;
}

static struct findings *at_image(const struct service *service, struct findings *out)
{
	out->device = NULL;
	return at_origin(out, &service_definition(service)->image.origin);
}

static const char *registry_of(const char *image)
{
	size_t length = strcspn(image, "/");

	return image[length] && strcspn(image, ".:") < length ? text("%.*s", (int)length, image) :
								"docker.io";
}

static void found_no_answer(const struct service *service, struct findings *out,
			    const json_t *answer, const char *image)
{
	json_t *finding = unknown(out, "cannot determine whether %s can be pulled: %s", image,
				  j_show(answer, "problem"));

	if (j_is(answer, "cause", "no-tool"))
		fix_install(finding, service->binding->host, "skopeo");
	else if (j_is(answer, "cause", "denied"))
		fix_command(fix(finding, "", "correct the image's name, or log in"), "%s login %s",
			    client_command(service->binding->host),
			    shell_quote(registry_of(image)));
}

/*
 * A failed pull is a failure only if the pull is certain to happen: the policy is "always", or the
 * image is not stored locally and no earlier command provides it.
 */
static const char *status_of_failed_pull(const struct service *service)
{
	const struct container *container = service_definition(service);
	const struct setting *pull = container_option(container, "pull");

	return (pull && streq(pull->value, "always")) ||
			       (json_is_false(seen_of(service, "image.exists")) &&
				!container->preparation) ?
		       "fail" :
		       "warn";
}

static void judge_existence(const struct service *service, struct findings *out)
{
	const json_t *answer = seen_of(service, "registry");

	if (!answer)
		return;

	const struct container *container = service_definition(service);
	const char *image = container->image.value,
		   *wanted = container_architecture(container, service->binding->host);
	const json_t *offered = j_get(answer, "architectures");
	json_t *finding;

	at_image(service, out);
	if (j_get(answer, "unasked")) {
		skip(out, "no registry was queried: %s", j_str(answer, "unasked"));
		return;
	}
	if (j_get(answer, "problem")) {
		found_no_answer(service, out, answer, image);
		return;
	}
	if (j_false(answer, "exists")) {
		finding = found(out, status_of_failed_pull(service), "the registry has no image %s",
				image);
		fix_command(fix(finding, "", "correct the name or the tag; this lists the tags"),
			    "skopeo list-tags %s",
			    shell_quote(text("docker://%s", image_repository(image))));
	} else if (j_get(answer, "image")) {
		finding = pass(out, "the registry has it for %s: %s to download, with the user %s",
			       wanted, format_size(j_int(answer, "download_bytes")),
			       either(j_str(answer, "image.user"), "root"));
	} else {
		/* A 64-bit processor may run the 32-bit image of its family. */
		bool may_run = j_has(offered, streq(wanted, "amd64") ? "386" : "arm") &&
			       in_words("amd64 arm64", wanted);

		finding = found(out, may_run ? "warn" : status_of_failed_pull(service),
				"the registry has %s for %s, and not for %s", image,
				j_at(offered, 0) ? j_join(offered, ", ") :
						   "an operating system other than Linux",
				wanted);
		fix(finding, "", "use a tag that has linux/%s, or build the image on this host",
		    wanted);
	}
	j_set(evidence(finding), "architectures", (json_t *)offered);
	if (!json_is_true(seen_of(service, "image.exists")))
		leaves_open(finding);
}

static void judge_space(const struct service *service, struct findings *out)
{
	const json_t *space = seen_of(service, "image_space");
	int64_t download = j_int(seen_of(service, "registry"), "download_bytes"),
		available = j_int(space, "free_bytes");

	if (download < 0 || json_is_true(seen_of(service, "image.exists")))
		return;
	at_image(service, out);
	if (available < 0) {
		unknown(out,
			"the image is %s to download, and the free space for images is unknown",
			format_size(download));
		return;
	}

	int64_t need = SPACE_PER_DOWNLOAD * download;
	const char *status = available < download ? status_of_failed_pull(service) : "warn";
	json_t *finding = found(
		out, available < need ? status : "pass",
		"the image is %s to download and needs about %s to unpack, and %s has %s free",
		format_size(download), format_size(need), j_str(space, "directory"),
		format_size(available));

	j_set_int(evidence(finding), "download_bytes", download);
	j_set_int(evidence(finding), "free_bytes", available);
	if (available < need)
		fix_command(fix(leaves_open(finding), "",
				"free up space there; this shows what is using it"),
			    "%s system df", client_command(service->binding->host));
}

static void judge_user(const struct service *service, struct findings *out)
{
	const json_t *image = seen_of(service, "registry.image");

	if (!image)
		return;

	const char *user = either(j_str(image, "user"), "root");
	const struct setting *own = &service->as_written->container->user;

	j_set_str(evidence(pass(at_image(service, out), "the image's user is %s%s", user,
				own->written ? text(", and the container sets %s", own->written) :
					       "")),
		  "user", user);
}

static void judge_driver(const struct service *service, struct findings *out)
{
	const json_t *image = seen_of(service, "registry.image"), *device = service->device;

	if (!image || !is_nvidia(device) || json_is_true(seen_of(service, "image.exists")))
		return;

	json_auto_t *observation = json_pack("{sO?}", "env", j_get(image, "variables"));
	const struct stack stack = stack_of_probe(observation, FROM_IMAGE);
	const struct site site = { service->census, device, service->profile, service->binding };
	const struct assessment a = stack_assess(&stack, &site);
	const char *required = either(
		version_in_name(stack_variable(&stack, &site, "NVIDIA_REQUIRE_CUDA"), "cuda>="),
		stack.cuda);
	const char *level = j_str(service->census, "nvidia.cuda_version");

	at_image(service, out)->device = device;
	if (a.status) {
		json_t *finding = found(out, a.status, "%s (from the registry)", a.message);

		if (a.remedy)
			fix(finding, "", "%s", a.remedy);
	} else if (!required) {
		skip(out, "the image does not say which driver it needs");
	} else if (version_at_least(level, required)) {
		pass(out, "the image asks for CUDA %s, and the driver has %s", required, level);
	} else {
		unknown(out,
			"the image asks for CUDA %s and the driver has %s; nothing enforces that requirement, so the engine may or may not run",
			required, either(level, "an unknown version"));
	}
}

const struct rule registry_rules[] = {
	{ "registry.image", &question_starts, 0, { .service = judge_existence } },
	{ "registry.space", &question_data, 0, { .service = judge_space } },
	{ "registry.user", &question_device, 0, { .service = judge_user } },
	{ "registry.driver",
	  &question_code,
	  0,
	  { .service = judge_driver },
	  .obsoletes = "image.framework" },
	{},
};
