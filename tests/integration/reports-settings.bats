#!/usr/bin/env bats
# Kinds of fault that users have reported against other runtimes: edge values of limits, filters and hooks.

load ../lib/sbx

@test "an rlimit may be unlimited, zero, or too large for a double" {
	config '.process.rlimits += [{type: "RLIMIT_CPU", soft: "MAX", hard: "MAX"},
		{type: "RLIMIT_FSIZE", soft: "ODD", hard: "MAX"}, {type: "RLIMIT_CORE", soft: 0, hard: 0}]'
	config_script 'grep -E "cpu time|file size" /proc/self/limits | xargs -n 1 | grep -E "^(unl|[0-9])" | xargs'
	sed -i 's/"MAX"/18446744073709551615/; s/"ODD"/9007199254740993/' config.json
	run prlimit --cpu=1000: sbx-oci run test
	assert_lines 'unlimited unlimited 9007199254740993 unlimited 0 0'
}

@test "a low limit on files or processes binds the program and not the set-up" {
	config '.process.user = {uid: 1234, gid: 1234} |
		.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 4, hard: 4}, {type: "RLIMIT_NPROC", soft: 1, hard: 1}]'
	config_args probe fd-flood 10
	run_oci
	assert_lines '1 EMFILE'
}

@test "null stands for absent in every optional field" {
	config '.hooks = null | .annotations = null | .hostname = null | .domainname = null | .root.readonly = null |
		.mounts[0].options = null | .process.user += {additionalGids: null, umask: null} |
		.process += {rlimits: null, capabilities: null, consoleSize: null, oomScoreAdj: null, scheduler: null} |
		.linux += {resources: null, seccomp: null, sysctl: null, devices: null, maskedPaths: null,
			uidMappings: null, cgroupsPath: null, intelRdt: null, personality: null}'
	run_oci 'echo started'
	assert_lines started
}

@test "empty objects, lists and strings ask for nothing" {
	config '.hooks = {prestart: []} | .annotations = {} | .process += {apparmorProfile: "", selinuxLabel: ""} |
		.linux += {sysctl: {}, devices: [], cgroupsPath: "", mountLabel: "", rootfsPropagation: "", resources:
			{memory: {}, cpu: {cpus: "", mems: ""}, blockIO: {}, hugepageLimits: [], unified: {}, network: {}}}'
	run_oci 'echo started'
	assert_lines started
}

# bats test_tags=guest
@test "-1 lifts a cgroup limit, and the zeros that engines send for unset ones set none" {
	config_script 'probe hog 32m; probe fork-flood 20; cd /sys/fs/cgroup; cat cpu.max cpu/cpu.cfs_quota_us 2>&- | head -c 2'
	config '.linux.namespaces += [{type: "cgroup"}] | .linux.cgroupsPath = "/limits"'
	for resources in '{memory: {limit: -1, swap: -1, reservation: -1}, cpu: {quota: -1}, pids: {limit: -1}}' \
		'{memory: {limit: 0, swap: 0, reservation: 0}, cpu: {shares: 0, quota: 0, period: 0}, blockIO: {weight: 0}}'; do
		config ".linux.resources = $resources"
		run_oci
		assert_success
		assert_output --regexp $'^ok\n20 ok\n(ma|-1)$'
	done
}

@test "an oomScoreAdj of 0 is set, and an absent one is inherited" {
	config_args cat /proc/self/oom_score_adj
	run choom -n 300 -- sbx-oci run test
	assert_lines 300
	config '.process.oomScoreAdj = 0'
	run choom -n 300 -- sbx-oci run test
	assert_lines 0
}

@test "seccomp rules that repeat the default or each other, or name unknown calls to allow, still load" {
	config '.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [
		{names: ["getpid", "no_such_call"], action: "SCMP_ACT_ALLOW"},
		{names: ["sync", "sync"], action: "SCMP_ACT_ERRNO"}, {names: ["sync"], action: "SCMP_ACT_ERRNO"},
		{names: ["syncfs"], action: "SCMP_ACT_ERRNO", errnoRet: 28}]}'
	config_args probe syscalls getpid sync syncfs
	run_oci
	assert_lines 'getpid ok' 'sync EPERM' 'syncfs ENOSPC'
}

