# State that is damaged never hides another container or keeps its ID.
load ../lib/sbx

# bats test_tags=guest
@test "with a damaged state.json, list works and delete --force removes everything" {
	local damage
	start_oci healthy
	for damage in 'truncate -s 40' 'truncate -s 0' 'shred --exact -n 1'; do
		start_sandbox victim
		$damage "$STATE/victim/state.json"
		run sbx list
		assert_line --regexp '^healthy .* running '
		assert_line --regexp '^victim .* stopped '
		sbx delete --force victim
	done
	sbx delete --force healthy
	assert_nothing_left
}

@test "any other damaged file refuses what needs it, and never delete --force" {
	local file
	for file in config.json policy.json tally; do
		start_sandbox victim
		printf 'junk' | dd of="$STATE/victim/$file" conv=notrunc status=none
		if [[ $file != tally ]]; then
			run sbx exec victim echo RAN
			assert_refused "$file"
		fi
		sbx delete --force victim
		assert_nothing_left
	done
}

# bats test_tags=guest
@test "delete --force ends every process of a paused container that has no PID namespace" {
	config 'del(.linux.namespaces[] | select(.type == "pid"))'
	config_script 'setsid sleep 1000 & (sleep 1000 &); echo ready; exec sleep 1000'
	start_oci test
	wait_for_log test ready
	sbx pause test
	sbx delete --force test
	assert_nothing_left
}
