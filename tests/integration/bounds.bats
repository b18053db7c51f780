# Bounds hold, and neighbours are safe, whatever the workload, its config or its caller does.
load ../lib/sbx

setup() {
	sbx_setup
	REPORT=$TEST_DIR/report
}

limit_memory() {
	config ".linux.resources.memory = {limit: $1, swap: $1}"
}

@test "no annotation lifts a policy's deadline" {
	config '.annotations = {"io.kubernetes.cri.container-type": "sandbox", "io.container.manager": "cri-o",
		"io.kubernetes.cri-o.ContainerType": "sandbox"}'
	run_under '{"timeout": "200ms"}' 'sleep 1000'
	assert_failure 124
}

@test "a stopped client holds up neither its exec's deadline nor the container's end" {
	start_sandbox test
	background "$SBX" --root "$STATE" exec --timeout 2s --report "$REPORT" test sh -c 'echo ready; sleep 1000' &>"$TEST_DIR/a"
	wait_for_text "$TEST_DIR/a" ready
	kill -STOP $!
	eventually assert_verdict "$REPORT" .reason timeout
	background "$SBX" --root "$STATE" exec test sh -c 'echo ready; sleep 1000' &>"$TEST_DIR/b"
	wait_for_text "$TEST_DIR/b" ready
	kill -STOP $!
	sbx kill test KILL
	wait_for_status test stopped
	eventually sbx report test
}

# bats test_tags=guest
@test "an exec's deadline holds while its container is paused" {
	start_sandbox test
	local supervisor
	supervisor=$(supervisor_pid)
	detached test sbx exec --detach --timeout 2s --grace 100ms --report "$REPORT" test sleep 1000
	kill -STOP "$supervisor"
	sbx pause test
	kill -CONT "$supervisor"
	eventually assert_verdict "$REPORT" .reason timeout
	assert_status test paused
}

@test "a reader that has stalled holds up neither the deadline nor --out" {
	mkfifo "$TEST_DIR/pipe"
	exec {pipe}<>"$TEST_DIR/pipe"
	local bound status
	for bound in --grace=100ms --max-output=1g; do
		status=0
		sbx 'do' --timeout 1s "$bound" --out "$TEST_DIR/out$bound" sh -c 'echo kept >/out/a; yes' >&"$pipe" 2>&1 || status=$?
		assert_equal "$status $(<"$TEST_DIR/out$bound/a")" '124 kept'
	done
}

@test "a failure to find out is never given as stopped" {
	local most
	start_sandbox test
	for most in {6..20}; do
		run prlimit "--nofile=$most:" "$SBX" --root "$STATE" state test
		refute_output --partial stopped
	done
	assert_json .status running
}

# bats test_tags=guest
@test "out of memory in an exec, the kernel spares the init and the container's program" {
	limit_memory 33554432
	start_sandbox test
	run sbx exec --report "$REPORT" test probe hog 100000000
	assert_verdict "$REPORT" .reason memory
	run sbx exec --timeout 1h test dd if=/dev/zero of=/workspace/log bs=1M
	assert_failure 137
	assert_status test running
}

# bats test_tags=guest
@test "what sbx cp puts in counts towards the memory limit" {
	limit_memory 33554432
	start_sandbox test
	truncate -s 60M "$TEST_DIR/big"
	run sbx cp "$TEST_DIR/big" test:/workspace/
	assert_failure
	run sbx exec test ls -A /workspace
	assert_lines
}

@test "socket buffers count towards it" {
	requires path:/usr/bin/python3
	run sbx 'do' --memory 48m --report "$REPORT" python3 - <<-'END'
		import socket
		held, queued = [], 0
		server = socket.create_server(('127.0.0.1', 0))
		for _ in range(100):
		    held += [socket.create_connection(server.getsockname()), server.accept()[0]]
		    held[-2].setblocking(False)
		    try:
		        while True:
		            queued += held[-2].send(bytes(65536))
		    except BlockingIOError:
		        pass
		print(queued < 96 << 20)
	END
	[[ $output == True ]] || assert_verdict "$REPORT" .reason memory
}

@test "an exec that the pids limit refuses says so" {
	config '.linux.resources.pids.limit = 2'
	start_sandbox test
	run sbx exec --report "$REPORT" test true
	assert_refused 'pids limit'
	assert_verdict "$REPORT" .reason setup-failed
}

@test "descriptors that one sandbox leaves in flight do not stop another of its user" {
	requires path:/usr/bin/python3
	use_policy '{"user": {"uid": 23461, "gid": 23461}}'
	background sbx --policy "$POLICY" 'do' --timeout 2m python3 -uc '
import contextlib, socket, time
near, far = socket.socketpair()
with contextlib.suppress(OSError):
    for _ in range(100):
        socket.send_fds(near, [b"."], [0] * 250)
print("full")
time.sleep(1000)' </dev/null &>"$TEST_DIR/holder"
	wait_for_text "$TEST_DIR/holder" full
	run sbx --policy "$POLICY" 'do' --report "$REPORT" unshare -U true
	assert_verdict "$REPORT" '[.reason, .denied.syscalls]' '["exited",{"unshare":1}]'
	run sbx exec "$(ls "$STATE")" echo entered
	assert_lines entered
	sbx kill "$(ls "$STATE")" KILL
	eventually state_is_empty
}

@test "terminals and /dev/shm are bounded" {
	config '.mounts |= map(select(.destination != "/dev/shm")) + [{destination: "/dev/shm", type: "tmpfs", source: "shm"}]'
	run_sandbox 'stat -f -c "%b %c" /dev/shm; grep -o "max=[0-9]*" /proc/mounts'
	assert_lines '16384 16384' max=128
}

@test "do gives the writable root and each of the gateways that it is asked for" {
	use_policy '{"readOnlyRoot": false, "user": {"allowRoot": true}}'
	run sbx --policy "$POLICY" 'do' sh -c 'echo written >/file && cat /file'
	assert_lines written
	local port
	for port in 7001 7002; do
		background probe listen tcp 127.0.0.1 $port >"$TEST_DIR/$port"
		wait_for_text "$TEST_DIR/$port" listening
	done
	run sbx 'do' --ro "$FIXTURES/bin/probe:/probe" --gateway 127.0.0.1:7001 --gateway 127.0.0.1:7002 \
		sh -c '/probe connect tcp 127.0.0.1 7001; /probe connect tcp 127.0.0.1 7002'
	assert_lines ok ok
	run -125 sbx 'do' --out "$TEST_DIR/a" --out "$TEST_DIR/b" true
}
