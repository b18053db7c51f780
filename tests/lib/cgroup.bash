# Reading what the kernel holds in a container's cgroup.

# resources JSON: adds to the config's linux.resources. The text is a jq expression, so keys need no quotes.
resources() {
	config ".linux.resources += ($1)"
}

# cgroup_file ID FILE: prints the path of a file such as memory.max, in whichever hierarchy has it.
cgroup_file() {
	echo "$(cgroup_of "$1" "${2%%.*}")/$2"
}

# assert_cgroup ID FILE=LINE...: each FILE of the container's cgroup has that LINE.
assert_cgroup() {
	local id=$1 check dir=''
	shift
	host_has cgroup-v1 || dir=$(cgroup_of "$id")
	for check; do
		assert_has_line "${dir:-$(cgroup_of "$id" "${check%%.*}")}/${check%%=*}" "${check#*=}" || return
	done
}

# assert_has_line FILE LINE
assert_has_line() {
	[[ $'\n'$(<"$1")$'\n' == *$'\n'"$2"$'\n'* ]] || fail "$1 lacks \"$2\": $(<"$1")"
}

# assert_limits ID MEMORY QUOTA PIDS: on either version of cgroups. The quota is of the default period.
assert_limits() {
	if host_has cgroup-v2; then
		assert_cgroup "$1" "memory.max=$2" "cpu.max=$3 100000" "pids.max=$4"
	else
		assert_cgroup "$1" "memory.limit_in_bytes=$2" "cpu.cfs_quota_us=$3" "pids.max=$4"
	fi
}

# Sets MAJOR and MINOR to those of some disk.
find_disk() {
	local disk
	for disk in /sys/block/*; do
		[[ $(<"$disk/size") == 0 || ! -e $disk/device ]] || { IFS=: read -r MAJOR MINOR <"$disk/dev" && return; }
	done
	skip "needs a disk"
}
