# Things that are slow to make and never change, shared by every checkout of one user.

CACHE=${SBX_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sbx}

# cache_place NAME RECIPE_FILE...
cache_place() {
	local key
	key=$(cat "${@:2}" | sha256sum)
	echo "$CACHE/$1-${key:0:12}"
}

# cached NAME FUNCTION RECIPE_FILE...: prints the directory that `FUNCTION DIR` filled, calling it only when
# no run with the same recipe has. Call it from a script under `set -e`, not from a condition.
cached() {
	local name=$1 make=$2 dir
	dir=$(cache_place "$name" "${@:3}")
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

# Prints $SBX_DEBIAN_MIRROR, else the Debian mirror that apt uses here, else (as on Ubuntu) mmdebstrap's default.
debian_mirror() {
	{
		echo "${SBX_DEBIAN_MIRROR:-}"
		apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian'
		grep -o -m 1 'http://[a-z.]*/debian\b' "$(command -v mmdebstrap)"
	} | awk 'NF && !found++'
}

# debian_tree DIR MMDEBSTRAP_OPTION...: installs Debian $RELEASE, or trixie, in DIR.
debian_tree() {
	local dir=$1 mirror
	shift
	mirror=$(debian_mirror)
	# Its mounts would otherwise show on the host, and in every enclosure that starts meanwhile.
	unshare --mount mmdebstrap --quiet --dpkgopt=force-unsafe-io \
		--dpkgopt='path-exclude=/usr/share/'{doc,man,info,locale}'/*' "$@" "${RELEASE:-trixie}" "$dir" "$mirror"
}
