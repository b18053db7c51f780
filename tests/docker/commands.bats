#!/usr/bin/env bats
# Docker's commands, under the plain runtime and under the sandbox.

load ../lib/sbx
load ../lib/docker
load ../lib/docker-checks

setup_file() {
	start_docker --default-runtime=sbx-oci
}

@test "sbx-oci: run with -i, -it and --init" {
	check_streams sbx-oci
}

@test "sbx: run with -i, -it and --init" {
	check_streams sbx
}

@test "sbx-oci: a missing program gives 127, one that cannot run 126, and a memory hog 137" {
	check_failures sbx-oci
}

@test "sbx: a missing program gives 127, one that cannot run 126, and a memory hog 137" {
	check_failures sbx
}

@test "sbx-oci: logs, exec, pause, update, top, stats, kill, restart and stop" {
	check_lifecycle sbx-oci
}

@test "sbx: logs, exec, pause, update, top, stats, kill, restart and stop" {
	check_lifecycle sbx
}

@test "a health check passes, and kill ends the container" {
	check_health_and_kill sbx-oci
	check_health_and_kill sbx
}

@test "build steps run under sbx-oci" {
	check_build
}

@test "stop ends a program that has no handler, as sbx's init stands before it" {
	docker run --detach --name box --runtime=sbx busybox sleep 3600
	docker stop --time "$PATIENCE" box
	docker_says box '{{.State.ExitCode}}' 143
}

@test "a paused container can be removed, and containers can share namespaces" {
	docker run --detach --name box --ipc=shareable --runtime=sbx busybox sleep 3600
	run docker run --rm --runtime=sbx --pid=container:box --ipc=container:box --network=container:box busybox ps
	assert_line --regexp ' sleep 3600$'
	docker pause box
	docker rm --force box
}
