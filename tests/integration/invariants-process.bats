#!/usr/bin/env bats
# What a container's process can reach of the runtime and its caller, and what privilege it gets.

load ../lib/sbx

@test "a descriptor that the caller left open reaches neither the program nor an exec" {
	make_canary
	config_args probe fds
	for run in run_oci run_sandbox; do
		$run 7<"$CANARY" 200<"$CANARY/file"
		assert_lines 0 1 2
	done
	config_args sleep 3600
	start_oci test
	run sbx-oci exec test probe fds 7<"$CANARY"
	assert_lines 0 1 2
}

@test "the first process holds no directory, waiting for start or as the sandbox's init" {
	make_canary
	create_oci created 7<"$CANARY"
	start_sandbox running 7<"$CANARY"
	for id in created running; do
		cd "/proc/$(state_of $id pid)"
		run find -L fd -mindepth 1 -maxdepth 1 -type d
		assert_lines
		assert [ cwd -ef root -o cwd -ef root/workspace ]
	done
}

@test "neither cwd nor the program is reached through a descriptor" {
	make_canary
	cp "$ROOTFS/bin/busybox" "$CANARY/true"
	remember_canary
	start_oci live
	config '.process.args = ["true"] | .process.cwd = "/proc/self/fd/N"'
	local base
	base=$(<config.json)
	for fd in {3..64}; do
		echo "${base/fd\/N/fd/$fd}" >config.json
		run_oci 7<"$CANARY"
		assert_refused cwd
		run sbx-oci exec --cwd "/proc/self/fd/$fd" live true 7<"$CANARY"
		assert_refused cwd
	done
	# Even one that the caller has passed on purpose.
	run sbx-oci exec --preserve-fds 1 --cwd /proc/self/fd/3 live true 3<"$CANARY"
	assert_refused cwd
	run sbx-oci exec --preserve-fds 1 live /proc/self/fd/3/true 3<"$CANARY"
	assert_refused /proc/self/fd/3/true 'too many levels of symbolic links'
	assert_canary_unchanged
}

@test "a process of sbx in a shared PID namespace is closed to its neighbours" {
	start_oci first
	config --arg path "/proc/$(state_of first pid)/ns/pid" '(.linux.namespaces[] | select(.type == "pid")).path = $path'
	create_oci second
	local inner
	inner=$(awk '/^NSpid/ { print $NF }' "/proc/$(state_of second pid)/status")
	run sbx-oci exec first sh -c "probe syscall openat 0 /proc/$inner/exe 0; probe syscall openat 0 /proc/$inner/fd/0 0; true"
	assert_lines EACCES EACCES
	sbx-oci delete --force second
}

# bats test_tags=guest
@test "a process of sbx in a container runs from a copy that cannot be written" {
	local before exe
	before=$(cksum <"$SBX")
	create_oci created
	start_sandbox running
	for id in created running; do
		exe=/proc/$(state_of $id pid)/exe
		assert [ ! "$exe" -ef "$SBX" ]
		# The copy outlives its processes while it is held, and only then could it be opened for writing.
		exec {held}<"$exe"
		sbx-oci delete --force $id
		run dd if=/dev/zero of="/dev/fd/$held" bs=1 count=1 conv=notrunc
		assert_failure
		exec {held}<&-
	done
	assert_equal "$(cksum <"$SBX")" "$before"
}

@test "where no memfd may be executed, that copy lies on a read-only file system" {
	requires path:/proc/sys/vm/memfd_noexec
	# The setting belongs to the PID namespace, and ends with it.
	run unshare --pid --fork --mount-proc bash -ec '
		echo 2 >/proc/sys/vm/memfd_noexec
		sbx create --pid-file pid test
		exec 4<"/proc/$(<pid)/exe"
		sbx start test
		sbx exec test echo ran
		sbx delete --force test
		stat -fLc %T /dev/fd/4
		dd if=/dev/null of=/dev/fd/4 conv=notrunc 2>&1 | grep -o "Read-only file system"'
	assert_lines ran tmpfs 'Read-only file system'
}

@test "a program that names /proc/self/exe does not run the installed file" {
	config_args /proc/self/exe --version
	run_oci
	assert_refused /proc/self/exe 'too many levels of symbolic links'
}

