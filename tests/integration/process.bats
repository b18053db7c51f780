#!/usr/bin/env bats
# The attributes of a container's process, as the kernel reports them. Credentials are in invariants-process.bats.

load ../lib/sbx

# assert_both SCRIPT LINE...: the container's program and an exec of the same process object print these lines.
assert_both() {
	run_oci "$1"
	assert_lines "${@:2}"
	jq .process config.json >process.json
	config_args sleep 3600
	start_oci both
	run sbx-oci exec --process process.json both
	assert_lines "${@:2}"
	sbx-oci delete --force both
}

# assert_edit_refused JQ_FILTER TEXT...
assert_edit_refused() {
	config "$1"
	run_oci 'echo started'
	assert_refused "${@:2}"
	refute_line started
}

# bats test_tags=guest
@test "every rlimit is set, soft and hard" {
	config '.process.rlimits = ({CPU: 100, FSIZE: 200000, DATA: 300000000, STACK: 4000000, CORE: 0, RSS: 600, NPROC: 700,
		NOFILE: 80, MEMLOCK: 9000, AS: 1000000000, LOCKS: 110, SIGPENDING: 120, MSGQUEUE: 1300, NICE: 0, RTPRIO: 0,
		RTTIME: 1600} | to_entries | map({type: "RLIMIT_\(.key)", soft: (.value / 2), hard: .value}))'
	assert_both 'tail -n +2 /proc/self/limits | cut -c27-67 | xargs' "50 100 100000 200000 150000000 300000000 \
2000000 4000000 0 0 300 600 350 700 40 80 4500 9000 500000000 1000000000 55 110 60 120 650 1300 0 0 0 0 800 1600"
}

@test "a tiny limit on descriptors binds the program, not its set-up" {
	config '.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 3, hard: 3}]'
	config_args probe syscall dup 0
	run_oci
	assert_output EMFILE
}

@test "an rlimit that cannot be set is an error" {
	assert_edit_refused '.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 10, hard: 4000000000}]' rlimits RLIMIT_NOFILE
	assert_edit_refused '.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 11, hard: 10}]' rlimits
}

@test "the umask is the config's, or else 022 whatever the caller's" {
	umask 077
	assert_both umask 0022
	config '.process.user.umask = 0'
	assert_both umask 0000
	config '.process.user.umask = 23'
	assert_both umask 0027
}

@test "the environment is the config's alone, with HOME from the container's passwd" {
	mkdir -p "$ROOTFS/etc"
	printf '%s\n' '# note' 'broken' 'app:x:7:7::/srv/app:/bin/sh' 'again:x:7:7::/no:/bin/sh' >"$ROOTFS/etc/passwd"
	config '.process.user.uid = 7 | .process.env = ["PATH=/bin", "EMPTY=", "A=b=c d"]'
	LEAK=caller assert_both 'tr "\0" "\n" </proc/$$/environ | sort' 'A=b=c d' EMPTY= HOME=/srv/app PATH=/bin
	config '.process.user.uid = 8'
	assert_both 'echo $HOME' /
	config '.process.env += ["HOME=/given"]'
	assert_both 'echo $HOME' /given
}

@test "a missing cwd is made, open to its user, and one that is a file is an error" {
	umask 077
	config '.process.cwd = "/not/there" | .process.user.uid = 7'
	assert_both 'pwd; stat -c %a /not .' /not/there 755 755
	assert_edit_refused '.process.cwd = "/bin/busybox"' cwd 'not a directory'
}

@test "the program is looked up on the container's PATH, past what cannot be run" {
	mkdir -p "$ROOTFS"/{a/tool,b,c}
	printf '#!/bin/sh\necho $0\n' | tee "$ROOTFS/b/tool" >"$ROOTFS/c/tool"
	chmod 755 "$ROOTFS/c/tool"
	config '.process.env = ["PATH=/none:/a:/b:/c"] | .process.args = ["tool"]'
	run_oci
	assert_lines /c/tool
	refused() {
		config_args "$1"
		run create_oci test
		assert_refused "$2"
	}
	refused sh 'executable file not found in $PATH'
	refused /none 'no such file or directory'
	refused /b/tool 'permission denied'
	refused /a/tool 'is a directory'
}

@test "signals that the caller ignores or blocks are the default inside" {
	config_args grep -E '^Sig(Ign|Blk)' /proc/self/status
	run env --ignore-signal=PIPE,HUP,CHLD --block-signal=USR1 sbx-oci run test
	assert_lines $'SigBlk:\t0000000000000000' $'SigIgn:\t0000000000000000'
}

