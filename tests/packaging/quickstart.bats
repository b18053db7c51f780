#!/usr/bin/env bats

load ../lib/sbx

# It compiles everything, though without optimising, which install.bats covers.
TIME_LIMIT=$((PATIENCE * 15))

@test "contrib/quickstart builds a fresh copy of the sources and runs the tour" {
	requires command:git "path:$SOURCE/.git"
	mkdir "$TEST_DIR/copy"
	git -C "$SOURCE" ls-files -z | tar -C "$SOURCE" --null -cT - | tar -xC "$TEST_DIR/copy"
	run env -u BUILD CFLAGS=-O0 "$TEST_DIR/copy/contrib/quickstart"
	assert_success
	assert_line --regexp '^  cannot +become root'
	assert_output --regexp '"reason": ?"timeout"'
}
