#include "runtime/spec/mount_options.h"

#include "runtime/base/text.h"
#include "runtime/spec/vocabulary.h"

#include <ctype.h>
#include <linux/mount.h>

enum effect {
	SET,
	CLEAR,
	CHOOSE_ATIME,
	LEAVE_ATIME, /* back to the kernel's default, unless another mode was chosen */
	BIND,
	IDMAP,
	REMOUNT,
	COPY_UP,
	SUPERBLOCK, /* a flag that every file system takes; a bind makes no superblock */
	NOTHING,    /* the mount API has no equivalent */
};

struct option {
	const char *name;
	enum effect effect;
	unsigned attribute;
	bool recursive;
};

/* An option, and its form with a leading "r" that reaches the mounts beneath. */
// clang-format off
#define WITH_RECURSIVE(name, effect, attribute) { name, effect, attribute }, { "r" name, effect, attribute, true }
// clang-format on

/* The words for propagation are a vocabulary, shared with linux.rootfsPropagation. */
static const struct option known[] = {
	WITH_RECURSIVE("ro", SET, MOUNT_ATTR_RDONLY),
	WITH_RECURSIVE("rw", CLEAR, MOUNT_ATTR_RDONLY),
	WITH_RECURSIVE("nosuid", SET, MOUNT_ATTR_NOSUID),
	WITH_RECURSIVE("suid", CLEAR, MOUNT_ATTR_NOSUID),
	WITH_RECURSIVE("nodev", SET, MOUNT_ATTR_NODEV),
	WITH_RECURSIVE("dev", CLEAR, MOUNT_ATTR_NODEV),
	WITH_RECURSIVE("noexec", SET, MOUNT_ATTR_NOEXEC),
	WITH_RECURSIVE("exec", CLEAR, MOUNT_ATTR_NOEXEC),
	WITH_RECURSIVE("nosymfollow", SET, MOUNT_ATTR_NOSYMFOLLOW),
	WITH_RECURSIVE("symfollow", CLEAR, MOUNT_ATTR_NOSYMFOLLOW),
	WITH_RECURSIVE("nodiratime", SET, MOUNT_ATTR_NODIRATIME),
	WITH_RECURSIVE("diratime", CLEAR, MOUNT_ATTR_NODIRATIME),
	WITH_RECURSIVE("noatime", CHOOSE_ATIME, MOUNT_ATTR_NOATIME),
	WITH_RECURSIVE("atime", LEAVE_ATIME, MOUNT_ATTR_NOATIME),
	WITH_RECURSIVE("relatime", CHOOSE_ATIME, MOUNT_ATTR_RELATIME),
	WITH_RECURSIVE("norelatime", LEAVE_ATIME, MOUNT_ATTR_RELATIME),
	WITH_RECURSIVE("strictatime", CHOOSE_ATIME, MOUNT_ATTR_STRICTATIME),
	WITH_RECURSIVE("nostrictatime", LEAVE_ATIME, MOUNT_ATTR_STRICTATIME),
	WITH_RECURSIVE("bind", BIND, 0),
	WITH_RECURSIVE("idmap", IDMAP, 0),
	{ "remount", REMOUNT },
	{ "tmpcopyup", COPY_UP },
	{ "sync", SUPERBLOCK },
	{ "async", SUPERBLOCK },
	{ "dirsync", SUPERBLOCK },
	{ "lazytime", SUPERBLOCK },
	{ "nolazytime", SUPERBLOCK },
	{ "mand", SUPERBLOCK },
	{ "nomand", SUPERBLOCK },
	{ "defaults", NOTHING },
	{ "iversion", NOTHING },
	{ "noiversion", NOTHING },
	{ "loud", NOTHING },
	{ "silent", NOTHING },
};

const char *mount_option_name(size_t index)
{
	if (index < ARRAY_LEN(known))
		return known[index].name;
	index -= ARRAY_LEN(known);
	return index < propagation_words.count ? propagation_words.words[index].name : NULL;
}

static const struct option *option_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (strcmp(known[i].name, name) == 0)
			return &known[i];
	return NULL;
}

