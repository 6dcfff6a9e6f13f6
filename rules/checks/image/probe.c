/* Builds the request for the probe that runs inside the engine's image, and checks its results. */
#include "rules/checks/image/probe.h"

#include <errno.h>

#include "lib/embedded.h"
#include "lib/quote.h"
#include "rules/judge.h"
#include "rules/plan/build.h"
#include "rules/plan/container.h"

#define GGML_BASE "libggml-base.so"
#define GGML_BACKENDS "vulkan cuda hip hexagon"
#define ESPEAK "libespeak-ng.so.1"

static const char *backend_switch(const struct plan *plan)
{
	return j_str(j_get(plan->profile, "build.switches"), either(plan_backend(plan), "none"));
}

static const char *backend_library(const struct plan *plan)
{
	if (!backend_switch(plan) || !in_words(GGML_BACKENDS, plan_backend(plan)))
		return NULL;
	return text("libggml-%s.so", plan_backend(plan));
}

static void ask_library(json_t *question, const char *name, const char *after)
{
	json_t *library = j_add_object(j_array(question, "libraries"));

	j_set_str(library, "name", name);
	j_set_str(library, "after", after);
}

/*
 * A unit inherits the groups of the running user manager, which may predate changes to the
 * account's groups.
 */
static void ask_as_account(json_t *question, const struct plan *plan)
{
	json_t *account = j_object(question, "account");

	json_object_update(account, (json_t *)plan->host.service);
	j_set(account, "groups", host_service_groups(&plan->host));
}

static bool is_users_volume(const struct plan *plan, const struct mount *mount)
{
	return j_has(plan->request->volume, mount_text(mount));
}

/*
 * The probe's temporary container gets the planned container's settings, except for its network,
 * its models and the volumes that the planner adds for data.
 */
static void ask_as_container(json_t *question, const struct plan *plan)
{
	const struct container *container = plan_container(plan, NULL);
	const struct setting *command = LIST_FIRST(container->command);

	j_set_str(question, "runtime", container->runtime->name);
	j_set_str(question, "oci_runtime", container->oci_runtime.value);
	j_set_str(question, "userns", container->userns.value);
	j_set_str(question, "image", container->image.value);
	j_set_str(question, "user", container->user.value);
	j_set_str(question, "entrypoint", container->entrypoint.value);
	j_set_str(question, "command", command ? command->value : NULL);
	FOREACH_ITEM(group, container->groups)
		j_add_str(j_array(question, "groups"), group->value);
	FOREACH_ITEM(variable, container->variables)
		j_add_str(j_array(question, "env"), variable_text(variable));
	if (!container->runtime->containers)
		return;
	FOREACH_ITEM(mount, container->mounts)
		if (mount->for_backend || is_users_volume(plan, mount))
			j_add_str(j_array(question, "volumes"), mount_text(mount));
	J_FOREACH(node, plan->nodes)
		j_add_str(j_array(question, "nodes"), j_str(node, "path"));
	/*
	 * Pass the device nodes themselves, because the udev rule that creates the symlink may not
	 * be installed yet.
	 */
	if (plan_link(plan))
		j_set(question, "devices", j_get(question, "nodes"));
	FOREACH_ITEM(mapping, container->devices)
		if (streq(mapping->option, "device") && !plan_link(plan))
			j_add_str(j_array(question, "devices"), mapping->written);
		else if (streq(mapping->option, "gpus"))
			j_add_str(j_array(question, "gpus"),
				  streq(mapping->gpu, "all") ? "all" :
							       text("device=%s", mapping->gpu));
}

static void ask_python(json_t *question, const struct plan *plan)
{
	j_set_str(question, "backend", plan_backend(plan));
	j_set_str(question, "uuid", is_nvidia(plan->device) ? j_str(plan->device, "uuid") : NULL);
	j_set_str(question, "address", device_id(plan->device));
	json_array_extend(j_array(question, "modules"), j_get(plan->profile, "modules"));
	json_array_extend(j_array(question, "modules"),
			  j_get(embedded_json("rules/data/frameworks.json"), "native_modules"));
}

json_t *venv_probe_request(const struct plan *plan)
{
	if (!plan->backend)
		return NULL;

	json_t *question = json_object();

	ask_python(question, plan);
	if (j_get(plan->host.service, "uid") && plan->host.user)
		ask_as_account(question, plan);
	/*
	 * Omit the planner's CUDA_VISIBLE_DEVICES, which would mask the value in the caller's
	 * environment.
	 */
	FOREACH_ITEM(variable, plan_container(plan, NULL)->variables)
		if (!variable->for_backend || !streq(variable->name, "CUDA_VISIBLE_DEVICES"))
			j_add_str(j_array(question, "env"), variable_text(variable));
	return question;
}

