#include "lib/number.h"
#include "tests/lib/unit.h"

TEST(sizes_as_people_write_them)
{
	static const struct {
		const char *given;
		int64_t bytes;
	} sizes[] = {
		{ "4GiB", 4 * GIB },
		{ "4G", 4 * GIB },
		{ "4gi", 4 * GIB },
		{ " 4096 MiB\r\n", 4 * GIB },
		{ "3.5 GB", 3500000000 },
		{ "0.5KiB", 512 },
		{ "17", 17 },
		{ "0", 0 },
		{ "010K", 10 * KIB },
		{ "1.9999999999999999999999T", 2199022156040 },
	};

	FOREACH_ROW(size, sizes)
		assert_int_equal(parse_size(size->given), size->bytes);
}

TEST(what_is_no_size)
{
	static const char *const texts[] = { NULL,
					     "",
					     "G",
					     "-1G",
					     "+1G",
					     "1e3",
					     "4,5G",
					     "1.5",
					     "4GiBs",
					     "0x10",
					     "4 G B",
					     "131072T",
					     "99999999999999999999" };

	FOREACH_ROW(given, texts)
		assert_int_equal(parse_size(*given), UNKNOWN);
}

TEST(numbers_are_whole_and_bounded)
{
	assert_int_equal(parse_number("0xc1", 16), 0xc1);
	assert_int_equal(parse_number("144115188075855872", 10), NUMBER_MAX);
	assert_int_equal(parse_number("144115188075855873", 10), UNKNOWN);
	assert_int_equal(parse_number("12 kB", 10), UNKNOWN);
	assert_int_equal(parse_number("-0", 10), UNKNOWN);
	assert_int_equal(leading_number("12 kB"), 12);
	assert_int_equal(leading_number("face"), UNKNOWN);
}

TEST(sizes_as_text)
{
	assert_text(format_size(19282 * MIB), "18.8 GiB");
	assert_text(format_size(174 * MIB), "174 MiB");
	assert_text(format_size(0), "0 B");
	assert_text(format_size(UNKNOWN), "unknown");
	assert_text(exact_size(4 * GIB), "4GiB");
	assert_text(exact_size(4 * GIB + 1), "4294967297B");
}

TEST(versions_compare_by_number)
{
	assert_true(version_below("4.9.3", "4.10"));
	assert_true(version_at_least("5.0.0-rc1", "5"));
	assert_false(version_below("7.0.0-38-generic", "7.0"));
	assert_false(version_below(NULL, "1") || version_at_least(NULL, "1"));
	assert_false(version_below("dev", "1") || version_at_least("dev", "0"));
}

TEST(versions_in_file_names)
{
	assert_text(version_in_name("npu.sbin.1.1.2.65.zst", "npu.sbin."), "1.1.2.65");
	assert_null(version_in_name("libnvidia-ml.so.1", "libnvidia-ml.so."));
	assert_null(version_in_name(NULL, "lib"));
}

RUN_TESTS(T(sizes_as_people_write_them), T(what_is_no_size), T(numbers_are_whole_and_bounded),
	  T(sizes_as_text), T(versions_compare_by_number), T(versions_in_file_names))