@test "a call newer than all in the profile gets ENOSYS, and an older one the default" {
	config '.linux.seccomp = {defaultAction: "SCMP_ACT_ERRNO", syscalls: [{action: "SCMP_ACT_ALLOW", names: (
		"read write close fstat newfstatat mmap mprotect munmap brk execve exit exit_group arch_prctl prctl futex " +
		"set_tid_address set_robust_list prlimit64 readlink readlinkat getrandom ioctl openat getpid getppid " +
		"rt_sigaction rt_sigprocmask rt_sigreturn fcntl fstatfs getdents64 epoll_ctl sendmsg statx" | split(" "))}]}'
	config_args probe syscalls clone3 faccessat2 sync
	run_oci
	assert_lines 'clone3 ENOSYS' 'faccessat2 ENOSYS' 'sync EPERM'
}

@test "a sysctl may be named with dots or slashes, and its value may hold spaces" {
	config '.linux.sysctl = {"net/ipv4/ip_default_ttl": "77", "kernel.shmmni": "99", "fs/mqueue/msg_max": "11",
		"net.ipv4.ip_local_port_range": "2000 3000", "net.ipv4.conf.lo.forwarding": "1"}'
	run_oci 'cd /proc/sys; cat net/ipv4/ip_default_ttl kernel/shmmni fs/mqueue/msg_max net/ipv4/ip_local_port_range \
		net/ipv4/conf/lo/forwarding | xargs'
	assert_lines '77 99 11 2000 3000 1'
}

@test "loopback is up in a new network namespace, and left alone in a joined one" {
	run_oci 'cat /sys/class/net/lo/flags; probe connect tcp 127.0.0.1 9; true'
	assert_lines 0x9 ECONNREFUSED

	touch "$TEST_DIR/net"
	unshare --net="$TEST_DIR/net" true
	defer umount "$TEST_DIR/net"
	config '(.linux.namespaces[] | select(.type == "network")).path = env.TEST_DIR + "/net"'
	run_oci 'cat /sys/class/net/lo/flags'
	assert_lines 0x8
}

@test "a hook of any kind may leave a large state unread" {
	config '.annotations = {padding: ("x" * 200000)} | .hooks = (
		["prestart", "createRuntime", "createContainer", "startContainer", "poststart", "poststop"] |
		map({(.): [{path: "/bin/true"}]}) | add)'
	run_oci 'echo started'
	assert_lines started
}

@test "a hook may write much before it reads a large state, and gets all of it" {
	config '.annotations = {padding: ("x" * 200000)}'
	config_hook createRuntime 'yes | head -c 200000; yes | head -c 200000 >&2; cat >state.json'
	config_args true
	sbx-oci run test &>"$TEST_DIR/output"
	assert_equal "$(jq '.annotations.padding | length' "$TEST_DIR/state.json")" 200000
}

@test "whichever hook fails, the command fails, later hooks of its kind do not run, and poststop does" {
	cp config.json clean.json
	for kind in prestart createRuntime createContainer poststart; do
		cp clean.json config.json
		config_hook $kind 'exit 3'
		config_hook $kind 'echo wrong >>trace'
		config_hook poststop "echo $kind >>trace"
		run_oci
		assert_failure
	done
	assert_equal "$(xargs <"$TEST_DIR/trace")" 'prestart createRuntime createContainer poststart'
}

@test "a poststop hook that fails, is missing or hangs changes neither the status nor the later hooks" {
	config '.hooks.poststop = [{path: "/bin/false"}, {path: "/no/such/hook"},
		{path: "/bin/sleep", args: ["sleep", "600"], timeout: 1}]'
	config_hook poststop 'touch cleaned'
	run_oci 'exit 5'
	assert_failure 5
	assert_output --partial poststop
	assert [ -e "$TEST_DIR/cleaned" ]
}