@test "a user who is not root can open its standard streams again" {
	config '.process.user = {uid: 7, gid: 7}'
	assert_both 'echo out >/dev/stdout; echo err >/dev/stderr' out err
}

@test "an unknown capability is a warning" {
	config '.process.capabilities.bounding += ["CAP_FUTURE"]'
	run_oci 'grep CapBnd /proc/self/status'
	assert_success
	assert_output --partial CAP_FUTURE
	assert_line $'CapBnd:\t0000000020000420'
}

@test "oomScoreAdj is set, and inherited when absent" {
	config_script 'cat /proc/self/oom_score_adj'
	run choom -n 300 -- sbx-oci run test
	assert_lines 300
	config '.process.oomScoreAdj = 700'
	assert_both 'cat /proc/self/oom_score_adj' 700
	config_userns
	assert_both 'cat /proc/self/oom_score_adj' 700
}

@test "the scheduler's policy, nice value and flags are set" {
	check() {
		config ".process.scheduler = $1 | .process.user.uid = 7"
		config_args probe scheduler
		run_oci
		assert_output --partial "$2"
	}
	check '{policy: "SCHED_OTHER", nice: -5}' 'policy=0 flags=0 nice=-5 '
	check '{policy: "SCHED_BATCH", nice: 7, flags: ["SCHED_FLAG_RESET_ON_FORK"]}' 'policy=3 flags=1 nice=7 '
	check '{policy: "SCHED_IDLE"}' 'policy=5 '
	assert_edit_refused '.process.scheduler = {policy: "SCHED_FIFO", priority: 500}' process.scheduler
}

# bats test_tags=guest
@test "real-time and deadline policies are set" {
	requires cgroup-v2
	config_args probe scheduler
	config '.process.scheduler = {policy: "SCHED_RR", priority: 9}'
	run_oci
	assert_output --partial 'policy=2 flags=0 nice=0 priority=9 '
	config '.process.scheduler = {policy: "SCHED_DEADLINE", runtime: 50000000, deadline: 90000000, period: 100000000}'
	run_oci
	assert_lines 'policy=6 flags=0 nice=0 priority=0 runtime=50000000 deadline=90000000 period=100000000'
}

@test "each I/O class is set" {
	config '.process.user.uid = 7 | .process.ioPriority = {class: "IOPRIO_CLASS_RT", priority: 2}'
	assert_both 'probe ioprio' 'class=1 priority=2'
	config '.process.ioPriority = {class: "IOPRIO_CLASS_BE", priority: 7}'
	assert_both 'probe ioprio' 'class=2 priority=7'
	config '.process.ioPriority = {class: "IOPRIO_CLASS_IDLE", priority: 0}'
	assert_both 'probe ioprio' 'class=3 priority=0'
}

@test "execCPUAffinity binds an exec, and not the container's program" {
	requires cpus:2
	local script='grep Cpus_allowed_list /proc/self/status | cut -f2'
	config '.process.execCPUAffinity = {initial: "0", final: "1"}'
	run_oci "$script"
	assert_lines "$(sh -c "$script")"
	config_args sleep 3600
	start_oci test
	run sbx-oci exec test sh -c "$script"
	assert_lines 1

	jq '.process | .execCPUAffinity.final = "1000"' config.json >process.json
	run sbx-oci exec --process process.json test
	assert_refused execCPUAffinity
}

@test "the personality is set" {
	config '.linux.personality.domain = "LINUX32"'
	assert_both 'probe personality' 0x8
	config '.linux.personality.domain = "LINUX"'
	assert_both 'probe personality' 0
}

@test "the memory policy is set" {
	requires path:/proc/self/numa_maps
	config '.linux.memoryPolicy = {mode: "MPOL_BIND", nodes: "0", flags: ["MPOL_F_STATIC_NODES"]}'
	assert_both 'probe mempolicy' 'mode=2 flags=0x8000 nodes=0x1'
	config '.linux.memoryPolicy = {mode: "MPOL_INTERLEAVE", nodes: "0"}'
	assert_both 'probe mempolicy' 'mode=3 flags=0 nodes=0x1'
	config '.linux.memoryPolicy = {mode: "MPOL_LOCAL"}'
	assert_both 'probe mempolicy' 'mode=4 flags=0 nodes=0'
	assert_edit_refused '.linux.memoryPolicy = {mode: "MPOL_BIND", nodes: "1000"}' memoryPolicy
}
