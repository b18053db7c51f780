# What a test needs of its host.

# requires FEATURE...: skips the test, or from setup_file the file, unless the host has every FEATURE.
requires() {
	local feature
	for feature; do
		host_has "$feature" && continue
		(($? == 1)) || fail "unknown feature: $feature" || return
		skip "needs $feature"
	done
}

# host_has FEATURE: returns 0 or 1, or 2 for a name that it does not know.
host_has() {
	local name=${1#*:} cgroups=/sys/fs/cgroup
	case $1 in
	no-*)
		host_has "${1#no-}" && return 1
		(($? == 1)) || return 2
		;;
	cgroup-v1) [[ ! -e $cgroups/cgroup.procs ]] ;;
	cgroup-v1:*) [[ -e $cgroups/$name/tasks ]] ;;
	cgroup-v2) [[ -e $cgroups/cgroup.procs ]] ;;
	cgroup-v2:*) [[ -e $cgroups/cgroup.procs && " $(<$cgroups/cgroup.controllers) " == *" $name "* ]] ;;
	systemd) [[ -d /run/systemd/system ]] ;;
	apparmor) [[ -e /sys/kernel/security/apparmor/profiles ]] ;;
	selinux) [[ -e /sys/fs/selinux/enforce ]] ;;
	landlock) probe syscall landlock_create_ruleset 0 0 1 >/dev/null ;;
	landlock:*) (($(probe landlock) >= name)) ;;
	cap_*) capsh "--has-p=$1" 2>/dev/null ;;
	namespace:*) [[ -e /proc/self/ns/$name ]] ;;
	filesystem:*) { modprobe -q "$name" || true; } 2>/dev/null && grep -qw "$name" /proc/filesystems ;;
	command:*) command -v "$name" >/dev/null ;;
	path:*) [[ -e $name ]] ;;
	arch:*) [[ $HOSTTYPE == "$name" ]] ;;
	cpus:*) (($(nproc) >= name)) ;;
	guest) [[ -n ${SBX_TEST_GUEST:-} ]] ;;
	sanitizer) [[ -n ${SBX_TEST_SANITIZER:-} ]] ;;
	tool-rootfs) [[ -d ${TOOL_ROOTFS:-} ]] ;;
	*) return 2 ;;
	esac
}
