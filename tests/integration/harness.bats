#!/usr/bin/env bats
# The helpers that the other tests trust.

load ../lib/sbx

@test "the leftover check sees a process, a cgroup, a mount and a state entry" {
	local cgroup=/sys/fs/cgroup/stray
	host_has cgroup-v2 || cgroup=/sys/fs/cgroup/pids/stray
	background sleep 600
	mkdir "$cgroup" "$TEST_DIR/point" "$STATE"/{stray,.cache}
	defer rmdir "$cgroup"
	mount -t tmpfs tmpfs "$TEST_DIR/point"
	defer umount "$TEST_DIR/point"

	PATIENCE=0 run assert_nothing_left
	rmdir "$STATE/stray"
	assert_refused "process $! " "cgroup $cgroup" "$TEST_DIR/point" "state $STATE/stray"
	refute_output --partial .cache
}

@test "a test that hangs is ended, with all that it started" {
	run bash -c 'probe census "$TEST_DIR/inner" 1 "^$"; setsid sleep 3600 | cat'
	assert_output --partial 'did not end within 1 s'
}

@test "a canary notices a change of content or mode" {
	make_canary
	assert_canary_unchanged
	echo other >"$CANARY/file"
	run ! assert_canary_unchanged
	remember_canary
	chmod 700 "$CANARY/dir"
	run ! assert_canary_unchanged
}

@test "a misspelt feature is an error and not a skip" {
	run requires no-cgroup-v3
	assert_refused "unknown feature"
}

@test "the probe drives a terminal" {
	run -7 probe pty expect $'24 80\n' resize 30 90 send $'go\n' -- sh -c 'stty size; read -r _; stty size; exit 7'
	assert_output $'24 80\ngo\n30 90'
}

@test "the probe tells a listener from a closed port" {
	background probe listen tcp 127.0.0.1 7000 >"$TEST_DIR/server"
	wait_for_text "$TEST_DIR/server" listening
	run -0 probe connect tcp 127.0.0.1 7000
	run -1 probe connect udp 127.0.0.1 7000
	assert_output ECONNREFUSED
}

@test "the default bundle runs the probe, and a detached container is cleaned up" {
	config_args probe syscalls getpid mkdirat,-100,/new,0
	run_oci
	assert_lines 'getpid ok' 'mkdirat,-100,/new,0 EROFS'

	config_script 'echo up; exec sleep 600'
	start_oci one
	wait_for_log one up
	assert_status one running
	assert grep -qx "$(state_of one pid)" "$(cgroup_of one pids)/cgroup.procs"
}

@test "the rootless bundle runs as an ordinary user" {
	use_rootless
	run_oci 'id -u; xargs </proc/self/uid_map'
	assert_lines 0 '0 1000 1'
}

@test "an enclosure that is terminated leaves nothing" {
	background "$TESTS/enclose" sh -c 'echo ready; sleep 600' >"$TEST_DIR/log"
	wait_for_text "$TEST_DIR/log" ready
	kill $!
	wait $! || assert_equal $? 143
	assert_nothing_left
}

@test "an enclosure nests, passes the status on and leaves nothing" {
	run -3 "$TESTS/enclose" "$TESTS/enclose" sh -c 'sleep 600 & cut -d: -f3 /proc/self/cgroup | sort -u; exit 3'
	assert_output --regexp '^/(leaf)?$'
}
