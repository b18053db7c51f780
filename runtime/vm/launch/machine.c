#include "runtime/vm/launch/machine.h"

#include "runtime/base/clock.h"
#include "runtime/base/fd.h"
#include "runtime/base/process.h"
#include "runtime/base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define FILES_SOCKET VM_PRIVATE "/files.sock"
#define CALIBRATION_MS 20

/*
 * A panic or a reboot ends QEMU. A program may map more than the machine has, as it could on a larger host,
 * and is killed if it uses too much of that.
 */
#define KERNEL_OPTIONS                                                                                       \
	"console=ttyS0 quiet panic=-1 reboot=t cryptomgr.notests rootfstype=virtiofs root=machine rw "       \
	"sysctl.vm.overcommit_memory=1 init=" VM_INIT

/* The guest gets a serial console, the ports and the shared directory, and no other device. */
#define QEMU_OPTIONS                                                                                         \
	"-nodefaults -no-user-config -no-reboot -display none "                                              \
	"-sandbox on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny "                  \
	"-machine microvm,acpi=on,rtc=on,pcie=on,memory-backend=memory -kernel " VM_KERNEL " "               \
	"-device virtio-serial-pci,max_ports=5 -serial chardev:console "                                     \
	"-chardev socket,id=files,path=" FILES_SOCKET " -device vhost-user-fs-pci,chardev=files,tag=machine"

/* The outer container is its sandbox, and file handles would take a capability. */
#define VIRTIOFSD_OPTIONS                                                                                    \
	"--shared-dir " VM_SHARE " --sandbox none --cache auto --announce-submounts "                        \
	"--inode-file-handles=never --rlimit-nofile 0 --log-level error"

static void add_words(struct arena *arena, struct strings *args, const char *words)
{
	const struct strings split = text_split(arena, words, " ");

	EACH(word, split)
		VEC_PUSH(arena, args, *word);
}

/* It gets the log for its output, and those other descriptors. A session of its own keeps Ctrl-C from it. */
static pid_t spawn(const struct strings *args, int log, const int *fds, size_t count, struct error *err)
{
	const pid_t pid = fork();

	if (pid != 0)
		return pid < 0 ? FAIL_ERRNO(err, "start %s", args->at[0]) : pid;

	bool ready = setsid() >= 0 && dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
		     dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0;
	for (size_t i = 0; i < count; i++)
		ready = ready && fcntl(fds[i], F_SETFD, 0) == 0;
	signals_reset();
	if (ready)
		execv(args->at[0], (char *const *)args->at);
	dprintf(log, "error: execute %s: %m\n", args->at[0]);
	_exit(1);
}

/* As root, virtiofsd fails unless it holds each of these or is told to do without. */
static void waive_capabilities(struct arena *arena, struct strings *args)
{
	static const struct {
		const char *name;
		unsigned long number;
	} wanted[] = {
		{ "chown", CAP_CHOWN },   { "dac_override", CAP_DAC_OVERRIDE },
		{ "fowner", CAP_FOWNER }, { "fsetid", CAP_FSETID },
		{ "setgid", CAP_SETGID }, { "setuid", CAP_SETUID },
		{ "mknod", CAP_MKNOD },   { "setfcap", CAP_SETFCAP },
	};
	const char *list = NULL;

	for (size_t i = 0; i < ARRAY_LEN(wanted); i++)
		if (prctl(PR_CAPBSET_READ, wanted[i].number) != 1)
			list = arena_printf(arena, "%s%s-%s", list ?: "--modcaps=", list ? ":" : "",
					    wanted[i].name);
	if (list && geteuid() == 0)
		VEC_PUSH(arena, args, list);
}

/* The socket listens before either program runs, so neither has to wait for the other. */
static pid_t start_virtiofsd(struct arena *arena, const char *program, int log, struct error *err)
{
	const struct sockaddr_un address = { AF_UNIX, FILES_SOCKET };
	AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct strings args = { 0 };

	if (listener < 0 || bind(listener, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 1) < 0)
		return FAIL_ERRNO(err, "listen on " FILES_SOCKET);
	VEC_PUSH(arena, &args, program);
	add_words(arena, &args, arena_printf(arena, VIRTIOFSD_OPTIONS " --fd %d", listener));
	waive_capabilities(arena, &args);
	return spawn(&args, log, &listener, 1, err);
}

