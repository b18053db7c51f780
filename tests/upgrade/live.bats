# Containers that the first release created, with its init and its watcher still running, under today's sbx.
load ../lib/sbx

setup() {
	[[ -n ${RELEASED:-} ]] || skip "needs the project's git history"
	sbx_setup
	REPORT=$TEST_DIR/report
}

# released COMMAND [OPTION...]: on the container "old".
released() {
	detached old "$RELEASED/${PROGRAM:-sbx}" --root "$STATE" "$@" --bundle "$BUNDLE" old
}

@test "its sandbox is entered, updated, copied to, paused, reported on and deleted" {
	config_script 'trap "exit 7" TERM; unshare -U true; echo ready; sleep 1000 & wait'
	released run --detach --report "$REPORT"
	wait_for_log old ready
	eventually grep -qs '^sbx-watcher$' /proc/[0-9]*/comm
	assert_status old running

	sbx cp "$BUNDLE/config.json" old:/workspace/
	run sbx exec old sh -c 'id -u; ls /workspace; probe syscall unshare 0x10000000'
	assert_output $'10001\nconfig.json\nEPERM'
	run -124 sbx exec --timeout 100ms --report "$REPORT.exec" old sleep 1000
	assert_verdict "$REPORT.exec" .reason timeout
	sbx update --pids-limit 50 old
	assert_equal "$(<"$(cgroup_of old pids)/pids.max")" 50
	sbx pause old
	assert_status old paused
	sbx resume old

	sbx kill old TERM
	wait_for_status old stopped
	run sbx report old
	assert_json '[.reason, .exitCode, .denied.syscalls.unshare]' '["exited",7,2]'
	sbx delete old
	assert_verdict "$REPORT" .exitCode 7
}

@test "what it only created is started, and its watcher keeps the deadline" {
	released create --timeout 500ms --grace 100ms
	assert_status old created
	sbx start old
	wait_for_status old stopped
	sbx delete old
	run sbx report old
	assert_json '[.reason, .exitCode]' '["timeout",124]'
}

@test "a forced delete is reported as killed, whether or not its watcher lives" {
	local watcher
	for watcher in lives dies; do
		released run --detach
		eventually grep -qs '^sbx-watcher$' /proc/[0-9]*/comm
		[[ $watcher == lives ]] || kill -KILL "$(grep -ls '^sbx-watcher$' /proc/[0-9]*/comm | cut -d / -f 3)"
		sbx delete --force old
		run sbx report old
		assert_json .reason killed
		assert_nothing_left
	done
}

@test "its plain container is started, entered and deleted" {
	PROGRAM=sbx-oci released create
	sbx-oci start old
	run sbx-oci exec old id -u
	assert_lines 0
	sbx-oci delete --force old
}
