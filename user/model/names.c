// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <strings.h>

#include "model/names.h"

#define E(name) [name] = #name

/* clang-format off */
static const char *const errno_names[] = {
	E(EPERM), E(ENOENT), E(ESRCH), E(EINTR), E(EIO), E(ENXIO), E(E2BIG), E(ENOEXEC), E(EBADF),
	E(ECHILD), E(EAGAIN), E(ENOMEM), E(EACCES), E(EFAULT), E(ENOTBLK), E(EBUSY), E(EEXIST),
	E(EXDEV), E(ENODEV), E(ENOTDIR), E(EISDIR), E(EINVAL), E(ENFILE), E(EMFILE), E(ENOTTY),
	E(ETXTBSY), E(EFBIG), E(ENOSPC), E(ESPIPE), E(EROFS), E(EMLINK), E(EPIPE), E(EDOM),
	E(ERANGE), E(EDEADLK), E(ENAMETOOLONG), E(ENOLCK), E(ENOSYS), E(ENOTEMPTY), E(ELOOP),
	E(ENOMSG), E(EIDRM), E(ECHRNG), E(EL2NSYNC), E(EL3HLT), E(EL3RST), E(ELNRNG), E(EUNATCH),
	E(ENOCSI), E(EL2HLT), E(EBADE), E(EBADR), E(EXFULL), E(ENOANO), E(EBADRQC), E(EBADSLT),
	E(EBFONT), E(ENOSTR), E(ENODATA), E(ETIME), E(ENOSR), E(ENONET), E(ENOPKG), E(EREMOTE),
	E(ENOLINK), E(EADV), E(ESRMNT), E(ECOMM), E(EPROTO), E(EMULTIHOP), E(EDOTDOT), E(EBADMSG),
	E(EOVERFLOW), E(ENOTUNIQ), E(EBADFD), E(EREMCHG), E(ELIBACC), E(ELIBBAD), E(ELIBSCN),
	E(ELIBMAX), E(ELIBEXEC), E(EILSEQ), E(ERESTART), E(ESTRPIPE), E(EUSERS), E(ENOTSOCK),
	E(EDESTADDRREQ), E(EMSGSIZE), E(EPROTOTYPE), E(ENOPROTOOPT), E(EPROTONOSUPPORT),
	E(ESOCKTNOSUPPORT), E(EOPNOTSUPP), E(EPFNOSUPPORT), E(EAFNOSUPPORT), E(EADDRINUSE),
	E(EADDRNOTAVAIL), E(ENETDOWN), E(ENETUNREACH), E(ENETRESET), E(ECONNABORTED), E(ECONNRESET),
	E(ENOBUFS), E(EISCONN), E(ENOTCONN), E(ESHUTDOWN), E(ETOOMANYREFS), E(ETIMEDOUT),
	E(ECONNREFUSED), E(EHOSTDOWN), E(EHOSTUNREACH), E(EALREADY), E(EINPROGRESS), E(ESTALE),
	E(EUCLEAN), E(ENOTNAM), E(ENAVAIL), E(EISNAM), E(EREMOTEIO), E(EDQUOT), E(ENOMEDIUM),
	E(EMEDIUMTYPE), E(ECANCELED), E(ENOKEY), E(EKEYEXPIRED), E(EKEYREVOKED), E(EKEYREJECTED),
	E(EOWNERDEAD), E(ENOTRECOVERABLE), E(ERFKILL), E(EHWPOISON),
	/* The kernel keeps these from user space, but its functions return them. */
	[512] = "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",
	"ERESTART_RESTARTBLOCK", "EPROBE_DEFER", "EOPENSTALE", "ENOPARAM",
	[521] = "EBADHANDLE", "ENOTSYNC", "EBADCOOKIE", "ENOTSUPP", "ETOOSMALL", "ESERVERFAULT",
	"EBADTYPE", "EJUKEBOX", "EIOCBQUEUED", "ERECALLCONFLICT", "ENOGRACE",
};
/* clang-format on */

const char *errno_name(unsigned int error)
{
	return error < ARRAY_SIZE(errno_names) ? errno_names[error] : NULL;
}

unsigned int errno_by_name(const char *name)
{
	for (unsigned int error = 1; error < ARRAY_SIZE(errno_names); error++)
		if (errno_names[error] && strcasecmp(name, errno_names[error]) == 0)
			return error;
	if (strcasecmp(name, "EWOULDBLOCK") == 0)
		return EWOULDBLOCK;
	return strcasecmp(name, "ENOTSUP") == 0 ? ENOTSUP : 0;
}

const char *trigger_name(unsigned int trigger)
{
	static const char *const names[] = { "auto",	   "kprobe", "ftrace",
					     "breakpoint", "step",   "tracepoint" };

	return trigger < ARRAY_SIZE(names) ? names[trigger] : "unknown";
}

const char *detach_reason_name(unsigned int reason)
{
	static const char *const names[] = {
		[LBRCAP_REASON_UNLOADED] = "unloaded",	 [LBRCAP_REASON_OVERLOAD] = "overload",
		[LBRCAP_REASON_LIVEPATCH] = "livepatch", [LBRCAP_REASON_DISARMED] = "disarmed",
		[LBRCAP_REASON_SHADOWED] = "shadowed",	 [LBRCAP_REASON_INIT_OVER] = "init_over",
	};

	return reason < ARRAY_SIZE(names) && names[reason] ? names[reason] : "other";
}

char *lbr_name(const struct lbrcap_lbr *lbr)
{
	static const char *const names[] = {
		"none", [LBRCAP_LBR_INTEL_ARCH] = "intel-arch", [LBRCAP_LBR_AMD_V2] = "amd-v2"
	};

	if (lbr->kind == LBRCAP_LBR_INTEL)
		return xprintf("intel-format-%u", lbr->format);
	return xstrdup(lbr->kind < ARRAY_SIZE(names) ? names[lbr->kind] : "unknown");
}
