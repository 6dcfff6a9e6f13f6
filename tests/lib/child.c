#include "lib/child.h"

#include <sched.h>

#include "lib/file.h"
#include "lib/write.h"
#include "tests/lib/unit.h"

#define PATIENT 60

static struct child *start_as(const char *script, struct child_spec spec)
{
	json_auto_t *argv = json_pack("[sss]", "/bin/sh", "-c", script);
	json_auto_t *env = json_pack("{ss sn}", "WORD", "$(set)", "HOME");

	spec.label = "sh";
	spec.argv = argv;
	spec.env = env;
	return child_start(&spec);
}

static struct child *start(const char *script, double timeout)
{
	return start_as(script, (struct child_spec){ .timeout = timeout });
}

TEST(each_ending_is_told_apart)
{
	assert_null(child_wait(start("exit 0", PATIENT)));
	assert_text(child_wait(start("echo a >&2; echo b >&2; exit 3", PATIENT)),
		    "exited with status 3: b");
	assert_text(child_wait(start("kill -KILL $$", PATIENT)), "crashed (Killed)");
	assert_text(child_wait(start("exec sleep 600 >&- 2>&-", 0.1)), "gave no answer in 0.1 s");
}

TEST(the_environment_is_changed_and_input_is_empty)
{
	struct child *child = start("cat; printf %s \"$WORD${HOME+home}\"", PATIENT);

	assert_null(child_wait(child));
	assert_text(child->out.data, "$(set)");
}

TEST(a_leftover_process_does_not_hold_the_answer_back)
{
	assert_null(child_wait(start("sleep 600 &", PATIENT)));
}

TEST(children_are_read_side_by_side)
{
	const char *scratch = scratch_create();
	struct child *waiter =
		start(text("until [ -e '%s/done' ]; do sleep 0.01; done", scratch), PATIENT);
	struct child *talker =
		start(text("head -c 1000000 /dev/zero; : >'%s/done'", scratch), PATIENT);

	assert_null(child_wait(waiter));
	assert_null(child_wait(talker));
	assert_int_equal(talker->out.size, 1000000);
	scratch_remove(scratch);
}

TEST(a_child_yields_only_to_a_busy_processor_and_not_for_ever)
{
	const struct child_spec yielding = { .timeout = PATIENT, .yields = true };
	const char *scratch = scratch_create();
	cpu_set_t all, one = { 0 };

	CPU_SET((size_t)sched_getcpu(), &one);
	assert_int_equal(sched_getaffinity(0, sizeof(all), &all), 0);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);

	struct child *first =
		start_as(text("until [ -e '%s/done' ]; do sleep 0.01; done", scratch), yielding);
	struct child *second = start_as(text(": >'%s/done'", scratch), yielding);

	assert_int_equal(first->turn, -1);
	assert_true(second->turn >= 0);
	assert_null(child_wait(first));
	assert_null(child_wait(second));
	assert_int_equal(sched_setaffinity(0, sizeof(all), &all), 0);
	scratch_remove(scratch);
}

TEST(only_a_batch_child_changes_its_policy)
{
	const char *script = "cut -d ' ' -f 41 /proc/self/stat";
	int own = sched_getscheduler(0);
	struct child *plain = start(script, PATIENT);
	struct child *batch =
		start_as(script, (struct child_spec){ .timeout = PATIENT, .batch = true });

	assert_null(child_wait(plain));
	assert_null(child_wait(batch));
	assert_text(plain->out.data, text("%d\n", own));
	assert_text(batch->out.data, text("%d\n", own == SCHED_OTHER ? SCHED_BATCH : own));
}

TEST(only_a_json_object_is_an_answer)
{
	const char *problem;
	json_auto_t *answer = child_json(start("echo '{\"a\": 1}'", PATIENT), &problem);

	assert_int_equal(j_int(answer, "a"), 1);
	assert_null(child_json(start("echo '[1]'", PATIENT), &problem));
	assert_text(problem, "printed output that is not a JSON object");
}

RUN_TESTS(T(each_ending_is_told_apart), T(the_environment_is_changed_and_input_is_empty),
	  T(a_leftover_process_does_not_hold_the_answer_back), T(children_are_read_side_by_side),
	  T(a_child_yields_only_to_a_busy_processor_and_not_for_ever),
	  T(only_a_batch_child_changes_its_policy), T(only_a_json_object_is_an_answer))
