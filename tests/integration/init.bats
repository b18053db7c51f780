# The first process of a sandbox.
load ../lib/sbx

@test "orphans are reaped, so background commands never use up the pids limit" {
	config '.linux.resources.pids.limit = 20'
	run_sandbox 'for i in $(seq 60); do (true &) || exit 9; usleep 10000; done; cat /proc/1/comm; echo $$'
	assert_lines sbx-init 2
}

# bats test_tags=guest
@test "the workload cannot stop, trace, read or signal the init" {
	run_sandbox '
		kill -STOP 1 2>/dev/null || echo no stop
		probe syscall ptrace 0x4206 1 0 0
		for entry in environ mem maps exe fd/3 root/bin; do
			head -c 1 /proc/1/$entry >/dev/null 2>&1 && echo "read $entry"
		done
		tr -d "\0" </proc/1/cmdline; echo
		grep -E "^(CapPrm|NoNewPrivs)" /proc/1/status'
	assert_lines 'no stop' EPERM sbx-init $'CapPrm:\t0000000000000000' $'NoNewPrivs:\t1'
}

@test "signals reach the workload once, and one with no handler ends it" {
	config_args probe signals
	start_sandbox test
	wait_for_log test ready
	sbx kill test USR1
	wait_for_log test 10
	sbx kill --all test 40
	wait_for_log test 40
	sbx kill test TERM
	wait_for_status test stopped
	assert_equal "$(xargs <"$TEST_DIR/test.log")" 'ready 10 40 15'

	config_args sleep 1000
	start_sandbox sleeper
	sbx kill sleeper TERM
	wait_for_status sleeper stopped
}

@test "SIGSTOP stops the workload and not the init" {
	start_sandbox test
	local init workload
	init=$(state_of test pid)
	read -r workload _ <"/proc/$init/task/$init/children" || true
	sbx kill test STOP
	eventually grep -q '^State:.T' "/proc/$workload/status"
	sbx kill test CONT
	eventually grep -q '^State:.S' "/proc/$workload/status"
}

@test "job control works on a sandbox's terminal" {
	config '.process.terminal = true | .process.args = ["sh", "-i"] | .process.env += ["PS1=prompt> "]'
	run probe pty expect 'prompt> ' send $'sh -c "echo star\'\'ted; exec sleep 1000"\n' expect started send $'\x1a' \
		expect Stopped send $'kill -9 %1; exec sh -c "exit 5"\n' -- sbx run --bundle "$BUNDLE" test
	assert_failure 5
}

@test "a policy can turn the init off" {
	run_under '{"init": false}' 'probe syscall unshare 0x10000000; echo $$'
	assert_lines EPERM 1
	run sbx report test
	assert_json '[.reason, .denied.syscalls]' '["exited",null]'
}

@test "the init and the watcher are small, and do not run while the workload idles" {
	[[ -z ${SBX_TEST_SANITIZER:-} ]] || skip 'the sanitizer has memory of its own'
	config_script 'echo ready; exec sleep 1000'
	start_sandbox test --timeout 1h --cpu-time 1h
	wait_for_log test ready
	local init watcher kib before
	init=$(state_of test pid)
	watcher=$(grep -ls '^sbx-watcher$' /proc/[0-9]*/comm | cut -d / -f 3)
	# The sealed copy is the container's alone, touched or not. The installed files are shared with every other run.
	kib=$(awk '/^Pss_Anon:/ { kib += $2 } END { print kib }' /proc/{"$init","$watcher"}/smaps_rollup)
	((kib += $(stat -L -c %s "/proc/$init/exe") / 1024, kib < 1024)) || fail "they take $kib KiB"
	eventually grep -q '^State:.S' "/proc/$watcher/status"
	before=$(grep -h ^voluntary_ctxt "/proc/$init/status" "/proc/$watcher/status")
	sleep 1
	assert_equal "$(grep -h ^voluntary_ctxt "/proc/$init/status" "/proc/$watcher/status")" "$before"
}
