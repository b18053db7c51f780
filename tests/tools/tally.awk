# Counts the results in TAP logs and prints the closing line. Fails if any test did, or if there was none.
#   awk [-v label=TEXT] [-v expected=FILE] -f tally.awk LOG...
# Given `expected`, a skip fails unless the test passed in another log or FILE lists its reason.

BEGIN {
	while (expected != "" && (getline line <expected) > 0)
		if (line ~ /^[^#]/)
			excused[line] = 1
}

/^not ok / {
	failed++
}

/^ok / {
	name = $0
	sub(/^ok [0-9]* */, "", name)
	reason = name
	is_skip = sub(/.* # skip */, "", reason)
	sub(/( in [0-9]+ms)?( # skip.*)?$/, "", name)
	if (is_skip) {
		names[++skips] = name
		reasons[skips] = reason
	} else {
		ran[name] = 1
		passed++
	}
}

END {
	for (i = 1; i <= skips; i++) {
		if (expected == "" || names[i] in ran || reasons[i] in excused) {
			skipped++
		} else {
			printf "unexpected skip: %s (%s)\n", names[i], reasons[i]
			failed++
		}
	}
	printf "%s%d passed, %d failed, %d skipped\n", label, passed, failed, skipped
	exit failed > 0 || passed + skipped == 0
}
