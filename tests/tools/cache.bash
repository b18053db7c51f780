# Things that are slow to make and never change, shared by every checkout of one user.

CACHE=${SBX_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sbx}

# cached NAME FUNCTION RECIPE_FILE...: prints the directory that `FUNCTION DIR` filled, calling it only when
# no run with the same recipe has. Call it from a script under `set -e`, not from a condition.
cached() {
	local name=$1 make=$2 key dir
	shift 2
	key=$(cat "$@" | sha256sum)
	dir=$CACHE/$name-${key:0:12}
	if [[ ! -d $dir ]]; then
		mkdir -p "$CACHE"
		(
			set -e
			flock 9
			[[ ! -d $dir ]] || exit 0
			echo "making $dir (once)"
			rm -rf --one-file-system "$dir.part"
			mkdir -m 755 "$dir.part"
			"$make" "$dir.part" 9>&-
			mv "$dir.part" "$dir"
		) 9>"$CACHE/$name.lock" >&2
		[[ -d $dir ]] || return 1
	fi
	echo "$dir"
}

# Prints the Debian mirror that apt uses here, or fails on a host that has none, such as Ubuntu.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands the field
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' 2>/dev/null | grep -m 1 .
}

# debian_tree DIR MMDEBSTRAP_OPTION...: installs Debian trixie in DIR. Without a mirror mmdebstrap picks one.
debian_tree() {
	local dir=$1 mirror
	shift
	mirror=${SBX_DEBIAN_MIRROR:-$(debian_mirror || true)}
	mmdebstrap --quiet --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,man,info,locale}'/*' \
		"$@" trixie "$dir" ${mirror:+"$mirror"}
}
