# Reading a mount table. A test file loads this after `sbx`.

# mount_field PATH options|tags|type|source|super: from the topmost mount on PATH in the mountinfo in $output.
mount_field() {
	awk -v path="$1" -v field="$2" '$5 == path {
		found["options"] = $6; found["tags"] = ""
		for (i = 7; $i != "-"; i++) found["tags"] = found["tags"] "," substr($i, 1, index($i ":", ":") - 1)
		sub(/^,/, "", found["tags"])
		found["type"] = $(i + 1); found["source"] = $(i + 2); found["super"] = $(i + 3)
	} END { print field in found ? found[field] : "not mounted" }' <<<"$output"
}

# assert_mount PATH FIELD VALUE
assert_mount() {
	assert_equal "$1 $(mount_field "$1" "$2")" "$1 $3"
}

# assert_mount_has PATH FIELD WORD...: each WORD is in the field's list, and each !WORD is not.
assert_mount_has() {
	local word list
	list=,$(mount_field "$1" "$2"),
	[[ $list != ",not mounted," ]] || fail "$1 is not mounted" || return
	for word in "${@:3}"; do
		if [[ $word == !* ]]; then [[ $list != *,"${word#!}",* ]]; else [[ $list == *,"$word",* ]]; fi ||
			fail "$1: expected $word of $list" || return
	done
}

# Runs the bundle under `oci` and leaves its mount table in $output.
run_mountinfo() {
	run_oci 'cat /proc/self/mountinfo'
	assert_success
}

# config_mount DESTINATION TYPE [OPTION...]: adds a mount whose source is the name of its type.
config_mount() {
	config --arg destination "$1" --arg type "$2" --arg options "${*:3}" \
		'.mounts += [{$destination, $type, source: $type, options: ($options | split(" "))}]'
}

# host_tmpfs PATH [OPTIONS]: a private tmpfs that lasts for the test.
host_tmpfs() {
	mkdir -p "$1"
	mount --make-private -t tmpfs -o "${2:-rw}" tmpfs "$1"
	defer umount -l "$1"
}

# Makes the test's directory a shared mount, as it would be on a host with systemd.
share_test_dir() {
	mount --rbind --make-private "$TEST_DIR" "$TEST_DIR"
	mount --make-shared "$TEST_DIR"
	defer umount -l "$TEST_DIR"
	cd "$BUNDLE" || return
}
