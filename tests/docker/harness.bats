#!/usr/bin/env bats
# What a harness gets under Docker: deadlines, verdicts and files.

load ../lib/sbx
load ../lib/docker
load ../lib/docker-checks
load ../lib/network

# run_and_report RUNTIME SCRIPT: leaves Docker's exit code in $code and the report in $output.
run_and_report() {
	rm -f "$TEST_DIR/id"
	run docker run --rm --cidfile "$TEST_DIR/id" --runtime="$1" busybox sh -c "$2"
	code=$status
	run "$SBX" report "$(head -c 12 "$TEST_DIR/id")"
	assert_success
}

@test "the report outlives --rm, and tells an exit code from a signal and a limit" {
	run_and_report sbx 'exit 137'
	assert_json '[.id, .policy, .reason, .exitCode, .limitsHit]' "[\"$(<"$TEST_DIR/id")\",\"sandbox\",\"exited\",137,[]]"
	run_and_report sbx 'kill -ABRT $$'
	assert_equal "$code" 134
	assert_json '[.reason, .signal]' '["signaled","SIGABRT"]'
	run_and_report sbx 'exec probe hog 600m'
	assert_equal "$code" 137
	assert_json '[.reason, .limitsHit, .peakMemoryBytes > 500e6]' '["memory",["memory"],true]'
}

@test "the report shows limits and denials behind an exit code of 0" {
	run_and_report sbx 'probe syscall mount; probe connect tcp 127.0.0.11 53; head -c 100000000 /dev/zero >/tmp/full
		probe fork-flood 300; exit 0'
	assert_equal "$code" 0
	assert_json '[.reason, (.limitsHit | sort), .denied.syscalls]' '["exited",["pids","tmp"],{"mount":1}]'
	assert_json '.denied.network | [.attempts, .destinations[0].destination]' '[1,"127.0.0.11:53"]'
}

@test "a policy's deadlines end a program that ignores SIGTERM" {
	write_policy "$DOCKER_DIR/policy.json" '{"timeout": "1s", "grace": "100ms"}'
	run_and_report sbx-custom 'trap "" TERM; setsid sleep 3600 & sleep 3600'
	assert_equal "$code" 124
	assert_json '[.reason, .wallSeconds >= 1]' '["timeout",true]'
	write_policy "$DOCKER_DIR/policy.json" '{"cpuTime": "300ms", "grace": "100ms"}'
	run_and_report sbx-custom 'trap "" TERM; probe spin 3600000 & wait'
	assert_equal "$code" 124
	assert_json '[.reason, .cpuSeconds >= 0.3]' '["cpu-time",true]'
}

@test "a variable sets a deadline where Docker has no annotations" {
	run -124 docker run --rm --runtime=sbx --env SBX_TIMEOUT=200ms busybox sleep 3600
}

@test "a policy's deadline for exec ends that exec's tree and nothing else" {
	write_policy "$DOCKER_DIR/policy.json" '{"execTimeout": "1s", "grace": "100ms"}'
	docker run --detach --name box --runtime=sbx-custom busybox sleep 3600
	run docker exec box sh -c 'trap "" TERM; (setsid sleep 1234 &); sleep 1234'
	assert_failure
	run docker top box
	assert_line --regexp ' sleep 3600$'
	refute_output --partial 'sleep 1234'
}

@test "a container that Docker kills or that cannot start has a report too" {
	local id
	id=$(docker run --detach --runtime=sbx busybox sleep 3600)
	docker rm --force "$id"
	run "$SBX" report "$id"
	assert_json .reason killed
	id=$(docker create --runtime=sbx busybox no-such-program)
	run docker start "$id"
	assert_failure
	run "$SBX" report "$id"
	assert_json .reason setup-failed
}

@test "a policy's ceiling binds docker update" {
	write_policy "$DOCKER_DIR/policy.json" '{"ceilings": {"memory": "600m"}}'
	docker run --detach --name box --runtime=sbx-custom busybox sleep 3600
	run docker update --memory=1g --memory-swap=1g box
	assert_refused memory
	run docker_limits box
	assert_line --index 0 $((512 << 20))
}

@test "sbx cp and sbx explain find a container by Docker's short ID" {
	local id
	id=$(docker run --detach --runtime=sbx busybox sleep 3600)
	echo hello >"$TEST_DIR/task"
	"$SBX" cp "$TEST_DIR/task" "${id::12}:/workspace/task"
	docker exec "$id" sh -c 'rev task >result && rm task'
	"$SBX" cp "${id::12}:/workspace/result" "$TEST_DIR/result"
	assert_equal "$(<"$TEST_DIR/result")" olleh
	run "$SBX" explain "${id::12}"
	assert_line --regexp '^network .* none$'
}
