AC_INIT([sbx], [0.1.0])
AC_CONFIG_SRCDIR([runtime/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_RANLIB
AM_PROG_AR
AC_PROG_LN_S

PKG_CHECK_MODULES([LIBSECCOMP], [libseccomp >= 2.5.0])
PKG_CHECK_MODULES([LIBCAP], [libcap])
PKG_CHECK_MODULES([LIBMNL], [libmnl])
PKG_CHECK_MODULES([YAJL], [yajl >= 2.1.0])
dnl Only the headers: the library is loaded when the systemd driver is asked for.
PKG_CHECK_MODULES([LIBSYSTEMD], [libsystemd])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef"
WARNING_CFLAGS="$WARNING_CFLAGS -Wno-missing-field-initializers"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make every warning an error])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
