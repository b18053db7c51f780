AC_INIT([sbx], [0.2.0])
AC_CONFIG_SRCDIR([runtime/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl Every start maps the whole program, and little of its time goes to computing. So small is fast.
: ${CFLAGS="-g -Os"}
AC_PROG_CC
AC_PROG_RANLIB
AM_PROG_AR
AC_PROG_LN_S

AC_MSG_CHECKING([for glibc 2.34 or later])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <limits.h>
#if !defined __GLIBC__ || __GLIBC__ == 2 && __GLIBC_MINOR__ < 34
#error another C library
#endif
]])], [AC_MSG_RESULT([yes])], [
	AC_MSG_RESULT([no])
	AC_MSG_ERROR([sbx needs glibc 2.34 or later, and does not build with musl or another C library])])
AH_BOTTOM([#include "runtime/base/compat.h"])

PKG_CHECK_MODULES([LIBSECCOMP], [libseccomp >= 2.5.0])
PKG_CHECK_MODULES([LIBCAP], [libcap])
PKG_CHECK_MODULES([LIBMNL], [libmnl])
PKG_CHECK_MODULES([LIBARCHIVE], [libarchive])
PKG_CHECK_MODULES([YAJL], [yajl >= 2.1.0])
dnl For sbx-image alone.
PKG_CHECK_MODULES([IMAGE], [libcrypto], [have_images=yes],
	[AC_MSG_WARN([OpenSSL is missing, so --image will be refused])])
AM_CONDITIONAL([HAVE_IMAGES], [test "$have_images" = yes])

dnl Loading a shared library costs each start more than carrying one as small as these.
AC_ARG_ENABLE([embedded-libs],
	[AS_HELP_STRING([--disable-embedded-libs], [link sbx and its libraries dynamically, as distributions do])])
AC_DEFUN([SBX_EMBED], [
	saved_LIBS=$LIBS saved_CFLAGS=$CFLAGS
	LIBS="-l:$2 $LIBS" CFLAGS="$CFLAGS -fPIE -pie"
	AS_IF([test "$enable_embedded_libs" != no], [AC_LINK_IFELSE([AC_LANG_CALL([], [$3])], [$1=-l:$2])])
	LIBS=$saved_LIBS CFLAGS=$saved_CFLAGS])
SBX_EMBED([LIBSECCOMP_LIBS], [libseccomp.a], [seccomp_init])
SBX_EMBED([LIBCAP_LIBS], [libcap.a], [cap_init])
SBX_EMBED([YAJL_LIBS], [libyajl_s.a], [yajl_alloc])

dnl Only the headers: the library is loaded when the systemd driver is asked for.
PKG_CHECK_MODULES([LIBSYSTEMD], [libsystemd])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

dnl For sbx-proxy alone. Debian 12 packages llhttp as sources, and later releases as a library.
PKG_CHECK_EXISTS([libllhttp], [llhttp=libllhttp],
	[AS_IF([test -e /usr/share/llhttp/llhttp.c], [LLHTTP_SOURCES=/usr/share/llhttp], [llhttp=libllhttp])])
PKG_CHECK_MODULES([PROXY], [openssl >= 3 libidn2 $llhttp], [have_proxy=yes],
	[AC_MSG_WARN([OpenSSL 3, libidn2 or llhttp is missing, so --allow-domain and --secret will be refused])])
AS_IF([test -n "$LLHTTP_SOURCES"], [PROXY_CFLAGS="$PROXY_CFLAGS -isystem /usr/share/include/llhttp"])
AC_SUBST([LLHTTP_SOURCES])
AM_CONDITIONAL([HAVE_PROXY], [test "$have_proxy" = yes])
AM_CONDITIONAL([HAVE_LLHTTP_SOURCES], [test -n "$LLHTTP_SOURCES"])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef"
WARNING_CFLAGS="$WARNING_CFLAGS -Wno-missing-field-initializers"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make every warning an error])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

