/* Comparing a config's schemas with those of an existing class of service. */
#include "runtime/linux/rdt.h"
#include "tests/unit/unit.h"

static const struct {
	const char *lines;
	bool held;
} schemas[] = {
	{ "L3:0=7f0;1=1f", true }, { "L3:1=0x1F", true }, { "MB:0=20;1=100\nL3:0=7f0", true },
	{ "L3:0=7f", false },      { "L3:2=1f", false },  { "L2:0=7f0", false },
	{ "MB:0", false },
};

TEST_EACH(a_schema_is_compared_by_its_values, schemas, row)
{
	ck_assert(rdt_schemata_hold(arena, "    L3:0=7f0;1=01f\n    MB:0= 20;1=100\n", row->lines) ==
		  row->held);
}
