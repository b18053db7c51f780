# Terminals: sent to an engine over a console socket, or relayed by sbx in the foreground.
load ../lib/sbx

setup() {
	sbx_setup
	config '.process.terminal = true | .process.env += ["PS1=ready> "]'
}

# serve_console STEP...: plays the engine, and writes what the terminal shows to $TEST_DIR/screen.log.
serve_console() {
	background probe console "$TEST_DIR/socket" "$@" >"$TEST_DIR/screen.log"
	eventually test -S "$TEST_DIR/socket"
}

# bats test_tags=guest
@test "the console socket gets a terminal that is stdio, /dev/console and the controlling one" {
	config '.process.consoleSize = {height: 30, width: 100} | .process.user.uid = 5'
	config_script 'echo $(stat -Lc %t:%T /dev/console /proc/self/fd/0 /proc/$$/fd/1 /proc/self/fd/2 | uniq) $(stat -c %u $(tty))
		stty size </dev/tty; read -r line; echo "got $line"'
	serve_console expect $'100\n' send $'this\n'
	start_oci test --console-socket "$TEST_DIR/socket"
	wait $!
	run cat "$TEST_DIR/screen.log"
	assert_lines '88:0 5' '30 100' this 'got this'
}

@test "with a terminal, nothing keeps the output of create open" {
	serve_console
	run sbx-oci create --console-socket "$TEST_DIR/socket" test
	assert_lines
	assert_status test created
}

@test "a terminal needs a console socket to detach, and a console socket needs a terminal" {
	run -1 sbx-oci create test
	assert_output --partial 'console socket'
	run -1 sbx-oci create --console-socket "$TEST_DIR/absent" test
	assert_output --partial 'no such file or directory'
	config '.process.terminal = false'
	serve_console
	run -1 sbx-oci create --console-socket "$TEST_DIR/socket" test
	assert_output --partial 'console socket'
}

@test "a foreground run relays keys, Ctrl-C and the exit status" {
	local runtime
	config_args sh
	for runtime in sbx-oci sbx; do
		run -3 probe pty expect 'ready> ' send $'sh -c "echo wait\'\'ing; exec sleep 3600"\n' expect waiting \
			send $'\003' expect 'ready> ' send $'echo status $?; exit 3\n' -- "$runtime" run test
		assert_line 'status 130'
	done
}

@test "the terminal takes the caller's size, and follows it" {
	config_script 'trap "stty size; exit" WINCH; until [ "$(stty size)" = "24 80" ]; do sleep 0.1; done
		echo sized; while :; do sleep 0.1; done'
	run probe pty expect sized resize 50 132 -- sbx-oci run test
	assert_lines sized '50 132'
}

@test "the caller's terminal is put back as it was, and the last output is not lost" {
	config_args seq 20000
	run probe pty -- sh -c 'before=$(stty -g); sbx-oci run test; [ "$(stty -g)" = "$before" ] && echo same'
	assert_equal "${#lines[@]} ${lines[*]: -2}" '20001 20000 same'
}

@test "without a terminal of its own, the program cannot open the caller's" {
	config '.process.terminal = false'
	config_script 'true 2>/dev/null </dev/tty || echo none'
	run probe pty -- sbx-oci run test
	assert_output --partial none
}

@test "exec --tty gets a new terminal, relayed or sent, and plain exec none" {
	config '.process.terminal = false'
	start_oci test
	run -4 probe pty expect 'ready> ' send $'tty; exit 4\n' -- sbx-oci exec --tty test sh
	assert_line /dev/pts/0
	serve_console
	sbx-oci exec --tty --detach --console-socket "$TEST_DIR/socket" test tty
	wait_for_log screen /dev/pts/
	run -1 sbx-oci exec test tty </dev/null
}

@test "exec does not inherit the container's terminal" {
	serve_console
	start_oci test --console-socket "$TEST_DIR/socket"
	run -1 sbx-oci exec test tty </dev/null
	assert_output 'not a tty'
}

@test "input for a terminal that the program has closed does not keep sbx busy" {
	config_script 'exec sleep 1000 </dev/null >/dev/null 2>&1'
	seq 200000 >"$TEST_DIR/input"
	background sh -c "exec sbx-oci run test <'$TEST_DIR/input'" >/dev/null
	wait_for_status test running
	eventually grep -qx sleep "/proc/$(state_of test pid)/comm"
	eventually grep -q '^State:.S' "/proc/$!/status"
	sbx-oci kill test KILL
	eventually is_gone $!
}
