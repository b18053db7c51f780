#!/usr/bin/env bats
# Configs that are wrong, too large, or saved by an editor. Teardown checks that each leaves nothing behind.

load ../lib/sbx

# assert_one_line TEXT...: running the bundle fails with one line that names the file and holds every TEXT.
assert_one_line() {
	run sbx run "$BUNDLE"
	assert_refused config.json "$@"
	assert_equal "${#lines[@]}" 1
}

# refuses FILTER TEXT: the config, changed by FILTER, is refused with TEXT.
refuses() {
	jq "$1" "$SOURCE/tests/lib/config.json" >config.json
	assert_one_line "$2"
}

@test "a mistyped or missing field is named" {
	refuses '.process.user.uid = "1000"' 'config.json: process.user.uid: expected a number, got a string'
	refuses '.process.user.gid = 4294967295' 'process.user.gid: expected a whole number from 0 to 4294967294'
	refuses '.mounts[3].options = "ro"' 'mounts[3].options: expected an array, got a string'
	refuses '.process.rlimits += .process.rlimits' 'process.rlimits: RLIMIT_NOFILE is listed twice'
	refuses '.process.env += ["A=b\u0000c"]' 'process.env[2]: a string may not hold a NUL'
	refuses '.linux.sysctl = {"vm.swappiness": "0"}' 'linux.sysctl.vm.swappiness: belongs to no namespace'
	refuses '.mounts += [{destination: "/a", source: "/tmp", options: ["bind", "RO"]}]' 'did you mean "ro"'
	refuses 'del(.root)' 'root: is required'
	refuses '[.]' 'expected an object, got an array'
}

@test "text from a config cannot add a line or an escape sequence to an error" {
	refuses '.linux.namespaces[0].type = "a\n\u001b[2J"' 'unknown namespace'
	refute_output --partial $'\e'
}

@test "a file that is not JSON gets its cause and its line" {
	local clean=$SOURCE/tests/lib/config.json
	sed '3i // the root' "$clean" >config.json
	assert_one_line 'line 3: JSON has no comments'
	sed '3s/true/true,/' "$clean" >config.json
	assert_one_line 'line 3: JSON allows no trailing comma'
	sed '4p' "$clean" >config.json
	assert_one_line 'line 5: hostname: duplicate key'
	head -n 6 "$clean" >config.json
	assert_one_line 'premature EOF'
	iconv -t UTF-16 "$clean" >config.json
	assert_one_line UTF-16
	: >config.json
	assert_one_line 'got nothing'
	rm config.json
	assert_one_line 'no such file or directory'
	mkdir config.json
	assert_one_line 'is a directory'
}

@test "a config as an editor or another tool saved it runs the same" {
	local folder="$TEST_DIR/my bündel"
	config_script 'echo "$GREETING"; id -u; hostname'
	config --sort-keys '.process.env += ["GREETING=grüß 世界"] | .hooks = null | .linux.resources = null |
		.domainname = "" | .future = {field: [1]} | .process.user.name = "x"'
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' config.json; } >saved
	mv saved config.json
	mv "$BUNDLE" "$folder"
	run sbx run "$folder"
	assert_lines 'grüß 世界' 10001 test
}

# refused_in_64_mib TEXT: as assert_one_line, in an address space that holds no more.
refused_in_64_mib() {
	run prlimit --as=$((64 << 20)) "$SBX" --root "$STATE" run "$BUNDLE"
	assert_refused config.json "$1"
}

@test "an oversized config is refused within 64 MiB" {
	requires no-sanitizer
	local clean=$SOURCE/tests/lib/config.json
	truncate -s 1G config.json
	refused_in_64_mib 'limit'
	ln -sf /dev/zero config.json
	refused_in_64_mib 'limit'
	rm config.json
	printf '[%.0s' {1..1000} >config.json
	refused_in_64_mib 'limit of 32 levels'
	jq -c '.future = [range(300000)]' "$clean" >config.json
	refused_in_64_mib 'limit of 250000'
	jq -c '.process.env += ["A=" + "x" * 16000000]' "$clean" >config.json
	refused_in_64_mib 'process.env[2]: a string of 16000002 bytes is over the limit'
	jq -c '.mounts = [range(1000) | {destination: "/a", type: "tmpfs", options: ["a," * 1000]}]' "$clean" >config.json
	refused_in_64_mib 'more than 262144 options in all'
	jq -c '.mounts = [range(20000) | {destination: "/a", type: "tmpfs"}]' "$clean" >config.json
	refused_in_64_mib 'mounts: has 20000 entries; the limit is 16384'
}

@test "a config far larger than an engine's runs" {
	config '.process.env += [range(5000) | "V\(.)=\(.)"] + ["LONG=" + "x" * 131000] |
		.annotations = {large: ("x" * 1000000)}'
	run_oci 'echo $V4999 ${#LONG}'
	assert_lines '4999 131000'
}

@test "process and mounts are optional at create" {
	config 'del(.process, .mounts)'
	create_oci bare
	assert_status bare created
	run sbx-oci start bare
	assert_refused process
}
