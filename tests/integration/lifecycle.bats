# create, start, run, kill, delete, state and list, as scripts written for runc use them.
load ../lib/sbx

# bats test_tags=guest
@test "a container goes from created to running to stopped, and then is gone" {
	config '.annotations = {"a": "b"}'
	config_script 'echo started; exec sleep 3600'
	create_oci test --pid-file "$TEST_DIR/pid"
	run sbx-oci state test
	assert_json 'keys | join(" ")' 'annotations bundle created id ociVersion owner pid rootfs status'
	assert_json '[.id, .status, .bundle, .rootfs, .annotations.a] | join(" ")' "test created $BUNDLE $ROOTFS b"
	assert_equal "$(cat "$TEST_DIR/pid"; echo .)" "$(state_of test pid)."
	assert [ ! -s "$TEST_DIR/test.log" ]

	run sbx-oci start test
	assert_lines
	wait_for_log test started
	assert_status test running
	sbx-oci kill test KILL
	wait_for_status test stopped
	assert_equal "$(state_of test pid)" 0
	sbx-oci delete test
	run -1 sbx-oci state test
	assert_output --partial 'container does not exist'
}

@test "each command refuses the wrong state in the words that engines look for" {
	start_oci test
	run -1 sbx-oci start test
	assert_output --partial 'cannot start an already running container'
	run -1 sbx-oci delete test
	assert_output --partial 'cannot delete container test that is not stopped'
	run -1 sbx-oci create test
	assert_output --partial 'exists'
	assert_status test running

	sbx-oci kill test 9
	wait_for_status test stopped
	run -1 sbx-oci kill test
	assert_output --partial 'container not running'
	run -1 sbx-oci start test
	assert_output --partial 'cannot start a container that has stopped'
}

@test "an unknown ID is an error, except to delete --force" {
	local command
	for command in start state kill delete; do
		run -1 sbx-oci "$command" absent
		assert_output --partial 'container does not exist'
	done
	run sbx-oci delete absent --force
	assert_lines
}

@test "delete takes a created container, and with --force a running one" {
	local pids
	create_oci created
	start_oci running
	pids=("$(state_of created pid)" "$(state_of running pid)")
	sbx-oci delete created
	sbx-oci delete -f running
	is_gone "${pids[0]}"
	is_gone "${pids[1]}"
}

@test "run passes the streams and the exit status, and deletes the container" {
	config_script 'cat; echo err >&2; exit 7'
	run -7 --separate-stderr sbx-oci run test <<<in
	assert_output in
	assert_equal "$stderr" err
	run sbx-oci list -q
	assert_lines
}

@test "run takes a directory and makes up an ID" {
	local form
	config_args echo ran
	run sbx-oci run .
	assert_lines ran
	cd "$TEST_DIR"
	for form in bundle bundle/ "$BUNDLE"; do
		run sbx-oci run "$form"
		assert_lines ran
	done
	run -1 sbx-oci run absent/
	assert_output --regexp 'absent.*no such file or directory'
}

@test "run --detach prints an ID that it made up" {
	detached made-up sbx-oci run --detach "$BUNDLE"
	assert_status "$(<"$TEST_DIR/made-up.log")" running
}

@test "run --keep leaves a stopped container" {
	config_args false
	run -1 sbx-oci run --keep test
	assert_status test stopped
	sbx-oci delete test
}

@test "a foreground run forwards signals, and gives 128+N when one ends the program" {
	local runner status=0
	config_args probe signals
	background sbx-oci run test >"$TEST_DIR/test.log"
	runner=$!
	wait_for_log test ready
	kill -USR1 $runner
	wait_for_log test 10
	sbx-oci kill test KILL
	wait $runner || status=$?
	assert_equal $status 137
}

@test "a program that cannot be run fails create, with no pid file" {
	config_args absent
	run -1 sbx-oci create --pid-file "$TEST_DIR/pid" test
	assert_output --partial 'exec: "absent": executable file not found in $PATH'
	assert [ ! -e "$TEST_DIR/pid" ]
}

@test "kill takes names, numbers and real-time signals, and sends TERM by default" {
	local signal
	config_args probe signals
	start_oci test
	wait_for_log test ready
	for signal in usr1:10 SIGUSR2:12 28:28 RTMIN+3:37 64:64; do
		sbx-oci kill test "${signal%:*}"
		wait_for_log test "${signal#*:}"
	done
	run -1 sbx-oci kill test FOO
	assert_output --partial 'unknown signal "FOO"'
	sbx-oci kill test
	wait_for_status test stopped
	assert_equal "$(tail -n 1 "$TEST_DIR/test.log")" 15
}

