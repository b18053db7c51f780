# The host runs out of something, or a part of sbx hangs or dies.
load ../lib/sbx

mount_state() {
	mount -t tmpfs -o "mode=700,$1" tmpfs "$STATE"
	defer umount -l "$STATE"
	tolerate "^mount .* $STATE\$"
}

# Every shortage either lets the whole run happen, or refuses it with the step and the cause.
assert_whole_or_refused() {
	if ((status == 0)); then
		assert_line --regexp '^Seccomp:.2$'
		worked=1
	else
		assert_output --regexp "$1"
		refute_output --partial Seccomp:
		refused=1
	fi
	assert_nothing_left
}

@test "a state directory that fills up at any point refuses the run and leaves nothing" {
	local pages inodes worked='' refused=''
	config_script 'grep Seccomp: /proc/self/status'
	mount_state size=1m
	for pages in {1..14}; do
		rm -rf "$STATE/.filters"
		mount -o "remount,size=$((pages * 4))k" "$STATE"
		run_sandbox
		assert_whole_or_refused '^sbx: [a-z-]+: .*no space left on device'
	done
	for inodes in {1..14}; do
		rm -rf "$STATE/.filters"
		mount -o "remount,size=1m,nr_inodes=$inodes" "$STATE"
		run_sandbox
		assert_whole_or_refused '^sbx: [a-z-]+: .*no space left on device'
	done
	assert_equal "$worked$refused" 11
}

@test "a read-only state directory refuses create, and delete finishes once it is writable" {
	mount_state size=1m
	start_sandbox kept
	mount --bind -o ro "$STATE" "$STATE"
	run_sandbox 'echo RAN'
	assert_refused 'claim: ' 'read-only file system'
	run sbx delete --force kept
	assert_refused 'read-only file system'
	umount "$STATE"
	sbx delete --force kept
	assert_nothing_left
}

@test "running out of descriptors at any point refuses the run and leaves nothing" {
	local limit worked='' refused=''
	config_script 'grep Seccomp: /proc/self/status'
	for limit in {6..48}; do
		run prlimit --nofile="$limit:" "$SBX" --root "$STATE" run --timeout 1m --bundle "$BUNDLE" test
		# With none to spare, even cleaning up must wait for the next command.
		sbx delete --force test
		assert_whole_or_refused 'too many open files|Error 24'
	done
	assert_equal "$worked$refused" 11
}

@test "delete --force gets through to a create that hangs in a hook" {
	config_hook createRuntime 'touch hanging; exec sleep 1000'
	background sbx create --bundle "$BUNDLE" test &>"$TEST_DIR/log"
	local creator=$!
	eventually test -e "$TEST_DIR/hanging"
	assert_status test creating
	sbx delete --force test
	run wait $creator
	assert_failure
	wait_for_text "$TEST_DIR/log" 'hooks.createRuntime[0]'
	assert_nothing_left
}

@test "a hook that hangs dies with the sbx that ran it" {
	config_hook createRuntime 'touch hanging; exec sleep 1000'
	background "$SBX" --root "$STATE" create --bundle "$BUNDLE" test &>/dev/null
	eventually test -e "$TEST_DIR/hanging"
	kill -KILL $!
	wait_for_status test stopped
	sbx delete test
	assert_nothing_left
}

@test "a run whose supervisor dies ends, rather than go on with no deadline" {
	start_sandbox test --timeout 1h
	kill -KILL "$(supervisor_pid)"
	wait_for_status test stopped
	sbx delete test
	run sbx report test
	assert_json '[.reason, .signal, .wallSeconds]' '["killed","SIGKILL",null]'
}

@test "a run with no deadline outlives its supervisor, and still gets a report" {
	config_script 'trap "exit 7" TERM; echo ready; sleep 1000 & wait'
	start_sandbox test
	wait_for_log test ready
	kill -KILL "$(supervisor_pid)"
	sbx kill test TERM
	wait_for_status test stopped
	sbx delete test
	run sbx report test
	assert_json '[.reason, .exitCode]' '["exited",7]'
}
