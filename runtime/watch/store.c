#include "runtime/watch/store.h"

#include "runtime/base/clock.h"
#include "runtime/base/fd.h"
#include "runtime/base/json.h"
#include "runtime/base/text.h"
#include "runtime/watch/report.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Pruning reads the whole directory, so only one put in this many does it. */
#define PUTS_PER_PRUNING 64
#define PUT_COUNTER ".puts"

struct entry {
	const char *name;
	uint64_t written_ns;
};

static int newest_first(const void *a, const void *b)
{
	uint64_t left = ((const struct entry *)a)->written_ns, right = ((const struct entry *)b)->written_ns;

	return (left < right) - (left > right);
}

/* False for a report that is gone or too old. */
static bool read_entry(int dir, const char *name, struct entry *entry)
{
	const uint64_t kept_ns = NS_PER_SECOND * 86400 * STORE_KEPT_DAYS;
	struct stat status;

	if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	*entry = (struct entry){ name, (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND +
					       (uint64_t)status.st_mtim.tv_nsec };
	return entry->written_ns + kept_ns > clock_ns(CLOCK_REALTIME);
}

static int prune(struct arena *arena, int dir, struct error *err)
{
	VEC(struct entry) fresh = { 0 };
	struct strings names = { 0 };
	struct entry entry;

	if (directory_list(arena, dir, &names, err) < 0)
		return -1;
	EACH(name, names) {
		if (strcmp(*name, PUT_COUNTER) == 0)
			continue;
		if (read_entry(dir, *name, &entry))
			VEC_PUSH(arena, &fresh, entry);
		else
			unlinkat(dir, *name, 0);
	}
	if (fresh.len > STORE_KEPT_REPORTS)
		qsort(fresh.at, fresh.len, sizeof(*fresh.at), newest_first);
	for (size_t i = STORE_KEPT_REPORTS; i < fresh.len; i++)
		unlinkat(dir, fresh.at[i].name, 0);
	return 0;
}

/* The counter's size is the number of puts, since appending needs no lock. */
static bool pruning_is_due(int dir)
{
	AUTO_CLOSE int counter =
		openat(dir, PUT_COUNTER, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (counter < 0 || write_all(counter, ".", 1) < 0)
		return true;
	return lseek(counter, 0, SEEK_CUR) >= PUTS_PER_PRUNING && ftruncate(counter, 0) == 0;
}

int store_put(struct arena *arena, const char *store, const char *id, const struct bytes *report,
	      struct error *err)
{
	AUTO_CLOSE int dir = private_directory_ensure(AT_FDCWD, store, err);

	if (dir < 0 || (pruning_is_due(dir) && prune(arena, dir, err) < 0))
		return -1;
	return file_replace(dir, id, 0600, report->data, report->length, err);
}

void store_forget(struct arena *arena, const char *store, const char *id)
{
	unlink(arena_printf(arena, "%s/%s", store, id));
}

static int find(struct arena *arena, int dir, const char *prefix, const char **id, struct error *err)
{
	struct strings names = { 0 }, found = { 0 };
	struct entry entry;

	if (directory_list(arena, dir, &names, err) < 0)
		return -1;
	EACH(name, names)
		if ((*name)[0] != '.' && text_after(*name, prefix) && read_entry(dir, *name, &entry))
			VEC_PUSH(arena, &found, *name);

	*id = strings_contain(&found, prefix) ? prefix : found.len == 1 ? found.at[0] : NULL;
	if (!*id && found.len > 1)
		return FAIL(err, "\"%s\" is the start of %zu IDs, such as %s and %s", prefix, found.len,
			    found.at[0], found.at[1]);
	return 0;
}

static int check_format(struct arena *arena, const struct bytes *report, struct error *err)
{
	struct json *root;
	uint64_t version = 0;

	if (json_parse(arena, report->data, report->length, &root, err) < 0 ||
	    json_u64(json_get(root, "version"), UINT32_MAX, &version, err) < 0)
		return -1;
	if (version != REPORT_VERSION)
		return FAIL(err, "its format is version %u, and this sbx reads version %d", (unsigned)version,
			    REPORT_VERSION);
	return 0;
}

int store_get(struct arena *arena, const char *store, const char *prefix, struct bytes *report,
	      struct error *err)
{
	/* A reader makes no store, and believes none that another could have written. */
	bool missing = access(store, F_OK) < 0 && errno == ENOENT;
	AUTO_CLOSE int dir = missing ? -1 : private_directory_ensure(AT_FDCWD, store, err);
	const char *id = NULL;

	if (dir < 0 && !missing)
		return -1;
	if (dir >= 0 && prefix[0] && find(arena, dir, prefix, &id, err) < 0)
		return -1;
	if (!id) {
		error_set(err, 0,
			  "no report for \"%s\": the run has not ended, or made none, or its report has "
			  "expired",
			  prefix);
		err->code = ENOENT;
		return -1;
	}
	if (file_read(arena, dir, id, JSON_MAX_BYTES, report, err) < 0 ||
	    check_format(arena, report, err) < 0)
		return FAIL_WITHIN(err, "the report of %s", id);
	return 0;
}
