#!/usr/bin/env bats
# Namespaces, ID maps, time offsets and sysctls, as the kernel reports them.

load ../lib/sbx

# The names under /proc/PID/ns, and those of a config in the same order.
FILES=(cgroup ipc mnt net pid time user uts)
TYPES=(cgroup ipc mount network pid time user uts)

namespaces_of() {
	readlink "${FILES[@]/#//proc/$1/ns/}"
}

config_all_namespaces() {
	config_userns
	config '.linux.namespaces += [{type: "cgroup"}, {type: "time"}]'
}

# config_joined PID TYPE...: joins these namespaces of a process.
config_joined() {
	local i
	for i in "${!TYPES[@]}"; do
		[[ " ${*:2} " != *" ${TYPES[i]} "* ]] || config --arg type "${TYPES[i]}" --arg path "/proc/$1/ns/${FILES[i]}" \
			'.linux.namespaces |= map(select(.type != $type)) + [{$type, $path}]'
	done
}

# Prints the names of the namespaces that two processes have in common.
shared_by() {
	comm -12 <(namespaces_of "$1") <(namespaces_of "$2") | cut -d: -f1 | xargs
}

# bats test_tags=guest
@test "each of the eight namespaces can be new, and exec enters them all" {
	config_all_namespaces
	start_oci test
	local pid
	pid=$(state_of test pid)
	assert_equal "$(shared_by "$pid" $$)" ''
	run sbx-oci exec test sh -c 'for name; do readlink /proc/self/ns/$name; done' - "${FILES[@]}"
	assert_lines "$(namespaces_of "$pid")"
}

@test "a namespace that is not listed is the caller's" {
	config '.linux.namespaces = [{type: "mount"}] | del(.hostname)'
	start_oci test
	assert_equal "$(shared_by "$(state_of test pid)" $$)" 'cgroup ipc net pid time user uts'
}

# bats test_tags=guest
@test "each of the eight can be joined" {
	config_all_namespaces
	start_oci first
	local pid
	pid=$(state_of first pid)
	config 'del(.hostname, .linux.uidMappings, .linux.gidMappings)'
	config_joined "$pid" cgroup ipc network pid time user uts
	start_oci second
	assert_equal "$(shared_by "$(state_of second pid)" "$pid")" 'cgroup ipc net pid time user uts'
	sbx-oci delete --force second

	cp "$FIXTURES/template/bundle/config.json" .
	background unshare --mount sleep 3600
	pid=$!
	eventually grep -qx sleep "/proc/$pid/comm"
	config_joined $pid mount
	start_oci third
	assert_equal "$(shared_by "$(state_of third pid)" $pid)" 'cgroup mnt time user'
	sbx-oci delete --force third
}

@test "a new user namespace can go with a joined network that the host owns" {
	start_oci first
	config_userns
	config_joined "$(state_of first pid)" network
	start_oci second
	assert_equal "$(shared_by "$(state_of first pid)" "$(state_of second pid)")" 'cgroup net time'
}

@test "a path that is no namespace of its type is refused" {
	mkfifo fifo
	for path in /proc/self/ns/uts "$BUNDLE/config.json" "$BUNDLE/fifo" /no/such; do
		config --arg path "$path" '(.linux.namespaces[] | select(.type == "network")).path = $path'
		run_oci true
		assert_refused linux.namespaces "$path"
	done
}

@test "new namespaces start out as a container expects" {
	config '.domainname = "example.test" | .linux.namespaces += [{type: "cgroup"}]'
	run_oci 'echo $$; cd /proc/sys/kernel; cat hostname domainname; ls /sys/class/net | grep -x lo
		cat /sys/class/net/lo/flags; cut -d: -f3 /proc/self/cgroup | uniq'
	assert_lines 1 test example.test lo 0x9 /
}

