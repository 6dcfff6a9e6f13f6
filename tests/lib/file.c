#include "lib/file.h"
#include "lib/write.h"

#include <errno.h>

#include "tests/lib/unit.h"

#define IN_SCRATCH(name) cmocka_unit_test_setup_teardown(name, enter, leave)

static int enter(void **state)
{
	*state = (void *)scratch_create();
	return chdir(*state);
}

static int leave(void **state)
{
	scratch_remove(*state);
	return path_exists(*state);
}

static void assert_refused(const char *path, int64_t limit, int error)
{
	assert_null(read_file(path, limit));
	assert_int_equal(errno, error);
}

static mode_t mode_of(const char *path)
{
	struct stat st = { 0 };

	stat(path, &st);
	return st.st_mode & 0777;
}

TEST(reads_stop_exactly_at_the_limit)
{
	assert_int_equal(write_atomic("file", text("%4096s", "")), 0);
	assert_int_equal(strlen(pool(read_file("file", 4096))), 4096);
	assert_refused("file", 4095, EFBIG);
}

TEST(only_regular_text_files_are_read)
{
	assert_int_equal(mkfifo("fifo", 0600) | write_atomic("nul", "") | truncate("nul", 1), 0);
	assert_refused("fifo", KIB, EBADFD);
	assert_refused("/dev/zero", KIB, EBADFD);
	assert_refused(".", KIB, EISDIR);
	assert_refused("nul", KIB, EILSEQ);
}

TEST(a_write_follows_a_link_and_leaves_nothing_beside)
{
	assert_int_equal(write_atomic("file", "old") | symlink("file", "link"), 0);
	assert_int_equal(write_atomic("link", "new"), 0);
	assert_text(read_link("link"), "file");
	assert_text(pool(read_file("file", KIB)), "new");
	assert_int_equal(unlink("link") | unlink("file") | rmdir(*state), 0);
}

TEST(a_replaced_file_keeps_its_mode)
{
	umask(077);
	assert_int_equal(write_atomic("file", "old"), 0);
	assert_int_equal(mode_of("file"), 0600);
	assert_int_equal(chmod("file", 0644) | write_atomic("file", "new"), 0);
	assert_int_equal(mode_of("file"), 0644);
}

TEST(listings_are_sorted_and_without_hidden_files)
{
	static const char *const names[] = { "b.conf", "a.conf", ".c.conf", "d.txt" };

	FOREACH_ROW(name, names)
		assert_int_equal(write_atomic(*name, ""), 0);

	json_auto_t *paths = list_directory(".", "*.conf");
	assert_text(j_join(paths, " "), "./a.conf ./b.conf");
}

RUN_TESTS(IN_SCRATCH(reads_stop_exactly_at_the_limit), IN_SCRATCH(only_regular_text_files_are_read),
	  IN_SCRATCH(a_write_follows_a_link_and_leaves_nothing_beside),
	  IN_SCRATCH(a_replaced_file_keeps_its_mode),
	  IN_SCRATCH(listings_are_sorted_and_without_hidden_files))