static void apply(const struct option *option, struct mount_options *options)
{
	struct mount_attributes *attributes = option->recursive ? &options->all : &options->top;

	switch (option->effect) {
	case SET:
		attributes->set |= option->attribute;
		attributes->clear &= ~(uint64_t)option->attribute;
		break;
	case CLEAR:
		attributes->clear |= option->attribute;
		attributes->set &= ~(uint64_t)option->attribute;
		break;
	case CHOOSE_ATIME:
		attributes->clear |= MOUNT_ATTR__ATIME;
		attributes->set = (attributes->set & ~(uint64_t)MOUNT_ATTR__ATIME) | option->attribute;
		break;
	case LEAVE_ATIME:
		attributes->clear |= MOUNT_ATTR__ATIME;
		attributes->set &= ~(uint64_t)option->attribute;
		break;
	case BIND:
		options->bind = true;
		options->recursive |= option->recursive;
		break;
	case IDMAP:
		options->idmap = true;
		options->idmap_recursive = option->recursive;
		break;
	case REMOUNT:
		options->remount = true;
		break;
	case COPY_UP:
		options->copy_up = true;
		break;
	case SUPERBLOCK:
	case NOTHING:
		break;
	}
}

/* mount(2) joins options with commas, so one string may hold several. Quotes and backslashes protect a comma.
 */
static size_t option_length(const char *text)
{
	bool quoted = false;
	size_t length = 0;

	for (; text[length]; length++) {
		/* No option starts with a digit, but a list of nodes may go on with one: "mpol=bind:0,2". */
		if (text[length] == ',' && !quoted && !isdigit((unsigned char)text[length + 1]))
			break;
		if (text[length] == '"')
			quoted = !quoted;
		else if (text[length] == '\\' && text[length + 1])
			length++;
	}
	return length;
}

static int split_options(struct arena *arena, const struct strings *written, struct strings *each,
			 struct error *err)
{
	EACH(entry, *written)
		for (const char *text = *entry + strspn(*entry, ","); *text; text += strspn(text, ",")) {
			size_t length = option_length(text);

			if (each->len == MAX_MOUNT_OPTIONS)
				return FAIL(err, "has more than %d options", MAX_MOUNT_OPTIONS);
			VEC_PUSH(arena, each, text[length] ? arena_copy(arena, text, length) : text);
			text += length;
		}
	return 0;
}

/* A bind has no file system to refuse "RO" or "read-only", and would come out writable. */
static int check_spelling(struct arena *arena, const char *written, struct error *err)
{
	char *letters = arena_alloc(arena, strlen(written) + 1), *end = letters;

	for (const char *next = written; *next; next++)
		if (isalpha((unsigned char)*next))
			*end++ = (char)tolower((unsigned char)*next);

	const char *meant =
		text_equal(letters, "readonly") || text_equal(letters, "readonlytrue") ? "ro" : letters;
	if (option_named(meant) || word_named(&propagation_words, meant))
		return FAIL(err, "unknown option \"%.40s\"; did you mean \"%s\"?", written, meant);
	return 0;
}

static int check(const struct mount_spec *mount, const struct mount_options *options, struct error *err)
{
	if ((mount->uid_maps.len == 0) != (mount->gid_maps.len == 0))
		return FAIL(err, "uidMappings and gidMappings must be given together");
	if (options->bind && !options->remount && !mount->source)
		return FAIL(err, "a bind mount needs a source");
	if (!options->bind && !options->remount && !mount->type)
		return FAIL(err, "needs a type, or the option \"bind\" or \"rbind\"");
	if (options->copy_up && (options->bind || !text_equal(mount->type, "tmpfs")))
		return FAIL(err, "the option \"tmpcopyup\" applies only to a tmpfs");
	return 0;
}

int mount_options_parse(struct arena *arena, const struct mount_spec *mount, struct mount_options *options,
			struct error *err)
{
	struct strings each = { 0 };

	if (split_options(arena, &mount->options, &each, err) < 0)
		return -1;
	*options = (struct mount_options){
		.bind = text_equal(mount->type, "bind") || strings_contain(&each, "bind") ||
			strings_contain(&each, "rbind"),
		.idmap = mount->uid_maps.len > 0,
		.count = each.len,
	};
	EACH(name, each) {
		const struct word *propagation = word_named(&propagation_words, *name);
		const struct option *option = option_named(*name);

		if (propagation)
			options->propagation = propagation->value;
		else if (!option || (option->effect == SUPERBLOCK && !options->bind))
			VEC_PUSH(arena, &options->data, *name);
		else
			apply(option, options);
	}
	EACH(name, options->data)
		if (options->bind && check_spelling(arena, *name, err) < 0)
			return -1;
	return check(mount, options, err);
}