@test "ID maps are written as given, and the user is mapped through them" {
	config_userns
	config '.linux.uidMappings += [{containerID: 70000, hostID: 300000, size: 2}] |
		.linux.gidMappings += [{containerID: 80000, hostID: 400000, size: 3}] |
		.process.user = {uid: 70001, gid: 80002, additionalGids: [5]}'
	start_oci test
	cd "/proc/$(state_of test pid)"
	assert_equal "$(xargs <uid_map)" '0 100000 65536 70000 300000 2'
	assert_equal "$(xargs <gid_map)" '0 100000 65536 80000 400000 3'
	assert_equal "$(awk '/^(Uid|Gid|Groups):/ { print $2 }' status | xargs)" '300001 400002 100005'
}

@test "a user that the maps lack is refused" {
	config_userns
	config '.process.user.uid = 70000'
	run_oci true
	assert_refused uid
}

# bats test_tags=guest
@test "rootless, one ID maps by itself and a range through newuidmap" {
	requires command:newuidmap
	use_rootless
	run_oci 'id -u; xargs </proc/self/uid_map; cat /proc/self/setgroups'
	assert_lines 0 '0 1000 1' deny

	config '.linux[("uid", "gid") + "Mappings"] += [{containerID: 1, hostID: 100000, size: 100}] |
		.process.user = {uid: 7, gid: 8, additionalGids: [9]}'
	run_oci 'id -u; id -G; xargs </proc/self/uid_map'
	assert_lines 7 '8 9' '0 1000 1 1 100000 100'
}

@test "rootless, the one mapped ID need not be 0" {
	use_rootless
	config '.linux[("uid", "gid") + "Mappings"][0].containerID = 42 | .process.user = {uid: 42, gid: 42}'
	run_oci 'id -u; stat -c %u /dev; grep CapEff /proc/self/status | cut -f2'
	assert_lines 42 42 0000000000000000
}

# bats test_tags=guest
@test "time offsets move the clocks of the program and of exec" {
	config '.linux.namespaces += [{type: "time"}] |
		.linux.timeOffsets = {monotonic: {secs: -1, nanosecs: 5}, boottime: {secs: 900000000}}'
	local script='xargs </proc/self/timens_offsets; test $(cut -d. -f1 /proc/uptime) -ge 900000000 && echo later'
	config_script "$script; exec sleep 3600"
	start_oci test
	wait_for_log test later
	run sbx-oci exec test sh -c "$script"
	assert_lines 'monotonic -1 5 boottime 900000000 0' later
}

assert_sysctls_apply() {
	local files=(/proc/sys/{net/ipv4/ip_default_ttl,net/ipv4/ip_local_port_range,kernel/{shmmni,domainname},fs/mqueue/msg_max})
	local before
	before=$(cat "${files[@]}")
	config '.linux.sysctl = {"net/ipv4/ip_default_ttl": "77", "net.ipv4.ip_local_port_range": "20000 20100",
		"kernel.shmmni": "123", "kernel.domainname": "by.sysctl", "fs.mqueue.msg_max": "17"}'
	run_oci "cat ${files[*]}"
	assert_lines 77 $'20000\t20100' 123 by.sysctl 17
	assert_equal "$(cat "${files[@]}")" "$before"
}

@test "sysctls are set in the container's namespaces alone" {
	assert_sysctls_apply
}

@test "sysctls are set in a user namespace too" {
	config_userns
	assert_sysctls_apply
}

# Each value is the one in force, so nothing would change even if it were written.
@test "a sysctl of a namespace that the container shares with the caller is refused" {
	config --arg value "$(</proc/sys/vm/swappiness)" '.linux.sysctl = {"vm.swappiness": $value}'
	run_oci true
	assert_refused vm.swappiness

	config --arg value "$(</proc/sys/net/ipv4/ip_default_ttl)" '.linux.sysctl = {"net.ipv4.ip_default_ttl": $value}'
	config_joined $$ network
	run_oci true
	assert_refused net.ipv4.ip_default_ttl

	config 'del(.linux.namespaces[] | select(.type == "network"))'
	run_oci true
	assert_refused net.ipv4.ip_default_ttl
}

@test "a sysctl that the kernel refuses fails create" {
	for sysctl in '"net.ipv4.ip_default_ttl": "many"' '"net.ipv4.no_such": "1"'; do
		config ".linux.sysctl = {$sysctl}"
		run_oci true
		assert_refused linux.sysctl net.ipv4
	done
}
