/* Tests the parsers of procfs formats. */
#include "lib/file.h"
#include "lib/formats/fdinfo.h"
#include "lib/formats/lock.h"
#include "tests/lib/unit.h"

TEST(fields_are_found_by_their_whole_name)
{
	const char *content = "anon_thp 1\nanon 2\nGroups:\t\nID=debian\nName:\t a b ";

	assert_text(field_of(content, "anon"), "2");
	assert_text(field_of(content, "Groups"), "");
	assert_text(field_of(content, "ID"), "debian");
	assert_text(field_of(content, "Name"), "a b");
	assert_null(field_of(content, "thp"));
}

TEST(aliases_in_fdinfo_are_not_added)
{
	struct fdinfo info =
		fdinfo_parse(text("drm-client-id:\t9\ndrm-pdev:\t0000:c5:00.0\n"
				  "drm-total-gtt:\t9 MiB\ndrm-resident-gtt:\t2 MiB\n"
				  "drm-memory-gtt: \t2048 KiB\ndrm-resident-vram0:\t4096\n"
				  "drm-engine-gfx:\t5 ns\ndrm-engine-capacity-video:\t2\n"));

	assert_text(info.pdev, "0000:c5:00.0");
	assert_int_equal(info.client_id, 9);
	assert_int_equal(info.gtt_bytes, 2 * MIB);
	assert_int_equal(info.vram_bytes, 4096);
	assert_int_equal(info.engine_ns, 5);
	assert_int_equal(info.engine_cycles, UNKNOWN);
}

TEST(the_xdna_heap_counts_once)
{
	struct fdinfo info = fdinfo_parse(text("amdxdna_accel_driver-heap-alloc:\t64 MiB\n"
					       "amdxdna_accel_driver-internal-alloc:\t64 MiB\n"
					       "amdxdna_accel_driver-external-alloc:\t6 MiB\n"
					       "drm-total-memory:\t134 MiB\n"));

	assert_int_equal(info.gtt_bytes, 70 * MIB);
}

TEST(lines_of_proc_locks)
{
	struct lock lock;

	assert_true(lock_parse("1:  -> FLOCK  ADVISORY  READ 23861 fe:10:10952806 0 EOF", &lock));
	assert_true(lock.waiting && lock.pid == 23861 && lock.inode == 10952806);
	assert_true(lock.major == 0xfe && lock.minor == 0x10);
	assert_true(lock_parse("2: OFDLCK ADVISORY  WRITE -1 00:2a:7 0 EOF", &lock));
	assert_true(!lock.waiting && lock.pid == UNKNOWN);
	assert_false(lock_parse("3: LEASE  ACTIVE    READ 5 00:2a:7 0 EOF", &lock));
	assert_false(lock_parse("4: FLOCK  ADVISORY  WRITE 5 <none>:0 0 EOF", &lock));
	assert_false(lock_parse(NULL, &lock));
}

RUN_TESTS(T(fields_are_found_by_their_whole_name), T(aliases_in_fdinfo_are_not_added),
	  T(the_xdna_heap_counts_once), T(lines_of_proc_locks))
