#include "runtime/watch/relay.h"

#include "runtime/base/clock.h"
#include "runtime/base/fd.h"
#include "runtime/linux/process.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

/* Leftovers of a run with no PID namespace may write on for ever. No pipe holds more than this. */
#define LONGEST_DRAIN ((size_t)1024 * 1024)
#define INTERRUPTED_PATIENCE_MS 1000

enum {
	FLOW_IN,
	FLOW_OUT,
	FLOW_ERR,
	FLOWS
};
enum {
	SLOT_END = FLOWS,
	SLOT_SIGNALS,
	SLOT_EXTRA,
	SLOTS
};

/* One direction. It reads only when empty, and holds what a pipe that polls writable takes without blocking.
 */
struct flow {
	int from, to;
	size_t sent, length;
	char data[PIPE_BUF];
};

struct state {
	struct relay *relay;
	struct flow flows[FLOWS];
	uint64_t output_bytes;
	char last_input;
	bool asked_to_end;
};

int relay_catch_signals(struct error *err)
{
	sigset_t all;

	sigfillset(&all);
	/* These stop sbx when it touches the terminal from the background, as they should. */
	sigdelset(&all, SIGTTIN);
	sigdelset(&all, SIGTTOU);

	int signals = sigprocmask(SIG_BLOCK, &all, NULL) < 0 ? -1 : signalfd(-1, &all, SFD_CLOEXEC);
	return signals < 0 ? FAIL_ERRNO(err, "catch signals") : signals;
}

bool relay_await(int fd, short events)
{
	struct pollfd slots[] = { { fd, events }, { -1, POLLIN } };
	sigset_t ending;

	if (poll(slots, 1, INTERRUPTED_PATIENCE_MS) > 0)
		return true;
	sigemptyset(&ending);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGTERM);

	AUTO_CLOSE int signals = slots[1].fd = signalfd(-1, &ending, SFD_CLOEXEC);
	return signals < 0 || poll(slots, ARRAY_LEN(slots), -1) < 0 || slots[0].revents;
}

void relay_copy_size(int terminal)
{
	struct winsize size;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_row > 0) {
			ioctl(terminal, TIOCSWINSZ, &size);
			return;
		}
}

static void forward_signal(struct state *state)
{
	struct relay *relay = state->relay;
	struct signalfd_siginfo info;

	if (read(relay->signals, &info, sizeof(info)) != sizeof(info))
		return;

	int signal = (int)info.ssi_signo;
	state->asked_to_end = state->asked_to_end || signal == SIGINT || signal == SIGTERM;
	if (signal == SIGWINCH && relay->terminal >= 0) {
		relay_copy_size(relay->terminal);
	} else if (signal != SIGCHLD && signal != SIGPIPE) {
		if (relay->watch->tally)
			tally_note_signal(relay->watch->tally, signal);
		process_signal(relay->watch->pidfd, signal);
	}
}

/* Cuts what was just read down to what the bound still allows. */
static void count_output(struct state *state, struct flow *flow)
{
	struct watch *watch = state->relay->watch;
	const struct opt_u64 *bound = &watch->bounds.output_bytes;

	if (bound->set && flow->length > bound->value - state->output_bytes) {
		flow->length = bound->value - state->output_bytes;
		if (!atomic_exchange(&watch->tally->output_cut, true))
			watch_kill(watch, REASON_OUTPUT);
	}
	state->output_bytes += flow->length;
}

/* A terminal has no end-of-file but this character, which first ends an unfinished line. */
static void end_input(struct state *state, struct flow *flow)
{
	flow->data[0] = flow->data[1] = CEOF;
	flow->length = state->last_input == '\n' ? 1 : 2;
}

/* Returns how much was read. */
static size_t fill(struct state *state, struct flow *flow)
{
	bool is_input = flow == &state->flows[FLOW_IN];
	ssize_t got = read(flow->from, flow->data, sizeof(flow->data));

	flow->sent = 0;
	flow->length = got > 0 ? (size_t)got : 0;
	if (got > 0 && is_input) {
		state->last_input = flow->data[got - 1];
	} else if (got > 0) {
		count_output(state, flow);
	} else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
		flow->from = -1;
		if (is_input)
			end_input(state, flow);
	}
	return got > 0 ? (size_t)got : 0;
}

