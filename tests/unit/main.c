#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>

/* Generous, because the sanitized build also runs on busy machines. */
#define TIMEOUT_SECONDS 300

static struct arena test_arena;
static struct error test_error;
struct arena *const arena = &test_arena;
struct error *const err = &test_error;

static Suite *suite;

void unit_register(const char *file, const TTest *test, size_t repeats)
{
	const char *name = strrchr(file, '/') + 1;
	TCase *group = tcase_create(arena_copy(arena, name, strcspn(name, ".")));

	if (!suite)
		suite = suite_create("sbx");
	tcase_set_timeout(group, TIMEOUT_SECONDS);
	tcase_add_loop_test(group, test, 0, (int)repeats);
	suite_add_tcase(suite, group);
}

int main(void)
{
	SRunner *runner = srunner_create(suite);

	srunner_run_all(runner, CK_ENV);

	int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);
	printf("%d passed, %d failed, 0 skipped\n", run - failed, failed);
	srunner_free(runner);
	return run > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