json_t *image_probe_request(const struct plan *plan)
{
	if (!plan->backend || (plan->host.user && !j_get(plan->host.service, "uid")))
		return NULL;

	json_t *question = json_object();

	ask_as_container(question, plan);
	if (plan->host.user)
		ask_as_account(question, plan);
	image_ask_options(question, plan);
	image_ask_operations(question, plan);
	j_set_str(question, "compute", plan_uses(plan, "vulkan") ? device_id(plan->device) : NULL);
	if (!plan->host.runtime->containers)
		return question;
	j_set_bool(question, "vulkan", plan_uses(plan, "vulkan"));
	/* An engine that is built with CMake has its own executable and does not use Python. */
	if (j_get(plan->profile, "framework") || !j_get(plan->profile, "entrypoint"))
		ask_python(j_object(question, "python"), plan);
	if (backend_library(plan)) {
		ask_library(question, GGML_BASE, NULL);
		ask_library(question, backend_library(plan), GGML_BASE);
	}
	if (j_has(j_get(plan->profile, "build.needs"), "espeak"))
		ask_library(question, ESPEAK, NULL);
	return question;
}

json_t *image_probe_result(const struct plan *plan, const char *path)
{
	return j_get(j_get(plan->observations, IMAGE_OBSERVATION), path);
}

/*
 * Reports a missing file. The status is "unknown" if the file could be in a volume that the probe
 * did not mount.
 */
static json_t *report_missing(const struct plan *plan, struct findings *out, const char *message)
{
	if (!image_probe_result(plan, "unmounted"))
		return fail(out, "%s", message);
	return unknown(out, "%s, unless it is in %s, which was not mounted", message,
		       j_join(image_probe_result(plan, "unmounted"), " or "));
}

void fix_image_packages(json_t *finding, const struct plan *plan, const char *sets)
{
	const json_t *family = build_family(either(plan->request->base, DEFAULT_BASE));
	json_auto_t *names = j_split(sets, " ");
	json_auto_t *packages = json_array();

	J_FOREACH_STR(name, names)
		json_array_extend(packages, j_get(family ?: build_family(DEFAULT_BASE),
						  text("sets.%s.run", name)));
	fix(finding, "rebuild", "install %s in the image's last stage", j_join(packages, " "));
}

static void fix_probe(const struct plan *plan, json_t *finding, const char *cause)
{
	if (streq(cause, "other-account"))
		fix(finding, "root", "run this check with sudo");
	else if (streq(cause, "no-session"))
		fix_command(fix(finding, "root", "start the user manager of the service's account"),
			    "sudo loginctl enable-linger %s", shell_quote(plan->host.user));
	else if (streq(cause, "timeout"))
		fix(finding, "",
		    "allow more time with --timeout; a driver that hangs will hang the engine too");
	else if (streq(cause, "helper-refused"))
		fix(finding, "",
		    "the probe's helper program needs an image of this architecture with glibc 2.35 or later; under SELinux, it must be installed below /usr");
}

static void judge_probe(const struct plan *plan, struct findings *out)
{
	const json_t *image = image_probe_result(plan, "");
	const char *cause = j_str(image, "cause");

	out->device = NULL;
	if (!image) {
		if (plan->request->probe_image)
			unknown(out, "the image was not probed, since %s",
				plan->backend ? "the service's account does not exist" :
						"no device is usable");
		return;
	}

	bool contained = plan->host.runtime->containers;
	const char *name = contained ? plan_image(plan) : "the engine's build";
	json_t *finding;

	if (streq(cause, "no-image")) {
		finding = fail(out, "user %s has no image %s, and the probe does not pull images",
			       either(plan->host.user, "root"), name);
		fix(finding, "", "build or pull it as %s, or name another with --image",
		    either(plan->host.user, "root"));
	} else if (cause) {
		finding = unknown(out, "%s was not%s probed: %s", name,
				  j_get(image, "engine") ? " fully" : "", j_show(image, "problem"));
		fix_probe(plan, finding, cause);
	} else if (!contained) {
		finding = pass(
			out,
			"the engine's build was probed on this host, outside the unit's sandbox");
	} else {
		finding = pass(out, "a container of %s (%.12s) started and was probed", name,
			       j_show(image, "id"));
	}
	j_set_str(evidence(finding), "cause", cause);
	j_set(evidence(finding), "image_id", j_get(image, "id"));
}

