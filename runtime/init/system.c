/*
 * What a C library would give. The entry point hands init_main the stack: argc, the arguments, the variables.
 */
#include "runtime/init/init.h"

#include <stdarg.h>

#define HIGHEST_ERRNO 4095

/* The kernel takes the arguments in registers, which the second routine of each pair moves into place. */
#if defined(__x86_64__)
__asm__(".text\n.globl _start\n_start: mov %rsp, %rdi\n call init_main\n"
	"enter_kernel: mov %rdi, %rax\n mov %rsi, %r11\n mov (%r11), %rdi\n mov 8(%r11), %rsi\n mov "
	"16(%r11), %rdx\n"
	"mov 24(%r11), %r10\n mov 32(%r11), %r8\n mov 40(%r11), %r9\n syscall\n ret\n");
#else
__asm__(".text\n.globl _start\n_start: mov x0, sp\n bl init_main\n"
	"enter_kernel: mov x8, x0\n ldp x4, x5, [x1, 32]\n ldp x2, x3, [x1, 16]\n ldp x0, x1, [x1]\n svc 0\n "
	"ret\n");
#endif
__attribute__((visibility("hidden"))) long enter_kernel(long number, const long arguments[6]);

int *__errno_location(void)
{
	static int code;

	return &code;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's headers declare these. */
long syscall(long number, ...)
{
	long arguments[6];
	va_list list;

	va_start(list, number);
	for (size_t i = 0; i < ARRAY_LEN(arguments); i++)
		arguments[i] = va_arg(list, long);
	va_end(list);

	long result = enter_kernel(number, arguments);
	if (result >= 0 || result < -HIGHEST_ERRNO)
		return result;
	errno = (int)-result;
	return -1;
}

void _exit(int status)
{
	for (;;)
		syscall(SYS_exit_group, status);
}

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
	while (size-- > 0)
		((volatile char *)to)[size] = ((const char *)from)[size];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	while (size-- > 0)
		((volatile char *)to)[size] = (char)byte;
	return to;
}

size_t strlen(const char *text)
{
	size_t length = 0;

	while (((const volatile char *)text)[length])
		length++;
	return length;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