static uint64_t cycles(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

/*
 * An emulated guest reads the host's cycle counter. On a busy host it hangs if it must find the rate itself.
 *
 * QEMU does not see what virtiofsd writes to a page, and would go on running its translation of the code that
 * lay there before. It forgets that when the guest clears the page, so init_on_alloc has to be on.
 */
static const char *options_for_emulation(struct arena *arena)
{
	const uint64_t began_ns = clock_ns(CLOCK_MONOTONIC), began = cycles();

	usleep(CALIBRATION_MS * 1000);

	const uint64_t ns = clock_ns(CLOCK_MONOTONIC) - began_ns, counted = cycles() - began;
	return arena_printf(arena,
			    " mitigations=off init_on_alloc=1 initcall_blacklist=jent_mod_init "
			    "no_timer_check tsc=reliable tsc_early_khz=%.0f",
			    (double)counted * (double)NS_PER_MS / (double)ns);
}

/* ends are QEMU's own: of each port, and then of the log. */
static struct strings qemu_arguments(struct arena *arena, const struct machine_settings *settings,
				     const int ends[VM_PORTS + 1])
{
	struct strings args = { 0 };

	VEC_PUSH(arena, &args, settings->qemu);
	add_words(arena, &args, QEMU_OPTIONS);
	add_words(arena, &args,
		  settings->emulated ? "-accel tcg,thread=single,tb-size=64 -cpu Nehalem-v1"
				     : "-accel kvm -cpu host,vmx=off,svm=off");
	add_words(arena, &args,
		  arena_printf(arena,
			       "-smp %" PRIu64 " -m %" PRIu64 "M -chardev socket,id=console,fd=%d "
			       "-object memory-backend-memfd,id=memory,share=on,size=%" PRIu64 "M",
			       settings->cpus, settings->memory_mib, ends[VM_PORTS], settings->memory_mib));
	/* Number 0 is kept for a console. */
	for (int port = 0; port < VM_PORTS; port++)
		add_words(
			arena, &args,
			arena_printf(
				arena,
				"-chardev socket,id=port%d,fd=%d -device virtserialport,chardev=port%d,nr=%d",
				port, ends[port], port, port + 1));
	VEC_PUSH(arena, &args, "-append");
	VEC_PUSH(arena, &args,
		 arena_printf(arena, KERNEL_OPTIONS "%s",
			      settings->emulated ? options_for_emulation(arena) : ""));
	return args;
}

static int start_both(struct arena *arena, const struct machine_settings *settings, struct machine *machine,
		      int ends[VM_PORTS + 1], struct error *err)
{
	for (int i = 0; i <= VM_PORTS; i++)
		if (make_socket_pair(SOCK_STREAM | SOCK_NONBLOCK,
				     i < VM_PORTS ? &machine->ports[i] : &machine->log, &ends[i], err) < 0)
			return -1;
	if ((machine->virtiofsd = start_virtiofsd(arena, settings->virtiofsd, ends[VM_PORTS], err)) < 0)
		return -1;

	const struct strings args = qemu_arguments(arena, settings, ends);
	return machine->qemu = spawn(&args, ends[VM_PORTS], ends, VM_PORTS + 1, err);
}

int machine_start(struct arena *arena, const struct machine_settings *settings, struct machine *machine,
		  struct error *err)
{
	int ends[VM_PORTS + 1];

	clear_fds(ends, ARRAY_LEN(ends));

	const int result = start_both(arena, settings, machine, ends, err);
	close_fds(ends, ARRAY_LEN(ends));
	return result;
}

void machine_stop(struct machine *machine)
{
	process_dismiss(&machine->qemu);
	process_dismiss(&machine->virtiofsd);
}

const char *machine_complaint(struct arena *arena, const char *log)
{
	/* The likelier a cause, the earlier. Each failure brings others about, so the first such line counts.
	 */
	static const char *const signs[] = { "sbx-vm-guest:", "KVM",       "error",
					     "Kernel panic",  "virtiofsd", "qemu" };
	const struct strings lines = text_split(arena, log, "\r\n");

	for (size_t i = 0; i < ARRAY_LEN(signs); i++)
		EACH(line, lines)
			if (strcasestr(*line, signs[i]))
				return *line;
	return lines.len ? lines.at[lines.len - 1] : "it printed nothing";
}
