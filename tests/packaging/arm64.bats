# sbx builds for arm64 without a warning, and that build's seccomp tables are right. No container runs there.
load ../lib/sbx
load source

@test "an arm64 build passes the tests of the seccomp rules and the allowlist" {
	requires command:clang command:ld.lld command:qemu-aarch64
	local emulated=(qemu-aarch64 -L "$ARM64_ROOT")
	clone
	quietly autoreconf --install
	quietly ./configure --enable-werror --host=aarch64-linux-gnu CFLAGS=-O1 LDFLAGS=-fuse-ld=lld \
		"CC=clang --target=aarch64-linux-gnu --sysroot=$ARM64_ROOT" \
		"PKG_CONFIG=env PKG_CONFIG_SYSROOT_DIR=$ARM64_ROOT pkg-config" \
		"PKG_CONFIG_LIBDIR=$ARM64_ROOT/usr/lib/aarch64-linux-gnu/pkgconfig"
	quietly make all tests/unit/run

	run "${emulated[@]}" ./sbx features
	assert_json '.linux.seccomp.archs | index("SCMP_ARCH_AARCH64") != null' true
	CK_RUN_CASE=seccomp_rules CK_TIMEOUT_MULTIPLIER=20 run "${emulated[@]}" tests/unit/run
	assert_success
	assert_output --regexp 'Checks: [1-9][0-9]*, Failures: 0, Errors: 0'
}
