/* The supervisor's one loop: it hears clients, lets every run advance, and sleeps until something happens. */
#include "runtime/base/fd.h"
#include "runtime/supervisor/run.h"

#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* For what cannot be waited on: a free descriptor, or memory. */
#define RETRY_NS (10 * NS_PER_MS)
/* Longer than the pause between the calls of a busy client. */
#define DOZE_AFTER_NS (500 * NS_PER_MS)

struct supervisor {
	struct run *runs, *first;
	int (*discard)(struct container *container, struct error *err);
	struct answer outcome; /* the first run's */
	int stirrings;         /* SIGIO, which volumes.c asks for */
	bool confined, dozing;
};

static struct run *add_run(struct supervisor *self, struct charge charge)
{
	struct run *run = calloc(1, sizeof(*run)), **last = &self->runs;

	if (!run)
		abort();
	while (*last)
		last = &(*last)->next;
	run->charge = charge;
	run->tally = &run->no_tally;
	run->next_look_ns = NEVER;
	return *last = run;
}

/* The client waits for it, so a shortage of memory only delays it. */
static void answer(const struct run *run)
{
	while (send(run->charge.fd[CHARGE_LINK], &run->answer, sizeof(run->answer),
		    MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
	       (errno == ENOMEM || errno == ENOBUFS))
		poll(NULL, 0, RETRY_NS / NS_PER_MS);
}

static int obey(struct supervisor *self, struct run *run, struct error *err)
{
	const struct charge *charge = &run->charge;
	bool may_run =
		run == self->first && (charge->stage == STAGE_PLANNED || charge->stage == STAGE_WATCHED);

	/* No verdict of an earlier run may be read as this one's. */
	if (charge->stage == STAGE_OPENED && charge->owns_report &&
	    ftruncate(charge->fd[CHARGE_REPORT], 0) < 0)
		return FAIL_ERRNO(err, "--report");
	if (may_run && !self->confined && supervisor_confine(run, err) < 0)
		return -1;
	self->confined |= may_run;
	if (may_run && charge->stage == STAGE_WATCHED && supervisor_shed(run, err) < 0)
		return -1;
	return charge->stage >= STAGE_WATCHED ? run_attach(run, err) : 0;
}

static void hear(struct supervisor *self, struct run *run)
{
	struct charge late = charge_blank();
	struct error err;

	late.fd[CHARGE_LINK] = run->charge.fd[CHARGE_LINK];
	while (charge_receive(&run->arena, run->phase < PHASE_SWEEPING ? &run->charge : &late, &err) == 0) {
		run->told = true;
		if (run->phase >= PHASE_SWEEPING)
			continue;
		if (obey(self, run, &err) < 0)
			run_note_trouble(run, &err);
		answer(run);
	}
	late.fd[CHARGE_LINK] = -1;
	charge_close(&late);
	run->hung_up = err.code != EAGAIN;
	if (run->hung_up && err.code != EPIPE) {
		run_note_trouble(run, &err);
		answer(run);
	}
}

static bool may_dispose(const struct run *run)
{
	enum disposal disposal = run->charge.disposal;

	return disposal == DISPOSE_ALWAYS || disposal == DISPOSE_IF_OWN ||
	       (disposal == DISPOSE_UNLESS_STARTED && !run->tally->started_ns);
}

/* The ID may be another container's, unless it was made up or nobody has finished creating that one. */
static void dispose(struct supervisor *self, struct run *run)
{
	const struct runtime runtime = { &run->arena, run->charge.text[TEXT_ROOT] };
	AUTO_CONTAINER struct container *container = NULL;
	struct error err;

	if (container_open(&runtime, run->charge.text[TEXT_ID], &container, &err) < 0 ||
	    state_lock(container, &err) < 0 || record_read(container, &err) < 0)
		return;
	if (run->charge.disposal == DISPOSE_ALWAYS || container->record.stage != RECORD_COMPLETE ||
	    (run->container && same_open_file(container->dir, run->container->dir)))
		self->discard(container, &err);
}

static void remove_run(struct supervisor *self, struct run **place)
{
	struct run *run = *place;

	*place = run->next;
	if (run == self->first) {
		self->outcome = run->answer;
		self->first = NULL;
	}
	if (may_dispose(run))
		dispose(self, run);
	if (run->charge.task.cgroup)
		cgroup_close(run->charge.task.cgroup);
	container_release(&run->container);
	if (run->tally != &run->no_tally)
		tally_unmap(run->tally);
	flows_close(run);
	charge_close(&run->charge);
	arena_free(&run->arena);
	free(run);
}

/* Gives the time of the run's next need. */
static uint64_t serve(struct supervisor *self, struct run *run)
{
	const struct answer before = run->answer;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	int door = run->charge.fd[CHARGE_DOOR];
	bool stalled = false;

	if (run->waits[WAIT_DOOR].revents) {
		struct charge charge = charge_blank();

		charge.fd[CHARGE_LINK] = accept4(door, NULL, NULL, SOCK_CLOEXEC);
		stalled = charge.fd[CHARGE_LINK] < 0 && errno != EAGAIN;
		if (charge.fd[CHARGE_LINK] >= 0)
			add_run(self, charge);
	}
	stalled |= run->waits[WAIT_HATCH].revents && !hatch_serve(run);
	/* A client says why it gives up before it kills, so its word comes first. */
	if (!run->hung_up && (run->waits[WAIT_CLIENT].revents || run->waits[WAIT_FIRST].revents))
		hear(self, run);

	const uint64_t advance_ns = run_advance(run, now), idle_ns = idle_keep(run, now),
		       next = MIN(advance_ns, idle_ns);
	if (run->answer.concluded != before.concluded || run->answer.finished != before.finished)
		answer(run);
	if (run->answer.finished)
		claim_finish(run);
	run->waits[WAIT_CLIENT] = (struct pollfd){ run->hung_up ? -1 : run->charge.fd[CHARGE_LINK], POLLIN };
	run->waits[WAIT_DOOR] = (struct pollfd){ stalled ? -1 : run->charge.fd[CHARGE_DOOR], POLLIN };
	run->waits[WAIT_HATCH] = (struct pollfd){ stalled ? -1 : run->charge.fd[CHARGE_HATCH], POLLIN };
	return stalled ? MIN(next, now + RETRY_NS) : next;
}

/*
 * The kernel maps a program in large pieces, so a short life touches most of it, and is loath to reclaim what
 * is mapped. An idle supervisor needs almost none of that, and gets it back from the file when it does.
 */
static int let_go_of_code(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
	     part++) {
		const uintptr_t start = object->dlpi_addr + part->p_vaddr,
				skew = start % (uintptr_t)getpagesize();

		if (part->p_type == PT_LOAD && !(part->p_flags & PF_W))
			syscall(SYS_madvise, start - skew, part->p_memsz + skew, MADV_DONTNEED);
	}
	return 0;
}

