# Running the runtime without root.

# The words that run a command as the owner of the test's containers: none, or `as_user` after use_rootless.
AS_OWNER=()

# Hands the state root and the bundle to the user "tester" (1000:1000, subordinate IDs 100000 to 165535), and
# makes the config a rootless one that maps that user alone. From here the container helpers run as that user,
# and `as_user COMMAND...` runs anything else.
use_rootless() {
	AS_OWNER=(as_user)
	[[ -n ${SBX_TEST_GUEST:-} ]] || add_tester
	mkdir -m 700 "$TEST_DIR"/{home,runtime}
	config '[{containerID: 0, hostID: 1000, size: 1}] as $map |
		.linux += {uidMappings: $map, gidMappings: $map} | .linux.namespaces += [{type: "user"}] |
		del(.linux.resources) | (.mounts[].options // empty) -= ["gid=5"]'
	chown -hR 1000:1000 "$TEST_DIR"
}

# The mounts are the enclosure's own, so the host's accounts stay as they are.
add_tester() {
	local file
	grep -v '^[^:]*:[^:]*:1000:' /etc/passwd >"$TEST_DIR/passwd"
	echo "tester:x:1000:1000::$TEST_DIR/home:/bin/bash" >>"$TEST_DIR/passwd"
	echo tester:100000:65536 | tee "$TEST_DIR/subuid" >"$TEST_DIR/subgid"
	for file in passwd subuid subgid; do
		mount --bind "$TEST_DIR/$file" "/etc/$file"
		defer umount "/etc/$file"
	done
}

# Gives the user a cgroup v2 subtree with every controller, $DELEGATED. as_user then starts in its child "shell".
delegate_cgroup() {
	requires cgroup-v2
	export DELEGATED=/sys/fs/cgroup/delegated.$$
	mkdir -p "$DELEGATED/shell"
	sed -E 's/[a-z]+/+&/g' "$DELEGATED/cgroup.controllers" >"$DELEGATED/cgroup.subtree_control"
	chown 1000:1000 "$DELEGATED"{,/shell}{,/cgroup.{procs,threads,subtree_control}}
	defer eventually rmdir "$DELEGATED"
	defer eventually find "$DELEGATED" -mindepth 1 -maxdepth 1 \( -name shell -o -name sbx \) -delete
}
