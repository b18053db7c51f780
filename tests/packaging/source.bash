# A git repository of the working tree, for tests that build sbx as its users do.

# Building takes longer than anything that PATIENCE is meant for.
TIME_LIMIT=$((PATIENCE * 15))

setup_file() {
	requires command:git
	export ORIGIN=$FIXTURES/origin MAKEFLAGS=-j${JOBS:-$(nproc)}
	mkdir "$ORIGIN"
	cd "$SOURCE" || return
	{ cat .files 2>/dev/null || git -c "safe.directory=$SOURCE" ls-files; } |
		tar -c -T - | tar -C "$ORIGIN" -x --no-same-owner
	cd "$ORIGIN" || return
	git init --quiet
	git add --force .
	git -c user.name=test -c user.email=test@sbx.invalid commit --quiet -m Snapshot
}

# Makes $TEST_DIR/clone the current directory.
clone() {
	git clone --quiet "file://$ORIGIN" "$TEST_DIR/clone"
	cd "$TEST_DIR/clone" || return
}

# quietly COMMAND...: shows the end of its output, and only if it fails.
quietly() {
	"$@" &>"$TEST_DIR/build.log" || { tail -n 40 "$TEST_DIR/build.log" && false; }
}
