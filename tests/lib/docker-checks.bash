# What must work under every Docker and with every runtime. Each check takes the runtime's name, and uses few
# containers, because it also runs under emulation.
# shellcheck disable=SC2016 # the containers expand what is quoted

# docker_says CONTAINER TEMPLATE EXPECTED
docker_says() {
	assert_equal "$(docker inspect --format "$2" "$1")" "$3"
}

# docker_logged CONTAINER LINE...: these are all the lines that it has printed.
docker_logged() {
	assert_equal "$(docker logs "$1" 2>&1)" "$(printf '%s\n' "${@:2}")"
}

# docker_limits CONTAINER: prints the memory, CPU and process limits that its processes see.
docker_limits() {
	if host_has cgroup-v2; then
		docker exec -w /sys/fs/cgroup "$1" cut -d ' ' -f 1 memory.max cpu.max pids.max
	else
		docker exec -w /sys/fs/cgroup "$1" cat memory/memory.limit_in_bytes cpu/cpu.cfs_quota_us pids/pids.max
	fi
}

check_streams() {
	run --separate-stderr docker run --rm -i --init --runtime="$1" busybox sh -c 'rev; echo aside >&2; exit 3' <<<olleh
	assert_failure 3
	assert_output hello
	# shellcheck disable=SC2154 # set by run
	assert_equal "$stderr" aside

	run probe pty expect '24 80' send $'\003' -- docker run --rm -it --runtime="$1" busybox sh -c '
		trap "tty; exit 4" INT; while :; do stty size 2>/dev/null; sleep 0.2; done'
	assert_failure 4
	assert_output --partial /dev/pts/0
}

check_failures() {
	run -127 docker run --rm --runtime="$1" busybox no-such-program
	assert_output --partial 'executable file not found'
	run -126 docker run --rm --runtime="$1" busybox /etc/passwd
	assert_output --partial 'permission denied'
	run -137 docker run --rm --runtime="$1" --memory=32m --memory-swap=32m busybox probe hog 64m
}

check_exec() {
	run docker exec -i -e WORD=one -w /etc -u 7:8 "$1" sh -c 'echo "$WORD $PWD $(id -u):$(id -g) $(cat)"; exit 5' <<<two
	assert_failure 5
	assert_output 'one /etc 7:8 two'
	run probe pty -- docker exec -it "$1" tty
	assert_success
	assert_output --partial /dev/pts/
	run docker exec "$1" no-such-program
	assert_refused 'executable file not found'
}

check_control() {
	docker pause "$1"
	docker_says "$1" '{{.State.Status}}' paused
	docker unpause "$1"
	docker update --memory=96m --memory-swap=96m --cpus=0.5 --pids-limit=50 "$1"
	run docker_limits "$1"
	assert_lines $((96 << 20)) 50000 50
	run docker top "$1"
	assert_line --regexp ' probe signals$'
	run docker stats --no-stream --format '{{.MemUsage}} {{.PIDs}}' "$1"
	assert_output --regexp '^[1-9][0-9.]*[KM]iB / 96MiB [1-9]'
}

# `probe signals` prints each signal that it gets, and ends after SIGTERM.
check_lifecycle() {
	docker run --detach --name box --runtime="$1" busybox probe signals
	eventually docker_logged box ready
	check_exec box
	check_control box
	docker kill --signal USR1 box
	eventually docker_logged box ready 10
	docker restart --time "$PATIENCE" box
	eventually docker_logged box ready 10 15 ready
	docker stop --time "$PATIENCE" box
	docker_says box '{{.State.Status}} {{.State.ExitCode}}' 'exited 0'
	docker rm box
}

check_health_and_kill() {
	docker run --detach --name box --runtime="$1" --health-cmd 'test -e /tmp/up' --health-interval 2s \
		--health-retries 1000 busybox sh -c 'touch /tmp/up; exec sleep 3600'
	eventually docker_says box '{{.State.Health.Status}}' healthy
	docker kill box
	eventually docker_says box '{{.State.Status}} {{.State.ExitCode}}' 'exited 137'
	docker rm box
}

# The daemon's default runtime must be sbx-oci: the builder has no option for it.
check_build() {
	mkdir "$TEST_DIR/context"
	cat >"$TEST_DIR/context/Dockerfile" <<-'END'
		FROM busybox
		RUN id -u >/built && chown 7:8 /built
	END
	assert_equal "$(docker info --format '{{.DefaultRuntime}}')" sbx-oci
	DOCKER_BUILDKIT=0 docker build --force-rm --no-cache --tag built "$TEST_DIR/context"
	run docker run --rm --runtime=sbx built sh -c 'cat /built; stat -c %u:%g /built'
	assert_lines 0 7:8
}
