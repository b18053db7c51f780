#include "runtime/linux/image.h"

#include "runtime/base/vec.h"
#include "runtime/linux/process.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* A sanitizer wants the symbols, and guards the gaps between variables. On arm64, remapping would lose BTI.
 */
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

typedef ElfW(Phdr) segment_t;

struct segments {
	const segment_t *at;
	size_t len;
};

static struct segments own_segments(void)
{
	const ElfW(Ehdr) *header = (const void *)program_start;

	return (struct segments){ (const void *)(program_start + header->e_phoff), header->e_phnum };
}

size_t image_size(bool executed)
{
	struct segments segments = own_segments();
	size_t size = SANITIZED ? SSIZE_MAX : 0;

	EACH(segment, segments)
		if (segment->p_type == PT_LOAD && (executed || !(segment->p_flags & PF_W)))
			size = MAX(size, segment->p_offset + segment->p_filesz);
	return size;
}

/* The whole pages that hold the first size bytes of a segment. */
struct pages {
	char *start;
	size_t length;
	off_t offset;
};

static struct pages pages_of(const segment_t *segment, size_t size)
{
	struct segments segments = own_segments();
	size_t page = getauxval(AT_PAGESZ), slack = segment->p_vaddr % page, base = SIZE_MAX;

	EACH(other, segments)
		if (other->p_type == PT_LOAD)
			base = MIN(base, other->p_vaddr);
	return (struct pages){ program_start + (segment->p_vaddr - base) - slack, roundup(slack + size, page),
			       (off_t)(segment->p_offset - slack) };
}

static bool move_to_plain_memory(struct pages pages)
{
	void *moved = mmap(NULL, pages.length, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	return moved != MAP_FAILED &&
	       mremap(memcpy(moved, pages.start, pages.length), pages.length, pages.length,
		      MREMAP_MAYMOVE | MREMAP_FIXED, pages.start) != MAP_FAILED;
}

/* Variables have changed since they were loaded, so no copy of the file can stand in for them. */
static bool detach_variables(void)
{
	struct segments segments = own_segments();
	size_t page = getauxval(AT_PAGESZ);

	EACH(segment, segments)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) &&
		    !move_to_plain_memory(pages_of(segment, segment->p_filesz)))
			return false;
	/* What turned read-only after linking does so again, but for a last page that it only shares. */
	EACH(segment, segments) {
		struct pages pages = pages_of(segment, segment->p_memsz);
		size_t shared = (segment->p_vaddr + segment->p_memsz) % page ? page : 0;

		if (segment->p_type == PT_GNU_RELRO &&
		    mprotect(pages.start, pages.length - shared, PROT_READ) < 0)
			return false;
	}
	return true;
}

/* The call sets the whole layout of the process, so all but the file is given as it is. */
static bool set_executable(int file, struct prctl_mm_map *layout)
{
	layout->brk = (uintptr_t)sbrk(0);
	layout->exe_fd = (unsigned)file;
	return prctl(PR_SET_MM, PR_SET_MM_MAP, layout, sizeof(*layout), 0) == 0;
}

bool image_prepare(int own, struct prctl_mm_map *layout)
{
	struct process_stat stat;
	struct error ignored;

	if (!REPLACEABLE || geteuid() != 0 || process_stat_read(getpid(), &stat, &ignored) < 0)
		return false;
	*layout = (struct prctl_mm_map){
		.start_code = stat.field[26],
		.end_code = stat.field[27],
		.start_stack = stat.field[28],
		.start_data = stat.field[45],
		.end_data = stat.field[46],
		.start_brk = stat.field[47],
		.arg_start = stat.field[48],
		.arg_end = stat.field[49],
		.env_start = stat.field[50],
		.env_end = stat.field[51],
	};
	/* The kernel's last objection, after every check of rights, is that the old file is still mapped. */
	return !set_executable(own, layout) && errno == EBUSY && detach_variables();
}

bool image_replace(int copy, struct prctl_mm_map *layout)
{
	struct segments segments = own_segments();

	EACH(segment, segments) {
		struct pages pages = pages_of(segment, segment->p_filesz);
		int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);

		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
		    mmap(pages.start, pages.length, protection, MAP_PRIVATE | MAP_FIXED, copy,
			 pages.offset) == MAP_FAILED)
			return false;
	}
	return set_executable(copy, layout);
}
