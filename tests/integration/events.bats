#!/usr/bin/env bats
# sbx events and sbx ps.

load ../lib/sbx
load ../lib/cgroup

MIB=$((1 << 20))

# bats test_tags=guest
@test "events --stats prints the cgroup's figures in runc's form" {
	config '.linux.cgroupsPath = "/counted"'
	resources "{memory: {limit: $((64 * MIB)), swap: $((96 * MIB))}, cpu: {quota: 90000, cpus: \"0\"}, pids: {limit: 9}}"
	config_script 'probe spin 50; exec probe hog 16m hold'
	start_oci box
	wait_for_log box ok
	run sbx-oci events --stats box
	assert_json '[.type, .id, .data.pids, .data.cpuset.cpus]' '["stats","box",{"current":1,"limit":9},[0]]'
	assert_json '.data.memory | [.usage.limit, .swap.limit]' "[$((64 * MIB)),$((96 * MIB))]"
	assert_json ".data.memory | [.usage.usage, .usage.max, .swap.usage, .raw.anon // .raw.rss] | min >= $((15 * MIB))" true
	assert_json '.data.cpu | [.usage.total >= 50e6, .usage.user + .usage.kernel > 0, .throttling.periods > 0] | all' true
	assert_json '.data.blkio.ioServicedRecursive | type' array
	! host_has cgroup-v2:hugetlb || assert_json '.data.hugetlb["2MB"].usage' 0
}

# bats test_tags=guest
@test "events reports statistics and each kill for memory, and ends with the container" {
	local events=$TEST_DIR/events
	resources "{memory: {limit: $((32 * MIB)), swap: $((32 * MIB))}}"
	start_oci box
	background sbx-oci events --interval 200ms box >"$events"
	local job=$!
	wait_for_text "$events" '"type":"stats"'
	run -1 grep oom\" "$events"
	run -137 sbx-oci exec box probe hog 64m
	wait_for_text "$events" '{"type":"oom","id":"box"}'
	sbx-oci kill box KILL
	wait "$job"
	assert_json 'map(.type) | unique' '["oom","stats"]' "$(jq -s . "$events")"

	run sbx-oci events --stats box
	assert_refused 'container not running'
	run sbx-oci events --interval 0 box
	assert_refused --interval
}

@test "ps lists the container's processes and no others" {
	local pid
	config_script 'sleep 3601 & exec sleep 3602'
	start_oci box
	pid=$(state_of box pid)
	eventually bash -c 'sbx-oci ps box | grep "sleep 3601$" && sbx-oci ps box | grep "sleep 3602$"'
	run sbx-oci ps --format json box
	assert_json "[length, any(. == $pid)]" '[2,true]'
	run sbx-oci ps box -eo comm,pid
	assert_equal "${#lines[@]}" 3
	assert_line --regexp "^sleep +$pid$"
	run sbx-oci ps box -eo comm
	assert_refused 'no PID column'

	sbx-oci kill box KILL
	wait_for_status box stopped
	run sbx-oci ps -f json box
	assert_lines '[]'
}