dnl SBX_TRY_FLAG(VARIABLE, FLAG): appends a flag that the compiler and the linker take without a word.
AC_DEFUN([SBX_TRY_FLAG], [
	AC_MSG_CHECKING([whether $CC takes $2])
	saved_CFLAGS=$CFLAGS
	CFLAGS="-Werror $$1 $2 $CFLAGS"
	AC_LINK_IFELSE([AC_LANG_SOURCE([[
#include <stdlib.h>
int main(void) { return 0; }
	]])], [$1="$$1 $2" taken=yes], [taken=no])
	AC_MSG_RESULT([$taken])
	CFLAGS=$saved_CFLAGS])

dnl Debuggers still get the unwind tables from -g.
SBX_TRY_FLAG([SIZE_CFLAGS], [-fno-asynchronous-unwind-tables])
AC_SUBST([SIZE_CFLAGS])

AC_ARG_ENABLE([hardening], [AS_HELP_STRING([--disable-hardening], [add no hardening flags to the compiler's own])])
AS_IF([test "$enable_hardening" != no], [
	SBX_TRY_FLAG([HARDENING_CFLAGS], [-fPIE])
	SBX_TRY_FLAG([HARDENING_CFLAGS], [-fstack-protector-strong])
	SBX_TRY_FLAG([HARDENING_CFLAGS], [-fstack-clash-protection])
	SBX_TRY_FLAG([HARDENING_CFLAGS], [-fcf-protection=full])
	SBX_TRY_FLAG([HARDENING_CFLAGS], [-mbranch-protection=standard])
	SBX_TRY_FLAG([HARDENING_LDFLAGS], [-fPIE -pie])
	SBX_TRY_FLAG([HARDENING_LDFLAGS], [[-Wl,-z,relro,-z,now,-z,noexecstack]])
	dnl glibc warns of level 3 where the compiler has only level 2, as GCC 11 does.
	AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if !defined __OPTIMIZE__ || defined _FORTIFY_SOURCE || defined __SANITIZE_ADDRESS__
#error fortifying needs an optimiser, is on already, or would hide calls from the sanitizer
#endif
	]])], [
		SBX_TRY_FLAG([HARDENING_CFLAGS], [-D_FORTIFY_SOURCE=3])
		AS_IF([test "$taken" = no], [SBX_TRY_FLAG([HARDENING_CFLAGS], [-D_FORTIFY_SOURCE=2])])])])
AC_SUBST([HARDENING_CFLAGS])
AC_SUBST([HARDENING_LDFLAGS])

dnl With every archive at hand, sbx is static and saves the loader's millisecond at each start. It still lies at a
dnl random address. A sanitizer needs the loader.
AS_CASE(["$enable_hardening $CC $CFLAGS $LIBSECCOMP_LIBS $LIBCAP_LIBS $YAJL_LIBS"],
	[no\ *|*-fsanitize*], [],
	[*libseccomp.a*libcap.a*libyajl_s.a], [SBX_TRY_FLAG([STATIC_LDFLAGS], [-fPIE -static-pie])])
dnl glibc crashes at the start of such a program if it has a run path, which some toolchains add unasked.
AS_IF([test -n "$STATIC_LDFLAGS"], [
	AC_CHECK_TOOL([READELF], [readelf], [readelf])
	AC_MSG_CHECKING([whether a static program has no run path])
	saved_LDFLAGS=$LDFLAGS
	LDFLAGS="$STATIC_LDFLAGS $LDFLAGS"
	tags=
	AC_LINK_IFELSE([AC_LANG_PROGRAM()], [tags=$($READELF --dynamic conftest$EXEEXT)])
	AS_CASE([$tags], [''|*RPATH*|*RUNPATH*], [plain=no STATIC_LDFLAGS=], [plain=yes])
	AC_MSG_RESULT([$plain])
	LDFLAGS=$saved_LDFLAGS])
AC_SUBST([STATIC_LDFLAGS])
AM_CONDITIONAL([STATIC_RUNTIME], [test -n "$STATIC_LDFLAGS"])

AC_CHECK_PROG([SCDOC], [scdoc], [scdoc])
AS_IF([test -z "$SCDOC"], [AC_MSG_WARN([scdoc is missing, so no manual pages will be installed])])
AM_CONDITIONAL([HAVE_SCDOC], [test -n "$SCDOC"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
