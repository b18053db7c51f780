/* Cgroup paths, and the record that keeps them. */
#include "cgroup/names.h"
#include "cgroup/record.h"
#include "tests/unit/unit.h"

#include <fcntl.h>

static const char *const bad_paths[] = { "", "/", ".", "//./", "..", "../a", "/a/../b", "a/..", "a\nb" };

TEST_EACH(a_path_that_could_leave_its_base_or_name_it_is_refused, bad_paths, text)
{
	const char *path;

	ck_assert_int_lt(cgroup_path_below(arena, "/base", *text, &path, err), 0);
}

TEST(a_path_is_cleaned_and_has_a_lineage)
{
	const char *path;

	ASSERT_OK(cgroup_path_below(arena, "/base", "a//./b..c/", &path, err));
	ck_assert_str_eq(path, "/base/a/b..c");

	struct strings lineage = cgroup_lineage(arena, path);
	ck_assert_uint_eq(lineage.len, 4);
	ck_assert_str_eq(lineage.at[0], "");
	ck_assert_str_eq(lineage.at[2], "/base/a");
}

static struct bytes first_format(void)
{
	struct bytes text;

	ASSERT_OK(file_read(arena, AT_FDCWD, SOURCE_DIR "/tests/fuzz/seeds/cgroup_record/format-1.json", 4096,
			    &text, err));
	return text;
}

TEST(a_record_of_format_1_is_read_and_written_unchanged)
{
	struct cgroup *cgroup = cgroup_new(arena);
	struct bytes text = first_format();

	ASSERT_OK(record_parse(cgroup, text.data, text.length, err));
	ck_assert_str_eq(hierarchy_host_path(cgroup, hierarchy_with(cgroup, CONTROLLER_CPUACCT)),
			 "/sys/fs/cgroup/cpu,cpuacct/system.slice/sbx-job.scope/container");
	ck_assert_str_eq(record_write(cgroup).data, text.data);
}

TEST(a_record_that_is_cut_short_is_refused)
{
	struct bytes text = first_format();

	for (size_t length = 0; length < text.length - 1; length++)
		ck_assert_int_lt(record_parse(cgroup_new(arena), text.data, length, err), 0);
}

static const struct pair bad_records[] = {
	{ "{\"version\": 2}", "format 2 is from a newer sbx" },
	{ "{\"version\": 1, \"hierarchies\": []}", "a claim" },
	{ "{\"version\": 1, \"claim\": \"a\", \"hierarchies\": [{\"name\": \"..\", \"path\": \"/a\"}]}",
	  "hierarchies[0]" },
	{ "{\"version\": 1, \"claim\": \"a\", \"hierarchies\": [{\"name\": \"\", \"path\": \"/\"}]}",
	  "names no cgroup" },
};

TEST_EACH(a_newer_or_misleading_record_is_refused, bad_records, row)
{
	ASSERT_FAILS(record_parse(cgroup_new(arena), row->key, strlen(row->key), err), row->value);
}
