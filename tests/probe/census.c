/* Finds what a test left behind. This runs around every test, also under emulation, so it is not in shell. */
#include "tests/probe/probe.h"

#include <err.h>
#include <fts.h>
#include <glob.h>
#include <poll.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PF_KTHREAD 0x00200000
#define ROUND_MS 50

static void list_processes(FILE *out)
{
	glob_t found;

	if (glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &found) != 0)
		errx(2, "cannot list /proc");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char path[64], line[1024] = "", cgroup[1024] = "", *field[7] = { 0 };
		FILE *file;

		snprintf(path, sizeof(path), "%s/stat", found.gl_pathv[i]);
		if (!(file = fopen(path, "re")))
			continue;
		char *rest = fgets(line, sizeof(line), file) ? strrchr(line, ')') : NULL;

		fclose(file);
		if (!rest)
			continue;
		rest[1] = '\0';
		rest += 2;
		for (size_t j = 0; j < LENGTH(field); j++)
			field[j] = strsep(&rest, " ");
		if (!field[6] || field[0][0] == 'Z' || (number(field[6]) & PF_KTHREAD) ||
		    strtol(line, NULL, 10) == getpid())
			continue;
		snprintf(path, sizeof(path), "%s/cgroup", found.gl_pathv[i]);
		if ((file = fopen(path, "re"))) {
			while (fgets(cgroup, sizeof(cgroup), file))
				cgroup[strcspn(cgroup, "\n")] = '\0';
			fclose(file);
		}
		fprintf(out, "process %.*s\t%s parent %s in %s\n", (int)strcspn(line, " "), line,
			strchr(line, '('), field[1], cgroup);
	}
	globfree(&found);
}

static void list_cgroups(FILE *out)
{
	FTS *walk = fts_open((char *[]){ (char[]){ "/sys/fs/cgroup" }, NULL },
			     FTS_PHYSICAL | FTS_NOSTAT | FTS_NOCHDIR, NULL);

	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D)
			fprintf(out, "cgroup %s\t\n", entry->fts_path);
	fts_close(walk);
}

static void list_mounts(FILE *out)
{
	FILE *table = fopen("/proc/self/mountinfo", "re");
	char id[16], point[4096];

	if (!table)
		err(2, "mountinfo");
	while (fscanf(table, "%15s %*s %*s %*s %4095s %*[^\n]", id, point) == 2)
		fprintf(out, "mount %s %s\t\n", id, point);
	fclose(table);
}

/* Each line is an identity, a tab, and a description. */
static void list_all(FILE *out)
{
	list_processes(out);
	list_cgroups(out);
	list_mounts(out);
}

static char *take_census(void)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	list_all(out);
	fclose(out);
	return text;
}

/* Counts the lines that are neither in before nor tolerated, and passes each to visit if there is one. */
static int count_new(const char *before, const regex_t *tolerated, void (*visit)(const char *line))
{
	char *now = take_census(), *rest, *line;
	int count = 0;

	for (rest = now; (line = strsep(&rest, "\n")) && *line;) {
		char *tab = line + strcspn(line, "\t");

		if (memmem(before, strlen(before), line, tab - line + 1))
			continue;
		if (*tab)
			*tab = tab[1] ? ' ' : '\0';
		if (regexec(tolerated, line, 0, NULL, 0) == 0)
			continue;
		count++;
		if (visit)
			visit(line);
	}
	free(now);
	return count;
}

static void report(const char *line)
{
	printf("left behind: %s\n", line);
}

/* A stray process may hold one of the test runner's pipes open, which would hang the run. */
static void report_and_end(const char *line)
{
	report(line);
	if (strncmp(line, "process ", 8) == 0)
		kill((pid_t)strtol(line + 8, NULL, 10), SIGKILL);
}

static void compile(regex_t *regex, const char *text)
{
	if (regcomp(regex, text, REG_EXTENDED | REG_NOSUB) != 0)
		errx(2, "not a regular expression: %s", text);
}

static int census(char **args)
{
	struct pollfd test = { .fd = (int)must(syscall(SYS_pidfd_open, getppid(), 0), "pidfd_open"),
			       .events = POLLIN };
	char *before = take_census();
	FILE *file = fopen(args[0], "we");
	pid_t watchdog = (pid_t)must(fork(), "fork");
	regex_t tolerated;

	if (!file)
		err(2, "%s", args[0]);
	if (watchdog > 0) {
		fprintf(file, "%sprocess %d\t\n", before, watchdog);
		exit(fclose(file) != 0);
	}
	compile(&tolerated, args[2]);
	while (poll(&test, 1, (int)number(args[1]) * 1000) == 0) {
		printf("the test did not end within %s s\n", args[1]);
		count_new(before, &tolerated, report_and_end);
	}
	exit(0);
}

static int leftovers(char **args)
{
	FILE *file = fopen(args[0], "re");
	char *before = NULL;
	size_t size = 0;
	regex_t tolerated;

	if (!file || getdelim(&before, &size, '\0', file) < 0)
		err(2, "%s", args[0]);
	fclose(file);
	compile(&tolerated, args[2]);
	for (long long rounds = number(args[1]) * 1000 / ROUND_MS; rounds > 0; rounds--) {
		if (count_new(before, &tolerated, NULL) == 0)
			exit(0);
		usleep(ROUND_MS * 1000);
	}
	exit(count_new(before, &tolerated, args[3] ? report_and_end : report) > 0);
}

const struct command census_commands[] = {
	{ "census", "FILE SECONDS TOLERATED_REGEX", 3, census,
	  "lists processes, cgroups and mounts in FILE; if the caller outlasts SECONDS, ends newer "
	  "processes" },
	{ "leftovers", "FILE SECONDS TOLERATED_REGEX [end]", 3, leftovers,
	  "waits for all that is newer than FILE to go; prints what stays, may end it, and then fails" },
	{ 0 },
};
