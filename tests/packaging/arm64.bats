# sbx builds for arm64 without a warning, and that build's seccomp tables are right. No container runs there.
load ../lib/sbx
load source

@test "an arm64 build compiles the filters that libseccomp gives for arm64" {
	requires command:clang command:ld.lld command:qemu-aarch64
	local emulated=(qemu-aarch64 -L "$ARM64_ROOT") case
	clone
	quietly autoreconf --install
	quietly ./configure --enable-werror --host=aarch64-linux-gnu CFLAGS=-O1 LDFLAGS=-fuse-ld=lld \
		"CC=clang --target=aarch64-linux-gnu --sysroot=$ARM64_ROOT" \
		"PKG_CONFIG=env PKG_CONFIG_SYSROOT_DIR=$ARM64_ROOT pkg-config" \
		"PKG_CONFIG_LIBDIR=$ARM64_ROOT/usr/lib/aarch64-linux-gnu/pkgconfig"
	quietly make all tests/unit/run

	run "${emulated[@]}" ./sbx features
	assert_json '.linux.seccomp.archs | index("SCMP_ARCH_AARCH64") != null' true
	for case in seccomp_rules seccomp_equal; do
		CK_RUN_CASE=$case CK_TIMEOUT_MULTIPLIER=20 run "${emulated[@]}" tests/unit/run
		assert_success
		assert_output --regexp 'Checks: [1-9][0-9]*, Failures: 0, Errors: 0'
	done
}