STATUS='grep -E "^(Uid|Gid|Groups|Cap...|NoNewPrivs|Seccomp):" /proc/self/status | cut -f2- | sed "s/^0*\([0-9a-f]\)/\1/" | xargs'

# assert_credentials EXPECTED: of the program, of an exec that inherits, and of one that brings its own process.
assert_credentials() {
	run_oci "$STATUS"
	assert_lines "$1"
	jq .process config.json >process.json
	config_args sleep 3600
	start_oci test
	run sbx-oci exec test sh -c "$STATUS"
	assert_lines "$1"
	run sbx-oci exec --process process.json test
	assert_lines "$1"
	sbx-oci delete --force test
}

# bats test_tags=guest
@test "IDs, groups, capabilities, no_new_privs and seccomp are just what was asked" {
	config '.process.user = {uid: 7, gid: 8, additionalGids: [9, 10]} | .process.capabilities = {
			bounding: ["CAP_CHOWN", "CAP_KILL", "CAP_SETUID", "CAP_NET_RAW"], permitted: ["CAP_CHOWN", "CAP_KILL", "CAP_SETUID"],
			inheritable: ["CAP_CHOWN", "CAP_KILL"], effective: ["CAP_KILL"], ambient: ["CAP_KILL"]} |
		.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["sync"], action: "SCMP_ACT_ERRNO"}]}'
	assert_credentials '7 7 7 7 8 8 8 8 9 10 21 20 20 20a1 20 1 2'
	config '.process.noNewPrivileges = false'
	assert_credentials '7 7 7 7 8 8 8 8 9 10 21 20 20 20a1 20 0 2'
}

@test "what is absent is empty, whatever the caller holds" {
	AS_OWNER=(setpriv --groups '4,5' --inh-caps +kill --ambient-caps +kill)
	config 'del(.process.capabilities, .process.noNewPrivileges)'
	assert_credentials '0 0 0 0 0 0 0 0 0 0 0 0 0 0 0'
	config '.process.capabilities = {bounding: ["CAP_KILL"], permitted: ["CAP_KILL"], effective: ["CAP_KILL"]}'
	assert_credentials '0 0 0 0 0 0 0 0 0 20 20 20 0 0 0'
}

@test "exec --user means the user that it names, or is refused" {
	config '.process.user = {uid: 7, gid: 8}'
	start_oci test
	for row in '0=0 8' '1=1 8' '1:1=1 1' '0:0=0 0'; do
		run sbx-oci exec -u "${row%=*}" test sh -c 'echo $(id -u) $(id -g)'
		assert_lines "${row#*=}"
	done
	for user in -1 1x '' 1: :1 1:x ' 1' 0x1 4294967295 4294967296 1:4294967295; do
		run sbx-oci exec -u "$user" test echo started
		assert_refused user
		refute_line started
	done
}

@test "an ID that the kernel would read as no change is refused" {
	for edit in 'uid: 4294967295, gid: 1' 'uid: 1, gid: 4294967295' 'uid: 4294967296, gid: 1' 'uid: "1000", gid: 1'; do
		config ".process.user = {$edit}"
		run_oci 'echo started'
		assert_refused process.user.
	done
}

@test "the caller's terminal is never the controlling terminal of a workload" {
	local script='echo "terminal $(cut -d" " -f7 /proc/self/stat) $(probe syscall openat 0 /dev/tty 2)"'
	start_oci live
	config_script "$script"
	for command in 'sbx-oci run test' 'sbx run test' "sbx-oci exec live sh -c ${script@Q}"; do
		run probe pty -- bash -c "$command; true"
		assert_output --partial 'terminal 0 ENXIO'
	done

	# With a terminal it is the first pty of the container's own devpts, and no file of the caller's.
	config '.process.terminal = true'
	config_script 'test /dev/pts/0 -ef /proc/self/fd/0 && echo "terminal $(cut -d" " -f7 /proc/self/stat)"'
	run probe pty -- sbx-oci run test
	assert_output --partial "terminal $((136 << 8))"
}

@test "a sandbox is given the caller's pipes, but not a FIFO that has a name" {
	mkfifo "$TEST_DIR/fifo"
	run_sandbox 'echo reopened >/dev/stdout' <>"$TEST_DIR/fifo"
	assert_lines reopened
	assert_equal "$(stat -c %u "$TEST_DIR/fifo")" 0
}
