/* Doctor's sandboxes. They go through `sbx do` as a user's would, so a failure cannot take doctor with it. */
#include "runtime/base/fd.h"
#include "runtime/base/text.h"
#include "runtime/cli/doctor.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_DEADLINE 124

struct trial {
	int status;
	struct bytes output, errors;
};

static struct strings command_line(const struct examination *exam, const char *self, const char *name,
				   const char *limits)
{
	const struct runtime *runtime = exam->runtime;
	struct arena *arena = exam->arena;
	const char *manager = runtime->cgroups_disabled ? "disabled"
			      : runtime->systemd_cgroup ? "systemd"
							: "cgroupfs";
	struct strings words =
		text_split(arena,
			   arena_printf(arena, "sbx do --cgroup-manager=%s --best-effort=%s --rootless=%s %s",
					manager, runtime->best_effort ? "true" : "false",
					runtime->rootless ? "true" : "false", limits),
			   " ");

	VEC_PUSH(arena, &words, arena_printf(arena, "--root=%s", runtime->root));
	VEC_PUSH(arena, &words, arena_printf(arena, "--policy=%s", exam->policy->name));
	VEC_PUSH(arena, &words, arena_printf(arena, "--ro=%s:/sbx", self));
#ifdef __SANITIZE_ADDRESS__
	/* The leak checker needs ptrace, which a sandbox refuses. */
	VEC_PUSH(arena, &words, "--env=ASAN_OPTIONS=detect_leaks=0");
#endif
	VEC_PUSH(arena, &words, "/sbx");
	VEC_PUSH(arena, &words, "doctor");
	VEC_PUSH(arena, &words, arena_printf(arena, "--inside=%s", name));
	return words;
}

static int read_back(struct arena *arena, int fd, struct bytes *text, struct error *err)
{
	if (lseek(fd, 0, SEEK_SET) < 0)
		return FAIL_ERRNO(err, "read a trial's output");
	return fd_read(arena, fd, 65536, text, err);
}

static int spawn(const char *self, const struct strings *words, int output, int errors, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int code = posix_spawn_file_actions_init(&actions);

	if (code)
		return code;
	code = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	code = code ? code : posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	code = code ? code : posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
	code = code ? code : posix_spawn(child, self, &actions, NULL, (char *const *)words->at, environ);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

static int run_sandbox(const struct examination *exam, const char *name, const char *limits,
		       struct trial *trial, struct error *err)
{
	AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
	AUTO_CLOSE int errors = memfd_create("errors", MFD_CLOEXEC);
	char self[PATH_MAX];
	pid_t child;
	int status;

	if (output < 0 || errors < 0 || !realpath("/proc/self/exe", self))
		return FAIL_ERRNO(err, "prepare a trial");

	struct strings words = command_line(exam, self, name, limits);
	int code = spawn(self, &words, output, errors, &child);
	if (code || waitpid(child, &status, 0) < 0)
		return FAIL_CODE(err, code ? code : errno, "run %s", self);
	trial->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
	if (read_back(exam->arena, output, &trial->output, err) < 0)
		return -1;
	return read_back(exam->arena, errors, &trial->errors, err);
}

/* sbx's own error is the last line. */
static int fail_with_last_words(struct arena *arena, const struct trial *trial, struct error *err)
{
	struct strings lines = text_split(arena, trial->errors.data, "\n");

	return lines.len ? FAIL(err, "%s", lines.at[lines.len - 1])
			 : FAIL(err, "the trial ended with status %d", trial->status);
}

static const char *fix_for_breach(const struct examination *exam)
{
	return exam->runtime->best_effort
		       ? "give sbx a cgroup, so that it needs no --best-effort"
		       : "this is a fault in sbx or the kernel: run no untrusted code here, and report it";
}

static int check_walls(struct examination *exam, struct error *err)
{
	struct trial trial;
	size_t count = 0;

	while (walls[count].name)
		count++;
	if (run_sandbox(exam, "walls", arena_printf(exam->arena, "--pids=%d", TRIAL_PIDS), &trial, err) < 0)
		return -1;
	if (trial.status != 0 || trial.output.length != count)
		return fail_with_last_words(exam->arena, &trial, err);
	report_finding(exam, "sandbox", HEALTH_OK, "starts; the rest was seen from inside", NULL);
	for (size_t i = 0; i < count; i++) {
		if (trial.output.data[i] == '1')
			report_finding(exam, walls[i].name, HEALTH_OK, walls[i].held, NULL);
		else if (walls[i].demanded(exam->policy))
			report_finding(exam, walls[i].name, HEALTH_FAILED, walls[i].breached,
				       fix_for_breach(exam));
		else
			report_finding(exam, walls[i].name, HEALTH_WARNING, walls[i].breached,
				       "the policy does not ask for more; see sbx-policy(5)");
	}
	return 0;
}

static const struct ending {
	const char *check, *trial, *limits;
	int status;
	const char *held, *breached;
} endings[] = {
	{ "memory", "hog", "--memory=" TRIAL_MEMORY, 128 + SIGKILL, "a memory hog is killed",
	  "a memory hog passes the limit" },
	{ "deadline", "hang", "--timeout=100ms --grace=10ms", EXIT_DEADLINE,
	  "a program that ignores SIGTERM is killed", "a program outlives its deadline" },
};

static int check_ending(struct examination *exam, const struct ending *ending, struct error *err)
{
	struct trial trial;

	if (run_sandbox(exam, ending->trial, ending->limits, &trial, err) < 0)
		return -1;
	if (trial.status == ending->status)
		report_finding(exam, ending->check, HEALTH_OK, ending->held, NULL);
	else if (trial.status == 0)
		report_finding(exam, ending->check, HEALTH_FAILED, ending->breached, fix_for_breach(exam));
	else
		return fail_with_last_words(exam->arena, &trial, err);
	return 0;
}

void examine_sandboxes(struct examination *exam)
{
	const char *check = "sandbox";
	struct error err = { 0 };
	int result = check_walls(exam, &err);

	for (size_t i = 0; result == 0 && i < ARRAY_LEN(endings); i++) {
		check = endings[i].check;
		result = check_ending(exam, &endings[i], &err);
	}
	if (result < 0)
		report_finding(exam, check, HEALTH_FAILED, arena_strdup(exam->arena, err.message),
			       "see to any failure above; sbx --debug do true shows each step");
}
