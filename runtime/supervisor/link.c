/* The way between a client and the supervisor. */
#include "runtime/base/fd.h"
#include "runtime/supervisor/run.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SLOTS (CHARGE_FDS + TASK_FDS)
#define EXIT_PATIENCE_MS 100

/* The pointers in it only say which texts there are. They follow it, each with its NUL. */
static struct parcel {
	struct charge charge;
	uint64_t enclosed; /* a bit for each slot whose descriptor comes with this one */
	char texts[48 * 1024];
} parcel;

static int *slot(struct charge *charge, size_t index)
{
	return index < CHARGE_FDS ? &charge->fd[index] : &charge->task.fd[index - CHARGE_FDS];
}

struct charge charge_blank(void)
{
	struct charge charge = { CHARGE_VERSION };

	for (size_t i = 0; i < SLOTS; i++)
		*slot(&charge, i) = -1;
	return charge;
}

void charge_close(struct charge *charge)
{
	for (size_t i = SLOTS; i-- > 0;)
		close_fd(slot(charge, i));
}

static int charge_send(struct supervision *link)
{
	struct charge *charge = &link->charge;
	size_t count = 0, used = 0;
	int fds[SLOTS];

	parcel.charge = *charge;
	parcel.enclosed = 0;
	for (size_t i = CHARGE_LINK + 1; i < SLOTS; i++)
		if (*slot(charge, i) >= 0 && !(link->sent >> i & 1)) {
			fds[count++] = *slot(charge, i);
			parcel.enclosed |= UINT64_C(1) << i;
		}
	for (size_t i = 0; i < CHARGE_TEXTS; i++) {
		const char *text = charge->text[i] ? charge->text[i] : "";
		size_t length = strnlen(text, sizeof(parcel.texts) - used - (CHARGE_TEXTS - i));

		*(char *)mempcpy(parcel.texts + used, text, length) = '\0';
		used += length + 1;
	}
	if (send_with_fds(charge->fd[CHARGE_LINK], &parcel, offsetof(struct parcel, texts) + used, fds,
			  count) < 0)
		return -1;
	link->sent |= parcel.enclosed;
	link->unanswered++;
	return 0;
}

/* The end of the client's messages has the code EPIPE, and none for now EAGAIN. */
int charge_receive(struct arena *arena, struct charge *charge, struct error *err)
{
	struct enclosures with;
	ssize_t length =
		receive_with_fds(charge->fd[CHARGE_LINK], &parcel, sizeof(parcel), MSG_DONTWAIT, &with);
	ssize_t room = length - (ssize_t)offsetof(struct parcel, texts);

	if (length <= 0)
		return FAIL_CODE(err, length < 0 ? errno : EPIPE, "the supervisor cannot hear sbx");
	if (room <= 0 || parcel.charge.version != CHARGE_VERSION || parcel.enclosed >> SLOTS ||
	    (size_t)__builtin_popcountll(parcel.enclosed) != with.count) {
		close_fds(with.fds, with.count);
		return FAIL(err, "the container's supervisor is of another release");
	}
	for (size_t i = 0, next = 0; i < SLOTS; i++)
		*slot(&parcel.charge, i) = parcel.enclosed >> i & 1 ? with.fds[next++] : *slot(charge, i);
	parcel.charge.task.cgroup = charge->task.cgroup;
	*charge = parcel.charge;

	const char *text = arena_copy(arena, parcel.texts, (size_t)room), *end = text + room;
	for (size_t i = 0; i < CHARGE_TEXTS; i++, text += text < end ? strlen(text) + 1 : 0)
		charge->text[i] = charge->text[i] ? text : NULL;
	return 0;
}

bool supervision_hear(struct supervision *link)
{
	struct enclosures none;
	struct answer answer;

	if (link->lost || receive_with_fds(link->charge.fd[CHARGE_LINK], &answer, sizeof(answer), 0, &none) !=
				  sizeof(answer)) {
		link->lost = true;
		return false;
	}
	link->answer = answer;
	link->unanswered = answer.concluded ? 0 : link->unanswered - 1;
	return true;
}

int supervision_sync(struct supervision *link, struct error *err)
{
	while (link->unanswered > 0 && !link->answer.trouble.message[0])
		if (!supervision_hear(link))
			return FAIL(err, "the supervisor has gone");
	if (!link->answer.trouble.message[0])
		return 0;
	*err = link->answer.trouble;
	return -1;
}

int supervision_tell(struct supervision *link, enum stage stage, struct error *err)
{
	link->charge.stage = stage;
	return charge_send(link) < 0 ? FAIL_ERRNO(err, "tell the supervisor") : 0;
}

/* One that has died, is just ending or is of another release does not answer, or not with a yes. */
static bool joins_container(struct supervision *link, int state_dir)
{
	struct error ignored;

	link->charge.fd[CHARGE_LINK] = unix_connect_at(state_dir, SUPERVISOR_SOCKET, SOCK_SEQPACKET);
	if (link->charge.fd[CHARGE_LINK] >= 0 && charge_send(link) == 0 &&
	    supervision_sync(link, &ignored) == 0)
		return true;
	close_fd(&link->charge.fd[CHARGE_LINK]);
	*link = (struct supervision){ link->arena, link->charge, .discard = link->discard };
	return false;
}

int supervision_begin(struct supervision *link, int state_dir, struct error *err)
{
	struct charge far = charge_blank();

	if (link->charge.fd[CHARGE_LINK] >= 0 || (state_dir >= 0 && joins_container(link, state_dir)))
		return 0;
	if (make_socket_pair(SOCK_SEQPACKET, &link->charge.fd[CHARGE_LINK], &far.fd[CHARGE_LINK], err) < 0)
		return -1;
	link->own = process_spawn_helper("sbx-supervisor", &far.fd[CHARGE_LINK], 1, err);
	if (link->own == 0) {
		/* The first answer says that it is out of the reach of a signal to the client's group. */
		if (chdir("/") < 0 ||
		    send(far.fd[CHARGE_LINK], &link->answer, sizeof(link->answer), MSG_NOSIGNAL) < 0)
			_exit(1);
		raise_descriptor_limit();
		supervise(&far, link->discard);
		_exit(0);
	}
	link->unanswered = 1;
	charge_close(&far);
	if (link->own < 0)
		close_fd(&link->charge.fd[CHARGE_LINK]);
	return link->own < 0 ? -1 : 0;
}

void supervision_conclude(struct supervision *link)
{
	while (link->charge.fd[CHARGE_LINK] >= 0 && !link->answer.concluded && supervision_hear(link))
		continue;
	if (link->answer.concluded)
		return;
	close_fd(&link->charge.fd[CHARGE_LINK]);
	link->charge.disposal = DISPOSE_NEVER;
	link->answer = supervise(&link->charge, NULL);
}

/* The caller's PID 1 may reap no orphans, so a supervisor that is done is reaped here. */
void supervision_end(struct supervision *link, bool stays)
{
	struct error ignored;
	AUTO_CLOSE int own = link->own > 0 && !stays ? process_open(link->own, &ignored) : -1;

	supervision_restore_signals();
	charge_close(&link->charge);
	if (own >= 0 && process_ends_within(own, EXIT_PATIENCE_MS))
		process_reap(link->own);
	link->own = 0;
}
