# Edits of the test's bundle.

# config [JQ_OPTION...] FILTER: rewrites config.json.
config() {
	local edited
	edited=$(jq "$@" <"$BUNDLE/config.json") && echo "$edited" >"$BUNDLE/config.json"
}

# config_args PROGRAM [ARG...]
config_args() {
	# The added first letter keeps jq from taking a word for an option.
	config '.process.args = [$ARGS.positional[][1:]]' --args "${@/#/x}"
}

# config_script SCRIPT: the container runs SCRIPT in busybox's shell.
config_script() {
	config --arg script "$1" '.process.args = ["sh", "-c", $script]'
}

# config_bind SOURCE DESTINATION [OPTION...]
config_bind() {
	local options="rbind ${*:3}"
	config --arg source "$1" --arg destination "$2" --arg options "${options% }" \
		'.mounts += [{$source, $destination, type: "bind", options: ($options | split(" "))}]'
}

# config_hook KIND SCRIPT: adds a hook that runs SCRIPT in $TEST_DIR.
config_hook() {
	config --arg kind "$1" --arg script "cd $TEST_DIR; $2" \
		'.hooks[$kind] += [{path: "/bin/sh", args: ["sh", "-c", $script]}]'
}

# Makes the container a pod's first, as CRI-O marks one.
config_pause_container() {
	config '.annotations["io.kubernetes.cri-o.ContainerType"] = "sandbox" | .linux.cgroupsPath = "/crio-pause"'
}

# Adds a user namespace that maps IDs 0 to 65535 to 100000 and up, and gives it the root file system.
config_userns() {
	config '[{containerID: 0, hostID: 100000, size: 65536}] as $map |
		.linux += {uidMappings: $map, gidMappings: $map} | .linux.namespaces += [{type: "user"}]'
	chown -hR 100000:100000 "$ROOTFS"
}

# Swaps busybox for Debian with Python, pytest, Node, gcc, git and bash. What the container writes to its
# root goes to an overlay, so the shared copy stays as it is.
use_tool_rootfs() {
	requires tool-rootfs
	mkdir "$TEST_DIR"/{upper,work}
	mount -t overlay -o "lowerdir=$TOOL_ROOTFS,upperdir=$TEST_DIR/upper,workdir=$TEST_DIR/work" overlay "$ROOTFS"
	defer umount -l "$ROOTFS"
	cp "$FIXTURES/bin/probe" "$ROOTFS/usr/bin"
}
