#include <math.h>

#include "lib/census/census.h"
#include "tests/lib/unit.h"

TEST(getters_take_any_tree)
{
	json_auto_t *root =
		json_loads("{\"a\": {\"n\": 7, \"s\": \"7\", \"minus\": -7, \"real\": 7.0, "
			   "\"huge\": 9223372036854775807, \"null\": null}}",
			   0, NULL);
	static const char *const unknowns[] = { "a",	  "a.s",    "a.minus",	  "a.real",
						"a.huge", "a.null", "a.n.deeper", "b.n" };

	assert_int_equal(j_int(root, "a.n"), 7);
	FOREACH_ROW(path, unknowns)
		assert_int_equal(j_int(root, *path), UNKNOWN);
	assert_null(j_str(root, "a.n"));
	assert_text(j_show(NULL, "a"), "unknown");
	assert_false(j_true(root, "a.n") || j_false(root, "a.null"));
}

TEST(unknowns_are_stored_as_null)
{
	json_auto_t *root = json_object();

	j_set_int(root, "a", UNKNOWN);
	j_set_real(root, "b", INFINITY);
	j_set_str(root, "c", NULL);
	j_set_str(root, "d", "\xff");
	assert_text(pool(json_dumps(root, JSON_COMPACT)),
		    "{\"a\":null,\"b\":null,\"c\":null,\"d\":\"\\\\xff\"}");
}

TEST(string_loops_pass_over_other_values)
{
	json_auto_t *mixed = json_pack("[s i n s]", "a", 1, "b");

	assert_text(j_join(mixed, ","), "a,b");
	assert_text(j_join(json_true(), ","), "");
}

TEST(pci_addresses)
{
	static const char *const others[] = { NULL,   "c5:00",	     "c5.00:0",
					      "igpu", "0:0:c5:00.0", "g5:00.0" };

	assert_text(pci_address("C5:00.0"), "0000:c5:00.0");
	assert_text(pci_address("00000000:C5:00.0"), "0000:c5:00.0");
	assert_text(pci_address("10000:e1:00.0"), "10000:e1:00.0");
	FOREACH_ROW(other, others)
		assert_null(pci_address(*other));
}

TEST(an_npu_is_no_igpu)
{
	json_auto_t *census =
		json_pack("{s[{ss ss sb} {ss ss sb} {ss ss sn}]}", "devices", "id", "a", "kind",
			  "npu", "integrated", true, "id", "b", "kind", "gpu", "integrated", true,
			  "id", "c", "kind", "gpu", "integrated");
	json_auto_t *integrated = census_select(census, "iGPU");
	json_auto_t *discrete = census_select(census, "dgpu");

	assert_int_equal(json_array_size(integrated), 1);
	assert_text(device_id(json_array_get(integrated, 0)), "b");
	assert_int_equal(json_array_size(discrete), 0);
}

RUN_TESTS(T(getters_take_any_tree), T(unknowns_are_stored_as_null),
	  T(string_loops_pass_over_other_values), T(pci_addresses), T(an_npu_is_no_igpu))
