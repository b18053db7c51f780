# Each way to install gives a working sbx and takes it away again. The system's directories are overlays here.
load ../lib/sbx
load source
load system

setup() {
	sbx_setup
	overlay_system
	clone
}

# Prints every file that the system has gained, apart from the records of dpkg, man and skopeo.
installed_files() {
	find "$TEST_DIR/written" ! -type d ! -type c -printf '/%P\n' | grep -vE '^/var/(lib/dpkg|lib/man-db|lib/containers/cache|log|cache)/' | sort
}

# assert_installed PREFIX: the installed programs run a sandbox with the sources out of sight.
assert_installed() {
	local file fresh=(env -i "PATH=$1/bin:/usr/bin:/bin")
	run installed_files
	for file in bin/sbx{,-oci,-networked,-writable,-gvisor,-vm} share/man/man1/sbx.1 share/man/man5/sbx-policy.5 share/sbx/ \
		libexec/sbx/sbx-{diff,image,mcp,proxy,register,runsc,shipped-etc,tar,vm-guest,vm-launch} \
		share/bash-completion/completions/sbx.bash share/zsh/; do
		assert_line --partial "$1/$file"
	done

	cd / && mv "$TEST_DIR/clone" "$TEST_DIR/hidden"
	run "${fresh[@]}" sbx --version
	assert_line "commit: $(git -C "$ORIGIN" rev-parse --short=12 HEAD)"
	config_script 'id -u; touch /x'
	run -1 "${fresh[@]}" sbx run "$BUNDLE"
	assert_output $'10001\ntouch: /x: Read-only file system'
	run "${fresh[@]}" sbx 'do' id -u
	assert_lines 10001
	run "${fresh[@]}" sbx-oci run "$BUNDLE"
	assert_line 0
	"$TESTS/lib/make-image" "$TEST_DIR/image" {} "755 bin/id <$ROOTFS/bin/busybox"
	run "${fresh[@]}" "SBX_IMAGE_STORE=$TEST_DIR/store" sbx 'do' --image "oci:$TEST_DIR/image" id -u
	assert_lines 10001
	run "${fresh[@]}" sbx register docker --dry-run
	assert_output --partial "\"$1/bin/sbx-networked\""
	mv "$TEST_DIR/hidden" "$TEST_DIR/clone"
	cd "$OLDPWD" || return
}

assert_hardened() {
	run readelf --wide --file-header --segments --dynamic --syms "$1"
	assert_line --regexp 'Type: +DYN'
	assert_line --partial GNU_RELRO
	assert_line --regexp 'FLAGS.*NOW'
	assert_line --regexp 'GNU_STACK.* RW +0x'
	assert_line --partial __stack_chk_fail
	assert_line --partial printf_chk
}

@test "a clone builds in place, hardened, installs and uninstalls" {
	quietly autoreconf --install
	quietly ./configure
	quietly make install
	assert_equal "$(git status --short)" ''
	assert_hardened /usr/local/bin/sbx
	assert_installed /usr/local
	quietly make uninstall
	assert_equal "$(installed_files)" ''
}

# bats test_tags=slow
@test "the tarball passes distcheck" {
	quietly autoreconf --install
	quietly ./configure
	quietly make distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
}

@test "the tarball builds out of tree, installs and uninstalls" {
	quietly autoreconf --install
	quietly ./configure
	quietly make dist
	mkdir -p unpacked/build
	tar -C unpacked -xf sbx-*.tar.gz
	cd unpacked/build
	assert [ -x ../sbx-*/tests/run ]
	quietly ../sbx-*/configure --prefix=/usr/local/sbx CFLAGS=-O0
	quietly make install
	assert_installed /usr/local/sbx
	quietly make uninstall
	assert_equal "$(installed_files)" ''
}

@test "the Debian package installs, hardened, and purges" {
	# A slim system's dpkg leaves out manual pages.
	local dpkg_install=(dpkg '--path-include=*' --install)
	requires command:dh
	quietly contrib/build-deb
	assert_equal "$(dpkg-deb --field sbx-runtime_*.deb Version)" "$(sbx --version | sed -n 's/^sbx version //p')"
	assert_regex "$(dpkg-deb --field sbx-runtime_*.deb Depends)" e2fsprogs

	# The AppArmor profile is put in place only for an AppArmor that can read it.
	rm -f /etc/apparmor.d/abi/4.0
	quietly "${dpkg_install[@]}" sbx-runtime_*.deb
	assert [ ! -L /etc/apparmor.d/sbx-userns ]
	install -D /dev/null /etc/apparmor.d/abi/4.0
	quietly "${dpkg_install[@]}" sbx-runtime_*.deb
	cmp /etc/apparmor.d/sbx-userns contrib/apparmor/sbx-userns
	rm /etc/apparmor.d/abi/4.0

	assert_hardened /usr/bin/sbx
	assert_installed /usr
	quietly dpkg --purge sbx-runtime
	assert_equal "$(installed_files)" ''
}
