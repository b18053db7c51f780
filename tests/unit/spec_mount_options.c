#include "runtime/base/text.h"
#include "runtime/spec/mount_options.h"
#include "tests/unit/unit.h"

#include <linux/mount.h>

static struct mount_options parse(const char *type, const char *words)
{
	struct mount_spec mount = { "/a", "source", type, text_split(arena, words, " ") };
	struct mount_options options;

	ASSERT_OK(mount_options_parse(arena, &mount, &options, err));
	return options;
}

static const struct {
	const char *words;
	struct mount_attributes top, all;
} attributes[] = {
	{ "ro nosuid", { MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID } },
	{ "ro rw", { 0, MOUNT_ATTR_RDONLY } },
	{ "exec,noexec", { MOUNT_ATTR_NOEXEC } },
	{ "rro rw rdev", { 0, MOUNT_ATTR_RDONLY }, { MOUNT_ATTR_RDONLY, MOUNT_ATTR_NODEV } },
	{ "noatime strictatime", { MOUNT_ATTR_STRICTATIME, MOUNT_ATTR__ATIME } },
	{ "noatime atime", { MOUNT_ATTR_RELATIME, MOUNT_ATTR__ATIME } },
	{ "strictatime atime norelatime", { MOUNT_ATTR_STRICTATIME, MOUNT_ATTR__ATIME } },
	{ "rnoatime rnosymfollow",
	  { 0 },
	  { MOUNT_ATTR_NOATIME | MOUNT_ATTR_NOSYMFOLLOW, MOUNT_ATTR__ATIME } },
	{ "defaults silent iversion", { 0 } },
};

TEST_EACH(later_options_win, attributes, row)
{
	struct mount_options options = parse("tmpfs", row->words);

	ck_assert_mem_eq(&options.top, &row->top, sizeof(row->top));
	ck_assert_mem_eq(&options.all, &row->all, sizeof(row->all));
	ck_assert_uint_eq(options.data.len, 0);
}

TEST(a_bind_is_asked_for_by_type_or_by_option)
{
	ck_assert(parse("bind", "").bind && !parse("bind", "").recursive);
	ck_assert(parse("none", "rbind").bind && parse(NULL, "rbind bind").recursive);
	ck_assert(!parse("tmpfs", "ro").bind);
	ck_assert_uint_eq(parse("bind", "shared rslave").propagation, MS_SLAVE | MS_REC);
}

TEST(other_options_go_to_the_file_system_one_by_one)
{
	struct strings data = parse("tmpfs", "size=1m,,ro,context=\"a,b\" lowerdir=a\\,b lazytime").data;

	ck_assert_uint_eq(data.len, 4);
	ck_assert_str_eq(data.at[0], "size=1m");
	ck_assert_str_eq(data.at[1], "context=\"a,b\"");
	ck_assert_str_eq(data.at[2], "lowerdir=a\\,b");
	ck_assert_str_eq(data.at[3], "lazytime");
}

static const char *const misspelt[] = { "RO",        " ro",           "ro.",     "readonly",
					"read-only", "readonly=true", "no-exec", "RSlave" };

TEST_EACH(a_misspelt_option_of_a_bind_is_refused, misspelt, word)
{
	struct mount_spec mount = { "/a", "source", "bind" };
	struct mount_options options;

	VEC_PUSH(arena, &mount.options, *word);
	ASSERT_FAILS(mount_options_parse(arena, &mount, &options, err), "did you mean");
}

TEST(no_advertised_option_is_data_for_a_bind)
{
	for (size_t i = 0; mount_option_name(i); i++)
		if (!text_equal(mount_option_name(i), "tmpcopyup"))
			ck_assert_uint_eq(parse("bind", mount_option_name(i)).data.len, 0);
}