static void flush(struct state *state, struct flow *flow)
{
	ssize_t sent = write(flow->to, flow->data + flow->sent, flow->length - flow->sent);

	if (sent >= 0) {
		flow->sent += (size_t)sent;
	} else if (errno != EAGAIN && errno != EINTR) {
		/* The reader has gone. Closing the pipe tells the writer so, as it would without a relay. */
		flow->sent = flow->length;
		if (flow->from == state->relay->out || flow->from == state->relay->err) {
			close_fd(flow->from == state->relay->out ? &state->relay->out : &state->relay->err);
			flow->from = -1;
		}
	}
}

static bool holds_data(const struct flow *flow)
{
	return flow->sent < flow->length;
}

/* Returns false once the run has ended. */
static bool relay_once(struct state *state)
{
	struct relay *relay = state->relay;
	struct pollfd slots[SLOTS] = {
		[SLOT_END] = { relay->watch->pidfd, POLLIN },
		[SLOT_SIGNALS] = { relay->signals, POLLIN },
		[SLOT_EXTRA] = { relay->extra, POLLIN },
	};

	for (size_t i = 0; i < FLOWS; i++) {
		const struct flow *flow = &state->flows[i];

		slots[i] = holds_data(flow) ? (struct pollfd){ flow->to, POLLOUT }
					    : (struct pollfd){ flow->from, POLLIN };
	}
	if (poll(slots, SLOTS, -1) < 0)
		return true;
	/* A pty that nobody has open polls as ready for ever, even when it takes no more. */
	if (holds_data(&state->flows[FLOW_IN]) && (slots[FLOW_IN].revents & POLLHUP)) {
		state->flows[FLOW_IN] = (struct flow){ .from = -1, .to = -1 };
		return true;
	}
	for (size_t i = 0; i < FLOWS; i++) {
		if (slots[i].revents && holds_data(&state->flows[i]))
			flush(state, &state->flows[i]);
		else if (slots[i].revents)
			fill(state, &state->flows[i]);
	}
	if (slots[SLOT_SIGNALS].revents)
		forward_signal(state);
	if (slots[SLOT_EXTRA].revents && !relay->serve(relay->context))
		relay->extra = -1;
	return !slots[SLOT_END].revents;
}

static void drain(struct state *state, struct flow *flow)
{
	for (size_t drained = 0, got = 1; got > 0 && drained <= LONGEST_DRAIN; drained += got) {
		while (holds_data(flow)) {
			if (!relay_await(flow->to, POLLOUT))
				return;
			flush(state, flow);
		}
		got = flow->from >= 0 ? fill(state, flow) : 0;
	}
}

/* The container's terminal does the echoing and the line editing, so the caller's must not. */
static bool make_input_raw(struct termios *saved)
{
	if (tcgetattr(STDIN_FILENO, saved) < 0)
		return false;

	struct termios raw = *saved;
	cfmakeraw(&raw);
	return tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
}

void relay_run(struct relay *relay)
{
	bool has_terminal = relay->terminal >= 0;
	struct termios saved;
	bool made_raw = has_terminal && make_input_raw(&saved);
	struct state state = {
		.relay = relay,
		.flows = {
			[FLOW_IN] = { has_terminal ? STDIN_FILENO : -1, relay->terminal },
			[FLOW_OUT] = { has_terminal ? relay->terminal : relay->out, STDOUT_FILENO },
			[FLOW_ERR] = { relay->err, STDERR_FILENO },
		},
		.last_input = '\n',
	};

	for (size_t i = FLOW_OUT; i < FLOWS; i++)
		if (state.flows[i].from >= 0)
			fcntl(state.flows[i].from, F_SETFL, O_NONBLOCK);
	while (relay_once(&state))
		;
	relay->watch->ended_ns = clock_ns(CLOCK_MONOTONIC);
	/* Before any wait for a reader: a PID namespace cannot end while it holds another's zombie. */
	if (relay->child > 0)
		relay->status = process_reap(relay->child);
	/* It is blocked, so it stays pending for every later relay_await. */
	if (state.asked_to_end)
		raise(SIGTERM);
	for (size_t i = FLOW_OUT; i < FLOWS; i++)
		drain(&state, &state.flows[i]);
	if (made_raw)
		tcsetattr(STDIN_FILENO, TCSADRAIN, &saved);
	close_fd(&relay->terminal);
	close_fd(&relay->out);
	close_fd(&relay->err);
}
