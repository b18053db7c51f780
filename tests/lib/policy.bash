# Policy files for a test.

# use_policy JSON: saves it as $POLICY, for `sbx --policy "$POLICY"`.
use_policy() {
	POLICY=$TEST_DIR/policy.json
	echo "$1" >"$POLICY"
}

# run_under JSON [SCRIPT]: as run_sandbox, under that policy.
run_under() {
	use_policy "$1"
	(($# == 1)) || config_script "$2"
	run "${AS_OWNER[@]}" sbx --policy "$POLICY" run --bundle "$BUNDLE" test
}

# Sets $POLICIES to the operator's directory, which is empty and the enclosure's own until the test ends.
use_policy_directory() {
	local top
	POLICIES=$("$SBX" policy show no-such-name 2>&1 | grep -o '/[^ ]*/sbx/policies')
	top=$POLICIES
	until [[ -d $top ]]; do top=${top%/*}; done
	mkdir "$TEST_DIR"/policies.{upper,work}
	mount -t overlay -o "lowerdir=$top,upperdir=$TEST_DIR/policies.upper,workdir=$TEST_DIR/policies.work" overlay "$top"
	defer umount -l "$top"
	rm -rf "$POLICIES"
	mkdir -p "$POLICIES"
	chown 0:0 "$POLICIES"
	chmod 755 "$POLICIES"
}

# assert_protection NAME ORIGIN VALUE: in $output, which is that of `sbx explain --json`.
assert_protection() {
	assert_json ".protections[] | select(.name == \"$1\") | .origin + \" \" + .value" "$2 $3"
}
