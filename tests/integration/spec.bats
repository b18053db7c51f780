#!/usr/bin/env bats
# The commands spec and features.

load ../lib/sbx

@test "sbx-oci spec writes the customary config, which runs under sbx and runc" {
	rm config.json
	sbx-oci spec
	assert_json '[.process | .args, .user.uid, .terminal, .capabilities.bounding]' \
		'[["sh"],0,true,["CAP_KILL","CAP_NET_BIND_SERVICE","CAP_AUDIT_WRITE"]]' "$(<config.json)"
	config '.process.terminal = false'
	run_oci 'id -u; hostname'
	assert_lines 0 sbx
	requires command:runc
	run runc --root "$TEST_DIR/runc" run customary
	assert_lines 0 sbx
}

@test "sbx spec writes a config that confines even where no policy applies" {
	rm config.json
	cd /
	sbx spec --bundle "$BUNDLE"
	assert_json '.linux.resources | [.memory.limit, .pids.limit]' '[536870912,256]' "$(<"$BUNDLE/config.json")"
	config '.process.terminal = false'
	run_oci 'id -u; pwd; touch file && ! touch /file 2>/dev/null && grep CapBnd /proc/self/status'
	assert_lines 10001 /workspace $'CapBnd:\t0000000000000000'
}

@test "spec never replaces a config" {
	local before
	before=$(<config.json)
	run sbx spec
	assert_refused 'config.json exists; remove it first'
	assert_equal "$(<config.json)" "$before"
	run sbx spec --bundle missing
	assert_refused 'missing/config.json: no such file or directory'
}

@test "spec --rootless maps the caller, and only sbx-oci shares the host's network" {
	local facts='[.linux.uidMappings[].hostID, any(.linux.namespaces[]; .type == "network")]'
	use_rootless
	rm config.json
	as_user sbx spec --rootless
	assert_json "$facts" '[1000,true]' "$(<config.json)"
	rm config.json
	as_user sbx-oci spec --rootless
	assert_json "$facts" '[1000,false]' "$(<config.json)"
	config '.process.terminal = false'
	run_oci 'id -u'
	assert_lines 0
}

@test "features has what the engines look for, and nothing on standard error" {
	run "$SBX" features
	assert_success
	assert_json '[.ociVersionMin, .ociVersionMax, .linux.mountExtensions.idmap.enabled]' '["1.0.0","1.3.0",true]'
	assert_json '["rro", "idmap", "rslave"] - .mountOptions' '[]'
	assert_json '[.hooks, .linux.namespaces, .linux.capabilities | length]' '[6,8,41]'
}

@test "a config may use every capability, architecture and mount option that features lists" {
	config --argjson features "$("$SBX" features)" '
		.process.capabilities = {inheritable: $features.linux.capabilities} |
		.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", architectures: $features.linux.seccomp.archs} |
		.mounts += [$features.mountOptions - ["bind", "rbind", "remount", "idmap", "ridmap"] | .[] |
			{destination: "/mnt/\(.)", type: "tmpfs", options: [.]}]'
	run_oci 'ls /mnt | wc -l'
	assert_success
	refute_output --partial unknown
	assert_line "$(grep -c '"/mnt/' config.json)"
}
