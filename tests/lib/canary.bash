# A canary is a directory outside the root file system that nothing may touch.

# Makes $CANARY, which holds `file` (with the text "canary") and an empty `dir`.
make_canary() {
	CANARY=$TEST_DIR/canary
	mkdir -p "$CANARY/dir"
	echo canary >"$CANARY/file"
	remember_canary
}

# Takes the canary as it is now for the one to keep, after a test has added to it.
remember_canary() {
	CANARY_BEFORE=$(describe_canary)
}

describe_canary() {
	find "$CANARY" -printf '%p %y %m %U:%G %D %T@ %C@ %l\n' -type f -exec cksum {} + | sort
}

# Entries, content, modes, owners and times are as they were, and nothing is mounted on it.
assert_canary_unchanged() {
	assert_equal "$(describe_canary)" "$CANARY_BEFORE"
}
