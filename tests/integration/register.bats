# sbx register, on files of the test's own. The engines' suites run containers through what it writes.
load ../lib/sbx

CRI='plugins."io.containerd.grpc.v1.cri".containerd'

setup() {
	sbx_setup
	BIN=$(dirname "$(realpath "$SBX")")
	mkdir "$TEST_DIR/etc"
	cd "$TEST_DIR/etc" || return
}

# assert_left_alone ENGINE FILE TEXT...: registering fails with these words and writes nothing.
assert_left_alone() {
	local before
	before=$(sha256sum ./*)
	run sbx register "$1" --config "$2"
	assert_refused "$2 is left as it was" "${@:3}"
	assert_equal "$(sha256sum ./*)" "$before"
}

# toml_json FILE: what a complete TOML parser makes of the file.
toml_json() {
	python3 -c 'import json, sys, tomllib; print(json.dumps(tomllib.load(sys.stdin.buffer), default=str))' <"$1"
}

requires_toml_parser() {
	python3 -c 'import tomllib' 2>/dev/null || skip "needs Python 3.11"
}

@test "docker: a missing file is made, and the next steps are printed" {
	run sbx register docker --config new/daemon.json
	assert_success
	assert_line '  systemctl reload docker'
	assert_line '  docker run --rm --runtime=sbx busybox id'
	assert_json '[.runtimes[].path] | join(" ")' "$BIN/sbx $BIN/sbx-networked $BIN/sbx-oci" "$(<new/daemon.json)"
	assert_equal "$(ls -A new)" daemon.json
}

@test "docker: other settings, their order, the owner, the mode and a link survive, and there is a backup" {
	local old='{"z":1.50,"runtimes":{"runsc":{"path":"/r"},"sbx":{"path":"/old","runtimeArgs":["--debug"]}},"a":[null,"é"]}'
	echo "$old" >real.json
	chown 12:34 real.json
	chmod 640 real.json
	ln -s real.json daemon.json
	sbx register docker --config daemon.json
	assert_json 'del(.runtimes["sbx-oci", "sbx-networked"]) | .runtimes.sbx.path = "/old"' "$(jq -c . <<<"$old")" "$(<real.json)"
	assert_json .runtimes.sbx.path "$BIN/sbx" "$(<real.json)"
	grep -q '1\.50' real.json
	assert_equal "$(readlink daemon.json)" real.json
	assert_equal "$(stat -c '%u:%g %a' real.json real.json.sbx-backup | uniq)" '12:34 640'
	assert_equal "$(<real.json.sbx-backup)" "$old"
}

@test "docker: an empty file, a byte order mark, CRLF and null give the same result as a clean file" {
	local clean text
	clean=$(sbx register docker --dry-run --config none.json)
	for text in '' '\n' '{}' '\xef\xbb\xbf{\r\n}\r\n' '{"runtimes": null}'; do
		printf '%b' "$text" >daemon.json
		sbx register docker --config daemon.json
		assert_equal "$(<daemon.json)" "$clean"
	done
}

@test "docker: a file that cannot be understood is left alone, with the place and a snippet" {
	printf '{\n"debug": true,\n}\n' >daemon.json
	assert_left_alone docker daemon.json 'line 2' 'trailing comma' "\"path\": \"$BIN/sbx-oci\""
	printf '{\n// no\n}\n' >daemon.json
	assert_left_alone docker daemon.json 'line 2' comment
	echo '{"runtimes": []}' >daemon.json
	assert_left_alone docker daemon.json 'runtimes: expected an object'
	echo '{"runtimes": {"sbx": {"runtimeType": "io.containerd.other.v1"}}}' >daemon.json
	assert_left_alone docker daemon.json 'runtimes.sbx: the name is taken'
}

@test "docker: --remove takes out only sbx's runtimes, and not the default one" {
	echo '{"debug": true, "runtimes": {"runsc": {"path": "/r"}}}' >daemon.json
	sbx register docker --config daemon.json
	sbx register docker --config daemon.json --remove
	assert_json . '{"debug":true,"runtimes":{"runsc":{"path":"/r"}}}' "$(<daemon.json)"

	echo '{"default-runtime": "sbx"}' >daemon.json
	sbx register docker --config daemon.json
	run sbx register docker --config daemon.json --remove
	assert_refused 'default-runtime: is sbx'
	assert_json '.runtimes | length' 3 "$(<daemon.json)"
}

@test "for every engine a repeat and a dry run write nothing" {
	local engine before
	for engine in docker containerd crio podman; do
		run --separate-stderr sbx register "$engine" --config "$engine" --dry-run
		assert [ ! -e "$engine" ]
		sbx register "$engine" --config "$engine"
		assert_output "$(<"$engine")"
		before=$(stat -c '%n %i %y' ./*)
		run sbx register "$engine" --config "$engine"
		assert_line --index 0 "$engine already has sbx, sbx-networked and sbx-oci."
		assert_equal "$(stat -c '%n %i %y' ./*)" "$before"
	done
}

@test "containerd: the daemon reads the handlers, still has runc, and --remove restores every byte" {
	requires command:containerd
	printf '%s\n' '# mine' 'version = 2' "[$CRI]" '  snapshotter = "native"' >config.toml
	cp config.toml original
	sbx register containerd --config config.toml
	run containerd --config config.toml config dump
	assert_output --partial 'snapshotter = "native"'
	assert_output --partial 'runtimes.runc]'
	assert_output --regexp "runtimes.sbx-oci.options]\s+BinaryName = .$BIN/sbx-oci.\s+SystemdCgroup = false"
	sbx register containerd --config config.toml --remove
	cmp config.toml original
}

@test "containerd: its own full configuration is edited, and the cgroup driver follows runc's" {
	requires command:containerd
	containerd config default | sed 's/SystemdCgroup = false/SystemdCgroup = true/' >config.toml
	sbx register containerd --config config.toml
	run containerd --config config.toml config dump
	assert_output --regexp "runtimes.sbx.options]\s+BinaryName = .$BIN/sbx.\s+SystemdCgroup = true"
}

@test "containerd: version 3 gets its own section, and a moved binary is updated in place" {
	requires_toml_parser
	printf 'version = 3\r\n[plugins.%s.containerd.runtimes.runc]\r\noptions = { SystemdCgroup = true }' \
		"'io.containerd.cri.v1.runtime'" >config.toml
	sbx register containerd --config config.toml
	printf '[debug]\nlevel = "info"\n' >>config.toml
	sbx register containerd --config config.toml --bindir '/opt/a "b"\c'
	run toml_json config.toml
	assert_json '.plugins["io.containerd.cri.v1.runtime"].containerd.runtimes.sbx.options' \
		'{"BinaryName":"/opt/a \"b\"\\c/sbx","SystemdCgroup":true}'
	assert_equal "$(tail -n 1 config.toml)" 'level = "info"'
}

@test "containerd: what cannot be edited safely is left alone" {
	echo 'disabled_plugins = ["cri"]' >config.toml
	assert_left_alone containerd config.toml 'it is version 1' "[$CRI.runtimes.sbx]"
	echo 'version = 4' >config.toml
	assert_left_alone containerd config.toml 'it is version 4' io.containerd.cri.v1.runtime
	printf '%s\n' 'version = 2' "[$CRI.runtimes.sbx]" >config.toml
	assert_left_alone containerd config.toml 'line 2: "sbx" is defined here' BinaryName
	printf '%s\n' 'version = 2' "[$CRI]" 'runtimes = { runc = {} }' >config.toml
	assert_left_alone containerd config.toml 'line 3: "runtimes" is defined here'
	printf '%s\n' 'version = 2' '' '[plugins' >config.toml
	assert_left_alone containerd config.toml 'line 3: expected "]"'
}

@test "a byte order mark and CRLF in a TOML file do not get the runtimes added twice" {
	local engine
	for engine in containerd crio; do
		sbx register "$engine" --config "$engine"
		sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' "$engine"
		sbx register "$engine" --config "$engine"
		assert_equal "$(grep -c 'runtimes.sbx]' "$engine")" 1
	done
}

@test "a block that somebody has broken or built on is not taken out" {
	sbx register containerd --config config.toml
	echo 'Root = "/run/mine"' >>config.toml
	run sbx register containerd --config config.toml --remove
	assert_refused 'this key belongs to a table that sbx wrote'
	sed -i '/^# END/d' config.toml
	assert_left_alone containerd config.toml '"# END sbx" that goes with this one is missing'
}

@test "crio and podman get a drop-in file, which --remove deletes" {
	requires_toml_parser
	sbx register crio --config crio.conf.d/50-sbx.conf
	assert_json '.crio.runtime.runtimes["sbx-networked"].runtime_path' "$BIN/sbx-networked" \
		"$(toml_json crio.conf.d/50-sbx.conf)"
	sbx register podman --config containers.conf.d/50-sbx.conf
	assert_json '.engine.runtimes["sbx-oci"][0]' "$BIN/sbx-oci" "$(toml_json containers.conf.d/50-sbx.conf)"
	sbx register crio --remove --config crio.conf.d/50-sbx.conf
	sbx register podman --remove --config containers.conf.d/50-sbx.conf
	assert_equal "$(find . -type f)" ''
}

@test "a backup is not put where CRI-O would read it" {
	mkdir crio.conf.d
	echo '[crio.api]' >crio.conf.d/10-mine.conf
	sbx register crio --config crio.conf.d/10-mine.conf
	assert_equal "$(ls -A crio.conf.d)" 10-mine.conf
	assert_equal "$(<crio.conf.d-10-mine.conf.sbx-backup)" '[crio.api]'
}

@test "a user's podman is registered in their own directory, and a file of root's is refused" {
	local user=(setpriv --reuid 1234 --regid 1234 --clear-groups env "XDG_CONFIG_HOME=$PWD/home")
	install -d -o 1234 home
	"${user[@]}" "$SBX" register podman
	grep -q '^sbx = ' home/containers/containers.conf.d/50-sbx.conf
	run "${user[@]}" "$SBX" register docker --config daemon.json
	assert_refused 'this needs root' 'permission denied'
}

@test "a full disk leaves the old file whole" {
	mount -t tmpfs -o size=8k tmpfs "$PWD"
	defer umount -l "$PWD"
	cd "$PWD" || return
	echo '{"debug": true}' >daemon.json
	run sbx register docker --config daemon.json
	assert_refused 'no space left on device'
	assert_equal "$(<daemon.json)" '{"debug": true}'
	assert_equal "$(echo .[!.]*)" '.[!.]*'
}

@test "a wrong engine, a directory and a binary without its links are refused" {
	run sbx register dokcer
	assert_refused 'did you mean "docker"?'
	run sbx register docker --config .
	assert_refused 'is not a regular file'
	cp "$SBX" alone
	run ./alone register docker --config daemon.json
	assert_refused 'sbx is not fully installed'
}
