"""Where sbx-oci is meant to differ from runc. Each name is a row of a table in docs/conformance.md."""

import os
from collections import namedtuple

import configs


class Difference(namedtuple("Difference", "config key theirs ours")):
    """A key is such as "mount /a #1 flags", "file /dev/null" or "refusal"."""

    def about(self, aspect):
        return self.key.startswith("mount ") and self.key.endswith(f" {aspect}")

    def lies_in(self, paths):
        words = self.key.split()
        return words[0] in ("mount", "file") and any(f"{words[1]}/".startswith(f"{top}/") for top in paths)

    def entries(self):
        """Those of the config's mounts that may have made this one. A bind from the root repeats others."""
        mounts = self.config["mounts"]
        own = [mount for mount in mounts if self.lies_in([destination(mount)])]
        if any(mount["source"] == "rootfs/a" for mount in own):
            own += [mount for mount in mounts if f"{destination(mount)}/".startswith("/a/")]
        return own

    def options(self):
        return {option for mount in self.entries() for option in mount["options"]}

    def linux(self, field):
        return self.config["linux"].get(field)

    def changed_words(self):
        return set((self.theirs or "").split(",")) ^ set((self.ours or "").split(","))


def destination(mount):
    return os.path.normpath(os.path.join("/", mount["destination"])).replace("/link/", "/target/")


def masks(difference):
    kinds = ["flags", "of", "options"]
    described = difference.key.startswith("file ") or any(map(difference.about, kinds))
    return (
        described
        and difference.theirs
        and difference.ours
        and difference.lies_in(difference.linux("maskedPaths"))
    )


def read_only_paths(difference):
    if not difference.lies_in(difference.linux("readonlyPaths")):
        return False
    if difference.about("propagation"):
        return difference.ours == ""
    stricter = difference.about("flags") and (difference.ours or "").startswith("ro")
    return stricter and difference.changed_words() <= {"ro", "rw", "nosymfollow"}


def recursive_options(difference):
    on_tmpfs = {
        option
        for mount in difference.entries()
        if mount.get("type") == "tmpfs"
        for option in mount["options"]
    }
    return difference.about("flags") and on_tmpfs & set(configs.RECURSIVE)


def default_propagation(difference):
    asks = difference.options() & {"rslave", "rshared"} and len(difference.entries()) == 1
    return (
        difference.about("propagation")
        and (difference.theirs, difference.ours) == ("master", "")
        and not asks
    )


def shared_binds(difference):
    is_peer = difference.about("propagation") and difference.ours == "shared"
    return is_peer and difference.options() & {"shared", "rshared"}


def root_propagation(difference):
    asked = difference.linux("rootfsPropagation")
    repeated_on_a_peer = (
        difference.key.startswith("mount ") and difference.ours is None and "#1" not in difference.key
    )
    return asked and (difference.about("propagation") or repeated_on_a_peer and "shared" in asked)


def dots_in_destination(difference):
    return difference.key == "refusal" and "dst=/b/../c, flags=MS_RDONLY" in (difference.theirs or "")


def unbindable_mounts(difference):
    unbindable = [difference.linux("rootfsPropagation")] + [
        o for m in difference.config["mounts"] for o in m["options"]
    ]
    refused = difference.key == "refusal" and "MS_BIND" in (difference.theirs or "")
    return refused and "invalid argument" in difference.theirs and "unbindable" in unbindable


def locked_times(difference):
    return difference.key == "refusal" and "cannot change locked atime flags" in (difference.theirs or "")


def cgroup_mount(difference):
    sealed = difference.key == "mount /sys/fs/cgroup #1 flags" and difference.changed_words() == {"ro", "rw"}
    return sealed or difference.lies_in(["/sys/fs/cgroup/unified"]) and difference.theirs is None


def mqueue_group(difference):
    return (
        difference.key == "file /dev/mqueue"
        and difference.linux("uidMappings")
        and " 0:0 " in difference.ours
    )


def core_link(difference):
    return difference.key == "file /dev/core" and difference.ours is None


def swappiness(difference):
    return difference.key == "refusal" and "swappiness: cgroup v2 has no" in (difference.ours or "")


KNOWN = {
    "Masked paths": masks,
    "Read-only paths": read_only_paths,
    "Recursive options on a tmpfs": recursive_options,
    "A bind with no propagation": default_propagation,
    "A shared bind": shared_binds,
    "`rootfsPropagation`": root_propagation,
    "An unbindable root": unbindable_mounts,
    "`..` in a destination": dots_in_destination,
    "Access times in a user namespace": locked_times,
    "The cgroup mount on v1": cgroup_mount,
    "The group of `/dev/mqueue`": mqueue_group,
    "`/dev/core`": core_link,
    "Swappiness on v2": swappiness,
}
