# Prints a bats file with only the tests that are (tagged=1) or are not (tagged=0) tagged "guest", each on the
# line where it was. Fails if none is left.
#   awk -v tagged=1 -f select.awk FILE

/^# bats file_tags=guest$/ {
	whole_file = 1
}

/^# bats test_tags=guest$/ {
	next_test = 1
	if (!tagged)
		$0 = ""
}

/^@test / {
	dropping = (whole_file || next_test) != tagged
	kept += !dropping
	next_test = 0
}

{
	print dropping ? "" : $0
}

/^}$/ {
	dropping = 0
}

END {
	exit !kept
}
