# Deadlines are kept from outside. How promptly is a matter for the benchmark.
load ../lib/sbx

STUBBORN='trap "" TERM; setsid sleep 1000 & (sleep 1000 &); kill -STOP $$'

# bats test_tags=guest
@test "a timeout sends SIGTERM, and gives 124 whatever the program exits with" {
	config_script 'trap "echo bye; exit 0" TERM; sleep 1000 & wait'
	run sbx run --timeout "$((PATIENCE / 30))s" --grace 1h --bundle "$BUNDLE" test
	assert_failure 124
	assert_line bye
	assert_line --regexp '^sbx: timeout: ended after'
	run sbx report test
	assert_json '[.reason, .exitCode, .signal, .wallSeconds >= 1]' '["timeout",124,null,true]'
}

# bats test_tags=guest
@test "a timeout holds against ignored signals, setsid, double forks and a stopped parent" {
	config_script "$STUBBORN"
	run sbx run --timeout 1s --grace 300ms --bundle "$BUNDLE" test
	assert_failure 124
	run sbx report test
	assert_json '[.reason, .wallSeconds >= 1]' '["timeout",true]'
	assert_nothing_left
}

@test "a timeout holds under sbx-oci, with no init and no PID namespace" {
	config 'del(.linux.namespaces[] | select(.type == "pid"))'
	config_script "$STUBBORN"
	run sbx-oci run --timeout 500ms --grace 100ms --keep --bundle "$BUNDLE" test
	assert_failure 124
	eventually assert_processes test 0
}

# bats test_tags=guest
@test "CPU time counts the whole tree, and idling uses none" {
	config_script 'for i in 1 2 3; do (while :; do probe spin 50; done) & done; wait'
	run sbx run --cpu-time 1500ms --bundle "$BUNDLE" test
	assert_failure 124
	run sbx report test
	assert_json '[.reason, .cpuSeconds >= 1.5]' '["cpu-time",true]'

	config_args sleep 2
	sbx run --cpu-time 1500ms --bundle "$BUNDLE" test
}

@test "the clock starts at start, and the deadline needs no caller" {
	config_script "$STUBBORN"
	create_sandbox test --timeout 300ms --grace 100ms
	sleep 1
	assert_status test created
	sbx start test
	wait_for_status test stopped
	sbx delete test
	run sbx report test
	assert_json '[.reason, .exitCode]' '["timeout",124]'
}

@test "a deadline ends a paused sandbox" {
	local supervisor
	create_sandbox test --timeout 1s --grace 100ms
	# Held back, so that the deadline cannot come before the pause on a slow host.
	supervisor=$(supervisor_pid)
	kill -STOP "$supervisor"
	sbx start test
	sbx pause test
	assert_status test paused
	kill -CONT "$supervisor"
	wait_for_status test stopped
	sbx delete test
	run sbx report test
	assert_json .reason timeout
}

@test "a policy and an annotation set deadlines, and the shorter one counts" {
	config_args sleep 1000
	run_under '{"timeout": "200ms"}'
	assert_failure 124
	config '.annotations["sbx.timeout"] = "200ms"'
	run_under '{"timeout": "1h"}'
	assert_failure 124
}

@test "a run whose caller is killed ends too, and its report says so" {
	config_script "echo ready; $STUBBORN"
	background "$SBX" --root "$STATE" run --timeout 1h --report "$TEST_DIR/report" --bundle "$BUNDLE" test >"$TEST_DIR/test.log"
	wait_for_log test ready
	kill -KILL $!
	wait_for_status test stopped
	wait_for_text "$TEST_DIR/report" '"reason": "killed"'
}

# bats test_tags=guest
@test "an exec's deadline kills that exec's whole tree and nothing else" {
	start_sandbox test
	detached other sbx exec --detach test sleep 999
	local before
	before=$(sbx ps --format json test)
	run sbx exec --timeout 1s --grace 100ms --report "$TEST_DIR/report" test sh -c "$STUBBORN"
	assert_failure 124
	assert_json .reason timeout "$(<"$TEST_DIR/report")"
	assert_equal "$(sbx ps --format json test)" "$before"
	assert_equal "$(find "$(cgroup_of test pids)" -name 'exec-*')" ''
}

@test "an exec's deadline holds when it is detached, under sbx-oci too" {
	start_oci test
	local before
	before=$(sbx ps --format json test)
	detached exec sbx exec --detach --timeout 300ms --grace 100ms --report "$TEST_DIR/report" test sh -c "$STUBBORN"
	wait_for_text "$TEST_DIR/report" '"reason": "timeout"'
	assert_equal "$(sbx ps --format json test)" "$before"
}

@test "a child does not escape the deadline by outliving the first process" {
	config 'del(.linux.namespaces[] | select(.type == "pid"))'
	config_script 'setsid sleep 1000 &'
	start_oci test --timeout 1h
	wait_for_status test stopped
	eventually assert_processes test 0
}

@test "an exec that waits for a reader neither lets a child escape its deadline nor holds up delete" {
	start_oci test
	mkfifo "$TEST_DIR/unread"
	background sbx-oci exec --timeout 1h --max-output 1m test sh -c 'sleep 1000 & echo ready >&2; head -c 100000 /dev/zero' \
		1<>"$TEST_DIR/unread" 2>"$TEST_DIR/exec.log"
	wait_for_log exec ready
	eventually assert_processes test 1
	sbx-oci delete --force test
}

@test "an exec with a bound on output ends with its whole tree when its caller is killed" {
	start_oci test
	background sbx-oci exec --max-output 1m test sh -c 'sleep 1000 & echo ready; wait' >"$TEST_DIR/exec.log"
	wait_for_log exec ready
	kill -KILL $!
	eventually assert_processes test 1
}

@test "an exec with a timeout returns even if the container stops every new process" {
	config_script '[ $$ = 1 ] && echo ready && while :; do kill -STOP -1 2>/dev/null; done'
	start_oci test
	wait_for_log test ready
	run sbx-oci exec --timeout 100ms --grace 100ms test sleep 1000
	# It is stopped during its set-up or after it.
	assert_output --regexp 'did not get ready in time|timeout: ended after'
	assert_processes test 1
	assert_equal "$(find "$(cgroup_of test pids)" -name 'exec-*')" ''
}

@test "with no supervisor, the report of a run whose caller was killed still says so" {
	config_script 'echo ready; exec sleep 1000'
	background "$SBX" --root "$STATE" run --bundle "$BUNDLE" test >"$TEST_DIR/test.log"
	wait_for_log test ready
	kill -KILL $!
	wait_for_status test stopped
	sbx delete test
	run sbx report test
	assert_json '[.reason, .signal]' '["killed","SIGKILL"]'
}