# bats test_tags=guest
@test "kill --all reaches every process, also after the first has ended" {
	config '.linux.namespaces -= [{type: "pid"}] | .linux.cgroupsPath = "/kill-all"'
	config_script 'setsid sleep 3600 & echo "$! left"'
	start_oci test
	wait_for_log test left
	wait_for_status test stopped
	read -r pid _ <"$TEST_DIR/test.log"
	refute is_gone "$pid"
	sbx-oci kill --all test 9
	eventually is_gone "$pid"
	sbx-oci kill -a test KILL
}

@test "list prints a table, JSON or IDs, sorted" {
	run sbx-oci list --format json
	assert_json length 0
	start_oci two
	create_oci one
	run sbx-oci list
	assert_line --index 0 --regexp '^ID +PID +STATUS +BUNDLE +CREATED +OWNER$'
	assert_line --index 1 --regexp "^one +$(state_of one pid) +created +$BUNDLE +20[^ ]+Z +root\$"
	run sbx-oci list -f json
	assert_json 'map(.id + ":" + .status) | join(" ")' 'one:created two:running'
	run sbx-oci list -q
	assert_lines one two
}

@test "--preserve-fds passes on that many descriptors, and no stray one" {
	config_args probe fds
	run sh -c 'sbx-oci run test 3</dev/null 4</ 9</'
	assert_lines 0 1 2
	config_script 'cat <&3; cat <&4; probe fds'
	run bash -c 'sbx-oci run --preserve-fds 2 test 3<<<three 4<<<four 5</'
	assert_lines three four 0 1 2 3 4
}

@test "LISTEN_FDS go ahead of the preserved descriptors, if they are meant for sbx" {
	config_script 'echo "${LISTEN_FDS:-none} ${LISTEN_PID:-none}"; probe fds'
	run sh -c 'LISTEN_PID=$$ LISTEN_FDS=2 exec sbx-oci run --preserve-fds 1 test 3<&0 4<&0 5<&0 6<&0'
	assert_lines '2 1' 0 1 2 3 4 5
	run sh -c 'LISTEN_PID=1 LISTEN_FDS=2 exec sbx-oci run test 3<&0 4<&0'
	assert_lines 'none none' 0 1 2
}

@test "--pidfd-socket receives the container's process" {
	background probe pidfd "$TEST_DIR/socket" >"$TEST_DIR/received"
	eventually test -S "$TEST_DIR/socket"
	create_oci test --pidfd-socket "$TEST_DIR/socket"
	wait $!
	assert_equal "$(<"$TEST_DIR/received")" "$(state_of test pid)"
}

@test "READY=1 reaches NOTIFY_SOCKET, with the main process" {
	background env "NOTIFY_SOCKET=$TEST_DIR/notify" probe notifications >"$TEST_DIR/heard"
	eventually test -S "$TEST_DIR/notify"
	config_script 'probe notify READY=1; exec sleep 3600'
	NOTIFY_SOCKET=$TEST_DIR/notify detached test sbx-oci run --detach test
	wait_for_text "$TEST_DIR/heard" READY=1
	wait_for_text "$TEST_DIR/heard" "MAINPID=$(state_of test pid)"
}

@test "a container has its own session keyring, unless --no-new-keyring" {
	config_args probe keyring
	run_oci
	assert_success
	refute_output "$(probe keyring)"
	run sbx-oci run --no-new-keyring test
	assert_lines "$(probe keyring)"
}

@test "--no-new-keyring holds for a later exec" {
	start_oci test --no-new-keyring
	run sbx-oci exec test probe keyring
	assert_lines "$(probe keyring)"
}

@test "SIGKILL ends every process of a container that has no PID namespace" {
	config 'del(.linux.namespaces[] | select(.type == "pid"))'
	config_script 'sleep 1000 & echo ready; wait'
	start_oci test
	wait_for_log test ready
	sbx-oci kill test KILL
	eventually assert_processes test 0
}

@test "--no-pivot runs in the bundle's root, and the sandbox refuses it" {
	touch "$ROOTFS/marker"
	config_args ls /marker
	run sbx-oci run --no-pivot test
	assert_lines /marker
	run sbx run --no-pivot test
	assert_refused no-pivot
}
