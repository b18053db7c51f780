# The oldest C library that sbx runs on, glibc 2.34, and those that it does not.
load ../lib/sbx
load source

use_oldest_tools() {
	requires arch:x86_64
	[[ -n ${OLDEST_TOOLS:-} ]] || skip 'needs micromamba, to install glibc 2.34'
	SYSROOT=$("$OLDEST_TOOLS/x86_64-conda-linux-gnu-gcc" -print-sysroot)
}

# as_on_oldest_host PROGRAM...: that loader finds its own libraries, and of the others only libmnl, which comes with ip.
as_on_oldest_host() {
	mkdir -p "$TEST_DIR/node/lib64"
	cp -t "$TEST_DIR/node/lib64" "$SYSROOT"/lib64/{ld-linux-x86-64.so.2,libc.so.6} "$(gcc -print-file-name=libmnl.so.0)"
	cp "$1" "$TEST_DIR/node/program"
	chroot "$TEST_DIR/node" /program "${@:2}"
}

# Debian 13's libraries, and what is built there, need a newer C library.
requires_old_host() {
	local version
	version=$(getconf GNU_LIBC_VERSION)
	((${version##*.} < 38)) || skip 'needs a glibc before 2.38'
}

@test "GCC 11 builds sbx against glibc 2.34 without a warning, and that build runs a sandbox" {
	local dir=$TEST_DIR/libraries name
	use_oldest_tools
	requires_old_host
	# The other libraries are the host's, with none of its C library in sight.
	mkdir "$dir"
	ln -st "$dir" /usr/include/{seccomp.h,seccomp-syscalls.h,libmnl,yajl,systemd,idn2.h,archive.h,archive_entry.h}
	mkdir "$dir/openssl" && ln -st "$dir/openssl" /usr/include/{,x86_64-linux-gnu/}openssl/*
	mkdir "$dir/sys" && ln -st "$dir/sys" /usr/include/sys/capability.h
	for name in libseccomp.a libcap.a libyajl_s.a lib{mnl,ssl,crypto,idn2,archive}.so libunistring.so.2; do ln -st "$dir" "$(gcc -print-file-name="$name")"; done
	clone
	quietly autoreconf --install
	quietly ./configure --enable-werror "CC=$OLDEST_TOOLS/x86_64-conda-linux-gnu-gcc -isystem $dir -L$dir" CFLAGS=-Os \
		"LDFLAGS=-Wl,-rpath-link,$dir" \
		"LIBARCHIVE_LIBS=-larchive -Wl,--allow-shlib-undefined"
	quietly make
	# That toolchain gives every program a run path, with which a static one would crash.
	readelf --dynamic sbx | grep -q 'NEEDED.*libc.so'
	run as_on_oldest_host ./sbx --version
	assert_success
	config_args id -u
	run ./sbx --root "$STATE" run "$BUNDLE"
	assert_lines 10001
}

@test "the installer's programs start with glibc 2.34 and libmnl alone" {
	use_oldest_tools
	requires_old_host
	run --separate-stderr bash -c '"$SOURCE/contrib/kubernetes/make-installer" "$SBX" | tar -xO layer.tar | tar -xC "$1"' \
		- "$TEST_DIR"
	assert_success
	# shellcheck disable=SC2154 # set by run
	assert_equal "$stderr" ''
	run as_on_oldest_host "$TEST_DIR/bin/sbx" --version
	assert_success
	run as_on_oldest_host "$BUILD/runtime/dynamic/sbx-dynamic" </dev/null
	assert_output --partial 'of no use alone'
	run as_on_oldest_host "$TEST_DIR/bin/sbx-register" --status podman
	assert_output --partial 'registered in'
}

@test "the default build needs no library to start, and still lies at a random address" {
	mkdir "$TEST_DIR/empty"
	cp "$SBX" "$TEST_DIR/empty"
	run -0 chroot "$TEST_DIR/empty" /sbx --version
	run -0 readelf --file-header --program-headers "$SBX"
	assert_output --regexp 'Type: +DYN'
	assert_output --partial GNU_RELRO
}

@test "a cross build is static unless it gets a run path" {
	local cross=(--build=i686-pc-none "--host=$(gcc -dumpmachine)" CC=gcc)
	clone
	quietly autoreconf --install
	quietly ./configure "${cross[@]}"
	run -0 grep '^STATIC_LDFLAGS =' Makefile
	assert_output --partial -static-pie
	quietly ./configure "${cross[@]}" LDFLAGS=-Wl,-rpath,/opt/lib
	run -0 grep '^STATIC_LDFLAGS =' Makefile
	refute_output --partial -static
}

@test "the installer warns of a program that nodes may not start" {
	cp "${SBX%/*}"/* "$TEST_DIR"
	echo 'char *yajl_version(void); int main(void) { return !yajl_version(); }' | gcc -xc - -o "$TEST_DIR/sbx" -lyajl
	run bash -c '"$SOURCE/contrib/kubernetes/make-installer" "$1/sbx" >"$1/image.tar"' - "$TEST_DIR"
	assert_success
	assert_output --partial 'sbx needs libyajl.so.2'
}

@test "configure refuses musl by name" {
	requires command:musl-gcc
	clone
	quietly autoreconf --install
	run ./configure CC=musl-gcc
	assert_refused 'needs glibc 2.34 or later' musl
}