/* Returns when something happens or the time has come, and once before that if it has been idle for long. */
static void wait_or_doze(struct supervisor *self, struct pollfd *waits, size_t count, uint64_t wake_ns)
{
	const uint64_t now = clock_ns(CLOCK_MONOTONIC), left = wake_ns > now ? wake_ns - now : 0;
	const bool may_doze = !self->dozing && left > DOZE_AFTER_NS;
	const uint64_t span = may_doze ? DOZE_AFTER_NS : left;
	const struct timespec limit = { (time_t)(span / NS_PER_SECOND), (long)(span % NS_PER_SECOND) };
	const int ready = ppoll(waits, count, wake_ns == NEVER && !may_doze ? NULL : &limit, NULL);

	if (ready < 0)
		poll(NULL, 0, RETRY_NS / NS_PER_MS);
	self->dozing = ready == 0 && (may_doze || self->dozing);
	if (ready == 0 && may_doze)
		dl_iterate_phdr(let_go_of_code, NULL);
}

static void sleep_until(struct supervisor *self, uint64_t wake_ns)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct pollfd few[2 * RUN_WAITS], *waits = few;
	struct signalfd_siginfo unused;
	size_t count = 1;

	for (const struct run *run = self->runs; run; run = run->next)
		count += RUN_WAITS;
	if (count > ARRAY_LEN(few))
		waits = arena_array(&scratch, count, sizeof(*waits));
	waits[0] = (struct pollfd){ self->stirrings, POLLIN };
	count = 1;
	for (const struct run *run = self->runs; run; run = run->next)
		for (size_t i = 0; i < RUN_WAITS; i++)
			if (run->waits[i].fd >= 0)
				waits[count++] = run->waits[i];
	wait_or_doze(self, waits, count, wake_ns);

	bool stirred = waits[0].revents && read(self->stirrings, &unused, sizeof(unused)) > 0;
	count = 1;
	for (struct run *run = self->runs; run; run = run->next) {
		for (size_t i = 0; i < RUN_WAITS; i++)
			if (run->waits[i].fd >= 0)
				run->waits[i] = waits[count++];
		if (stirred)
			run->next_look_ns = MIN(run->next_look_ns, run->rests_until_ns);
	}
}

struct answer supervise(struct charge *charge, int (*discard)(struct container *, struct error *))
{
	struct supervisor self = { .discard = discard, .stirrings = -1 };
	struct error err;
	sigset_t io;

	self.first = add_run(&self, *charge);
	/* A client that stands in for its supervisor has the whole charge, and nobody to hear from. */
	self.first->told = self.first->hung_up = charge->fd[CHARGE_LINK] < 0;
	*charge = charge_blank();
	sigemptyset(&io);
	sigaddset(&io, SIGIO);
	sigprocmask(SIG_BLOCK, &io, NULL);
	self.stirrings = signalfd(-1, &io, SFD_NONBLOCK | SFD_CLOEXEC);
	if (self.first->told && run_attach(self.first, &err) < 0)
		run_note_trouble(self.first, &err);
	while (self.runs) {
		uint64_t wake_ns = NEVER;

		for (struct run **place = &self.runs, *run; (run = *place);) {
			uint64_t next = serve(&self, run);

			wake_ns = MIN(wake_ns, next);
			if (run->answer.finished && !flows_linger(run) && (run->hung_up || !may_dispose(run)))
				remove_run(&self, place);
			else
				place = &run->next;
		}
		if (self.runs)
			sleep_until(&self, wake_ns);
	}
	close_fd(&self.stirrings);
	return self.outcome;
}
