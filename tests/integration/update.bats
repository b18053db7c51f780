#!/usr/bin/env bats
# sbx update.

load ../lib/sbx
load ../lib/cgroup

MIB=$((1 << 20))

# assert_memory ID LIMIT TOTAL, in MiB.
assert_memory() {
	if host_has cgroup-v2; then
		assert_cgroup "$1" memory.{max=$(($2 * MIB)),swap.max=$((($3 - $2) * MIB))}
	else
		assert_cgroup "$1" memory.{limit_in_bytes=$(($2 * MIB)),memsw.limit_in_bytes=$(($3 * MIB))}
	fi
}

# assert_bandwidth ID QUOTA PERIOD BURST
assert_bandwidth() {
	if host_has cgroup-v2; then
		assert_cgroup "$1" "cpu.max=$2 $3" "cpu.max.burst=$4"
	else
		assert_cgroup "$1" cpu.cfs_{quota_us="$2",period_us="$3",burst_us="$4"}
	fi
}

# bats test_tags=guest
@test "flags set every limit, also of controllers that the container started without" {
	config_script 'sleep 3600 & echo ready; wait'
	start_oci box
	wait_for_log box ready
	sbx-oci update --memory 64m --memory-swap 96m --memory-reservation 8m --pids-limit 21 --cpu-share 2048 \
		--cpu-quota 40000 --cpu-period 50000 --cpu-burst 900 --cpuset-cpus 0 --cpuset-mems 0 box
	assert_memory box 64 96
	assert_bandwidth box 40000 50000 900
	assert_cgroup box pids.max=21 cpuset.{cpus,mems}=0
	if host_has cgroup-v2; then
		sbx-oci update --blkio-weight 10 box
		assert_cgroup box cpu.weight=174 memory.low=$((8 * MIB)) 'io.weight=default 1'
	else
		assert_cgroup box cpu.shares=2048
	fi
	assert_equal "$(wc -l <"$(cgroup_of box cpuset)/cgroup.procs")" 2
	run sbx-oci exec box grep Cpus_allowed_list /proc/self/status
	assert_lines $'Cpus_allowed_list:\t0'
}

@test "JSON comes from standard input or a file, and what it leaves out stays" {
	resources "{memory: {limit: $((64 * MIB))}, cpu: {quota: 40000}, pids: {limit: 9}}"
	start_oci box
	sbx-oci update --resources=- box <<<'{"memory": {"limit": 0}, "cpu": {"shares": 0, "quota": 30000}, "pids": null}'
	assert_limits box $((64 * MIB)) 30000 9
	echo '{"pids": {"limit": -1}}' >"$TEST_DIR/new.json"
	sbx-oci update -r "$TEST_DIR/new.json" box
	assert_limits box $((64 * MIB)) 30000 max
}

# bats test_tags=guest
@test "values that depend on each other move together, up and down" {
	resources "{memory: {limit: $((32 * MIB)), swap: $((32 * MIB))}, cpu: {quota: 50000, burst: 40000}}"
	start_oci box
	sbx-oci update --memory 128m --memory-swap 256m --cpu-quota 20000 --cpu-burst 1000 box
	assert_memory box 128 256
	assert_bandwidth box 20000 100000 1000
	sbx-oci update --memory 16m --memory-swap 24m --cpu-period 40000 --cpu-idle 1 box
	assert_memory box 16 24
	assert_bandwidth box 20000 40000 1000
	sbx-oci update --memory-swap 48m --cpu-idle 0 --cpu-share 1024 box
	assert_memory box 16 48
	sbx-oci update --memory -1 box
	run sbx-oci exec box probe hog 64m
	assert_lines ok
}

@test "an update that fails names its field and changes nothing" {
	resources "{memory: {limit: $((64 * MIB))}, cpu: {quota: 40000}, pids: {limit: 9}}"
	start_oci box
	run sbx-oci update --memory 32m --pids-limit 5 --cpu-quota 3 box
	assert_refused linux.resources.cpu.quota
	run sbx-oci update --memory lots box
	assert_refused --memory
	run sbx-oci update -r - box <<<'{"pids": {"limit": "5"}}'
	assert_refused pids.limit
	run sbx-oci update -r - --pids-limit 5 box <<<'{}'
	assert_refused 'not both'
	run sbx-oci update --l3-cache-schema L3:0=1 box
	assert_refused linux.intelRdt
	assert_limits box $((64 * MIB)) 40000 9
}

# bats test_tags=guest
@test "checkBeforeUpdate refuses a limit below what is in use" {
	config_args probe hog 32m hold
	start_oci box
	wait_for_log box ok
	run sbx-oci update -r - box <<<"{\"memory\": {\"limit\": $((8 * MIB)), \"checkBeforeUpdate\": true}}"
	assert_refused linux.resources.memory.limit 'in use'
	assert_status box running
}

@test "a created or paused container can be updated, and a stopped one cannot" {
	create_oci box
	sbx-oci update --pids-limit 7 box
	sbx-oci start box
	sbx-oci pause box
	sbx-oci update --pids-limit 8 box
	assert_cgroup box pids.max=8
	sbx-oci kill box KILL
	wait_for_status box stopped
	run sbx-oci update --pids-limit 9 box
	assert_refused 'container not running'
}
