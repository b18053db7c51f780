#include "runtime/linux/image.h"

#include "runtime/base/vec.h"
#include "runtime/linux/process.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A sanitizer wants the symbols, and guards the bytes between variables. On arm64, new mappings would lose
 * BTI. */
#ifdef __SANITIZE_ADDRESS__
#define SANITIZED true
#else
#define SANITIZED false
#endif
#ifdef __x86_64__
#define REPLACEABLE (!SANITIZED)
#else
#define REPLACEABLE false
#endif

/* The linker's name for the first byte of the program, which is the ELF header. */
extern char program_start[] __asm__("__ehdr_start");

struct segments {
	const ElfW(Phdr) * at;
	size_t len;
};

static struct segments own_segments(void)
{
	const ElfW(Ehdr) *header = (const void *)program_start;

	return (struct segments){ (const void *)(program_start + header->e_phoff), header->e_phnum };
}

size_t image_size(void)
{
	struct segments segments = own_segments();
	size_t size = SANITIZED ? SSIZE_MAX : 0;

	EACH(segment, segments)
		size = MAX(size, segment->p_offset + segment->p_filesz);
	return size;
}

/* Code and constants come from the copy. Variables have changed since, so they move to plain memory. */
static bool remap(const ElfW(Phdr) * segment, char *start, size_t length, off_t offset, int copy)
{
	int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);

	if (!(segment->p_flags & PF_W))
		return mmap(start, length, protection, MAP_PRIVATE | MAP_FIXED, copy, offset) != MAP_FAILED;

	void *moved =
		mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	return moved != MAP_FAILED && mremap(memcpy(moved, start, length), length, length,
					     MREMAP_MAYMOVE | MREMAP_FIXED, start) != MAP_FAILED;
}

static bool remap_segments(int copy)
{
	struct segments segments = own_segments();
	size_t page = getauxval(AT_PAGESZ);
	const ElfW(Phdr) *first = NULL;

	/* The loaded segments come first in the table, and then the part that turns read-only after linking.
	 */
	EACH(segment, segments) {
		if (segment->p_type != PT_LOAD && segment->p_type != PT_GNU_RELRO)
			continue;
		first = first ? first : segment;

		size_t slack = segment->p_vaddr % page, length = slack + segment->p_filesz;
		char *start = program_start + (segment->p_vaddr - first->p_vaddr) - slack;
		if (segment->p_type == PT_LOAD
			    ? !remap(segment, start, roundup(length, page),
				     (off_t)(segment->p_offset - slack), copy)
			    : mprotect(start, (slack + segment->p_memsz) / page * page, PROT_READ) < 0)
			return false;
	}
	return true;
}

bool image_replace(int copy)
{
	struct process_stat stat;
	struct error ignored;

	/* The kernel lets go of the old file only once nothing maps it. */
	if (!REPLACEABLE || geteuid() != 0 || process_stat_read(getpid(), &stat, &ignored) < 0 ||
	    !remap_segments(copy))
		return false;

	/* The call sets the whole layout of the process, so all but the file is given as it is. */
	struct prctl_mm_map layout = {
		.start_code = stat.field[26],
		.end_code = stat.field[27],
		.start_stack = stat.field[28],
		.start_data = stat.field[45],
		.end_data = stat.field[46],
		.start_brk = stat.field[47],
		.brk = (uintptr_t)sbrk(0),
		.arg_start = stat.field[48],
		.arg_end = stat.field[49],
		.env_start = stat.field[50],
		.env_end = stat.field[51],
		.exe_fd = (unsigned)copy,
	};
	return prctl(PR_SET_MM, PR_SET_MM_MAP, &layout, sizeof(layout), 0) == 0;
}