static void judge_node(const struct plan *plan, struct findings *out)
{
	const char *path;
	json_t *answer, *finding;

	json_object_foreach(image_probe_result(plan, "nodes"), path, answer) {
		int error = (int)j_int(answer, "errno");

		if (error == 0)
			finding = pass(out, "%s opens in the container", path);
		else
			finding = fail(out, "%s does not open in the container: %s", path,
				       strerror(error));
		if (error == EACCES || error == EPERM)
			fix(finding, "root",
			    "fix the device access problems that are reported; if there are none, look for an SELinux or AppArmor denial in the journal");
		else if (error != 0)
			fix_command(fix(finding, "root",
					"look for the driver's error in the kernel log"),
				    "sudo journalctl --dmesg --lines 50");
		j_set_int(evidence(finding), "errno", error);
	}
}

static void judge_program(const struct plan *plan, struct findings *out)
{
	const json_t *program = image_probe_result(plan, "engine.program");
	const char *name = j_show(program, "name");
	const char *place = plan->host.runtime->containers ? "the image" : "this host";

	out->device = NULL;
	if (!program)
		return;
	if (!*name)
		fix(fail(out, "neither the image nor the profile names a program to start"), "",
		    "pass --entrypoint or --exec");
	else if (!j_get(program, "path"))
		fix(report_missing(plan, out, text("%s has no program %s", place, name)), "",
		    "give the server's path with --entrypoint");
	else if (j_count(program, "missing") > 0)
		fix(report_missing(plan, out,
				   text("%s cannot start, since %s lacks %s", name, place,
					j_join(j_get(program, "missing"), ", "))),
		    "rebuild",
		    "install the missing library%s, or add its directory to LD_LIBRARY_PATH",
		    plan->host.runtime->containers ? " in the image's last stage" : "");
	else
		pass(out, "%s has %s, with all of its shared libraries", place, name);
}

/* Reports whether a library in the image loads. Returns the finding on failure, else NULL. */
static json_t *judge_loading(struct findings *out, const char *name, const json_t *library)
{
	if (j_get(library, "crash"))
		return fail(out, "%s crashes on loading (%s)", name, j_show(library, "crash"));
	if (j_get(library, "error"))
		return fail(out, "%s does not load: %s", name, j_show(library, "error"));
	pass(out, "%s loads", either(j_str(library, "path"), name));
	return NULL;
}

/*
 * Reports a missing ggml backend library. That is not always a failure: a static build has no such
 * library, and a packaged ggml may keep it in a separate directory.
 */
static json_t *judge_absent_backend(const struct plan *plan, struct findings *out)
{
	const json_t *base = json_object_get(image_probe_result(plan, "libraries"), GGML_BASE);
	const char *program = j_str(image_probe_result(plan, "engine.program"), "path"),
		   *path = j_str(base, "path");

	if (!j_true(base, "found"))
		return settled_by(
			unknown(out,
				"the image has no %s; a static build needs none, but only verify can confirm that it has the backend",
				backend_library(plan)),
			text("tts-preflight verify --unit %s", shell_quote(plan->unit)));
	if (program && path && streq(path_parent(program), path_parent(path)))
		return fail(out,
			    "%s has ggml's libraries but no %s, so the engine has no %s backend",
			    path_parent(path), backend_library(plan), plan->backend->title);
	return warn(
		out,
		"the image has ggml's libraries, but no %s is linked to the engine or in its directory",
		backend_library(plan));
}

static void judge_backend(const struct plan *plan, struct findings *out)
{
	const char *name = backend_library(plan);
	const json_t *library =
		name ? json_object_get(image_probe_result(plan, "libraries"), name) : NULL;

	if (j_false(library, "found") && image_probe_result(plan, "python.program"))
		return;
	if (j_false(library, "found")) {
		fix(judge_absent_backend(plan, out), "rebuild",
		    "build with -D%s=ON, and copy every library into the last stage",
		    backend_switch(plan));
	} else if (library) {
		json_t *finding = judge_loading(out, name, library);

		if (finding)
			fix(finding, "rebuild",
			    "install the libraries that it depends on in the last stage; ggml silently skips a backend that does not load");
	}
}

static void judge_espeak(const struct plan *plan, struct findings *out)
{
	const json_t *library = json_object_get(image_probe_result(plan, "libraries"), ESPEAK);
	json_t *finding = NULL;

	out->device = NULL;
	if (j_false(library, "found"))
		finding = report_missing(plan, out, "the image has no " ESPEAK);
	else if (library)
		finding = judge_loading(out, ESPEAK, library);
	if (finding)
		fix_image_packages(finding, plan, "espeak");
}

const struct rule image_probe_rules[] = {
	{ "image.probe", &question_starts, RULE_CONTAINER, { .plan = judge_probe } },
	{ "image.probe-node", &question_device, 0, { .plan = judge_node } },
	{ "image.probe-program", &question_starts, RULE_INSPECTS, { .plan = judge_program } },
	{ "image.probe-backend", &question_code, RULE_INSPECTS, { .plan = judge_backend } },
	{ "image.probe-espeak", &question_data, 0, { .plan = judge_espeak } },
	{},
};
