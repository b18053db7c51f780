#include "runtime/state/store.h"

#include "runtime/base/clock.h"
#include "runtime/base/fd.h"
#include "runtime/base/json.h"
#include "runtime/base/path.h"
#include "runtime/base/text.h"
#include "runtime/state/container.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Pruning reads the whole directory, so only one put in this many does it. */
#define PUTS_PER_PRUNING 64
#define PUT_COUNTER ".puts"

/* A file for each ID, and a second name for it that stands for its state root and ID together. */
#define BY_ID ".reports"
#define BY_ROOT ".reports-by-root"

static const char *place_of(struct arena *arena, const char *directory)
{
	return arena_printf(arena, "%s/%s", runtime_default_root(arena), directory);
}

static const char *name_by_root(struct arena *arena, const char *root, const char *id)
{
	const char *key = arena_printf(arena, "%s/%s", path_absolute(arena, root), id);

	return arena_printf(arena, "%016" PRIx64, text_hash(key, strlen(key)));
}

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

int store_put(struct arena *arena, const char *root, const char *id, const struct bytes *report,
	      struct error *err)
{
	AUTO_CLOSE int by_id = private_directory_ensure(AT_FDCWD, place_of(arena, BY_ID), err);
	AUTO_CLOSE int by_root =
		by_id < 0 ? -1 : private_directory_ensure(AT_FDCWD, place_of(arena, BY_ROOT), err);
	AUTO_DRAFT struct draft draft = { .fd = -1 };
	const char *second = name_by_root(arena, root, id);

	if (by_root < 0 ||
	    (pruning_is_due(by_id) && (prune(arena, by_id, err) < 0 || prune(arena, by_root, err) < 0)))
		return -1;
	if (draft_open(&draft, by_root, 0600) < 0 || write_all(draft.fd, report->data, report->length) < 0 ||
	    draft_publish(&draft, second) < 0)
		return FAIL_ERRNO(err, "write %s", id);
	unlinkat(by_id, id, 0);
	return linkat(by_root, second, by_id, id, 0) < 0 && errno != EEXIST ? FAIL_ERRNO(err, "write %s", id)
									    : 0;
}

void store_forget(struct arena *arena, const char *root, const char *id)
{
	unlink(path_from(arena, place_of(arena, BY_ID), id));
	unlink(path_from(arena, place_of(arena, BY_ROOT), name_by_root(arena, root, id)));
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

/*
 * A reader makes no store, and believes none that another could have written. *dir stays -1 if there is none.
 */
static int open_for_reading(const char *path, int *dir, struct error *err)
{
	return (access(path, F_OK) < 0 && errno == ENOENT) ||
			       (*dir = private_directory_ensure(AT_FDCWD, path, err)) >= 0
		       ? 0
		       : -1;
}

int store_get(struct arena *arena, const char *root, const char *prefix, struct bytes *report,
	      struct error *err)
{
	AUTO_CLOSE int by_id = -1, by_root = -1;
	const char *id = NULL;
	struct entry own;
	struct stat latest;

	if (open_for_reading(place_of(arena, BY_ID), &by_id, err) < 0 ||
	    open_for_reading(place_of(arena, BY_ROOT), &by_root, err) < 0)
		return -1;

	bool is_own = read_entry(by_root, name_by_root(arena, root, prefix), &own);
	if (!is_own && by_id >= 0 && prefix[0] && find(arena, by_id, prefix, &id, err) < 0)
		return -1;
	is_own = is_own || (id && read_entry(by_root, name_by_root(arena, root, id), &own));
	/*
	 * A report with a second name is another root's, and says nothing of a container that this root still
	 * has.
	 */
	if (!is_own && (!id || (access(path_from(arena, root, id), F_OK) == 0 &&
				fstatat(by_id, id, &latest, 0) == 0 && latest.st_nlink > 1)))
		return FAIL_PLAINLY(err, ENOENT,
				    "no report for \"%s\": the run has not ended, or made none, or its "
				    "report has expired",
				    prefix);
	if (file_read(arena, is_own ? by_root : by_id, is_own ? own.name : id, JSON_MAX_BYTES, report, err) <
		    0 ||
	    check_format(arena, report, err) < 0)
		return FAIL_WITHIN(err, "the report of %s", id ? id : prefix);
	return 0;
}
