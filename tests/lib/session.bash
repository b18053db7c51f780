# The systemd user manager of the guest's user "tester".

start_user_manager() {
	requires guest systemd
	systemctl start user@1000.service
	export USER_RUNTIME_DIR=/run/user/1000
	# The bus starts on first use, and should be older than any test's census.
	setpriv --reuid 1000 --regid 1000 --clear-groups env XDG_RUNTIME_DIR=$USER_RUNTIME_DIR busctl --user status >/dev/null
}

stop_user_manager() {
	systemctl stop user@1000.service user-runtime-dir@1000.service
}
