sbx(1)

# NAME

sbx - run untrusted code in a container that is confined by default

# SYNOPSIS

*sbx* [_GLOBAL OPTIONS_] _COMMAND_ [_OPTIONS_] [_ARGUMENTS_]++
*sbx-networked* ...++
*sbx-oci* ...

# DESCRIPTION

sbx is an OCI runtime with the command line of *runc*(8). Between reading a
container's configuration and running it, sbx applies a policy, which can only
tighten it. The policy is that of *--policy*, else _NAME_ when the program is
called *sbx-*_NAME_, else the default. It is recorded at *create* and binds every
later *exec* and *update*. Three are built in:

*sandbox*
	The default: a read-only root, user 10001, no capabilities, a system call
	allowlist, limits on memory, CPU and processes, and no network.

*networked*
	The same, with the network that the engine attached.

*oci*
	Changes nothing. sbx is then a plain OCI runtime.

An option is written *--name* _value_, *--name=*_value_ or with one dash, and a
switch is turned off by *--name=false*. Sizes are written like 512m or 1.5g, in
powers of 1024, and times like 250ms, 30s or 2m. Every command takes *--help*.

; BEGIN of what "make update-manual" writes from the program's help

# GLOBAL OPTIONS

These go before the command, or among its options.

*--policy* _NAME_
	the policy, by name or path (default: sandbox; NAME when run as sbx-NAME)

*--best-effort*
	run even if the host cannot enforce the limits, and list those

*--root* _DIR_
	the state directory (default: /run/sbx, or $XDG\_RUNTIME\_DIR/sbx)

*--log* _FILE_
	append the log to a file; errors go to standard error as well

*--log-format* _FORMAT_
	text (the default) or json

*--debug*
	log each step

*--systemd-cgroup*
	have systemd make the cgroup; cgroupsPath is slice:prefix:name

*--cgroup-manager* _NAME_
	cgroupfs (the default), systemd or disabled

*--rootless* _MODE_
	whether sbx lacks privilege: true, false or auto (the default)

*-v, --version*
	print the version

# COMMANDS

## spec

*sbx spec [OPTIONS]*

Write a config.json that already meets the policy.

It runs a shell in the bundle's directory "rootfs". sbx-oci writes the customary config.

*-b, --bundle* _DIR_
	where to write config.json (default: the current directory)

*--rootless*
	add a user namespace, so that the caller can run it without root

Examples:

```
sbx spec --bundle bundle/
sbx-oci spec --rootless
```

## features

*sbx features [OPTIONS]*

Print the OCI features that sbx understands, as JSON.

To learn what this host can enforce, run "sbx doctor".

Examples:

```
sbx features | jq .mountOptions
```

## policy

*sbx policy [OPTIONS] [list | show [POLICY] | check [POLICY...]]*

List, print or check policies.

A POLICY is a name or a path. show prints it with all that it extends filled in.
check reads each, by default all that list shows, and fails if one cannot be used.
sbx-policy(5) describes the files.

Examples:

```
sbx policy list
sbx policy show sandbox
sbx policy check ./ci.json
```

## register

*sbx register [OPTIONS] docker|containerd|crio|podman*

Add the runtimes sbx, sbx-networked and sbx-oci to an engine.

Every other setting is kept, and so is a copy of the file. It is harmless to repeat.
The engine is not restarted: sbx prints the command for that.

*--config* _FILE_
	edit this file instead of the engine's usual one

*--bindir* _DIR_
	where the engine will find the programs (default: beside this one)

*--dry-run*
	print the file as it would be, and change nothing

*--remove*
	take the runtimes out again

Examples:

```
sbx register docker
sbx register --dry-run containerd
sbx register --remove podman
```

## help

*sbx help [OPTIONS] [COMMAND]*

List the commands, or describe one.

Examples:

```
sbx help run
```

; END

# EXIT STATUS

In the foreground, *do*, *run* and *exec* exit as the program did, with 128 + _N_ if
signal _N_ ended it, and with 124 after a deadline. When sbx itself fails, the
status is 1, but 125 from *do*, 255 from *exec* and 3 for an unknown command.

# ENVIRONMENT

*LISTEN_FDS*, *LISTEN_PID*
	Sockets that *create* and *run* pass on to the container. See *sd_listen_fds*(3).

*NOTIFY_SOCKET*
	Where the container's READY=1 is forwarded. See *sd_notify*(3).

*XDG_RUNTIME_DIR*, *XDG_CONFIG_HOME*
	Where a user other than root has their state and their policies.

# FILES

_/run/sbx_
	The state of root's containers, unless *--root* names another directory.

_/etc/sbx/policies_
	Policies by name. This is below the _sysconfdir_ that sbx was built with.

# NOTES

*checkpoint* and *restore* are not supported.

# SEE ALSO

*sbx-policy*(5), *runc*(8)
