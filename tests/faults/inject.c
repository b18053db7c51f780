/*
 * Linked into a copy of sbx that is never installed, in place of the function that begins each step.
 *
 *	SBX_FAULT=list             prints "step SIDE:NAME" on standard error before each step
 *	SBX_FAULT=fail:SIDE:NAME   that step fails
 *	SBX_FAULT=die:SIDE:NAME    the process is killed just before that step
 */
#include "runtime/base/steps.h"
#include "runtime/base/text.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_step_begin(const char *name, struct error *err);
int __wrap_step_begin(const char *name, struct error *err);

static char fault[80];
static pid_t first_process;

/* Early, because the child replaces its environment. */
__attribute__((constructor)) static void read_fault(void)
{
	const char *text = getenv("SBX_FAULT");

	snprintf(fault, sizeof(fault), "%s", text ? text : "");
	first_process = getpid();
}

static int inject(const char *step, struct error *err)
{
	if (text_equal(fault, "list"))
		dprintf(STDERR_FILENO, "step %s\n", step);
	if (text_equal(text_after(fault, "fail:"), step)) {
		fault[0] = '\0';
		return FAIL(err, "injected fault");
	}
	/* The first process of a PID namespace cannot signal itself. */
	if (text_equal(text_after(fault, "die:"), step) && kill(getpid(), SIGKILL) == 0)
		_exit(128 + SIGKILL);
	return 0;
}

int __wrap_step_begin(const char *name, struct error *err)
{
	char step[48], own_name[16] = "";

	/* A helper that cleans up after the fault is not its target. */
	prctl(PR_GET_NAME, own_name);
	snprintf(step, sizeof(step), "%s:%s", getpid() == first_process ? "parent" : "child", name);
	if (!text_after(own_name, "sbx-") && inject(step, err) < 0)
		return -1;
	return __real_step_begin(name, err);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
