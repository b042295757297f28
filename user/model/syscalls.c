// SPDX-License-Identifier: GPL-2.0
#include "model/syscalls.h"

/* clang-format off */
static const struct syscall syscalls[] = {
	{ "accept", "dxx" }, { "accept4", "dxxx" },
	{ "access", "sd" }, { "acct", "s" }, { "add_key", "ssxld" }, { "adjtimex", "x" },
	{ "alarm", "d" }, { "arch_prctl", "dx" }, { "bind", "dxd" }, { "bpf", "dxd" },
	{ "brk", "x" }, { "cachestat", "dxxx" }, { "capget", "xx" }, { "capset", "xx" },
	{ "chdir", "s" }, { "chmod", "so" }, { "chown", "sdd" }, { "chroot", "s" },
	{ "clock_adjtime", "dx" }, { "clock_getres", "dx" }, { "clock_gettime", "dx" },
	{ "clock_nanosleep", "dxxx" }, { "clock_settime", "dx" }, { "clone", "xxxxx" },
	{ "clone3", "xl" }, { "close", "d" }, { "close_range", "ddx" }, { "connect", "dxd" },
	{ "copy_file_range", "dxdxlx" }, { "creat", "so" }, { "delete_module", "xx" },
	{ "dup", "d" }, { "dup2", "dd" }, { "dup3", "ddx" }, { "epoll_create", "d" },
	{ "epoll_create1", "x" }, { "epoll_ctl", "dddx" }, { "epoll_pwait", "dxddxl" },
	{ "epoll_pwait2", "dxdxxl" }, { "epoll_wait", "dxdd" }, { "eventfd", "d" },
	{ "eventfd2", "dx" }, { "execve", "sxx" }, { "execveat", "dsxxx" }, { "exit", "d" },
	{ "exit_group", "d" }, { "faccessat", "dsd" }, { "faccessat2", "dsdx" },
	{ "fadvise64", "dlld" }, { "fallocate", "ddll" }, { "fanotify_init", "xx" },
	{ "fanotify_mark", "dxxds" }, { "fchdir", "d" }, { "fchmod", "do" }, { "fchmodat", "dso" },
	{ "fchmodat2", "dsox" }, { "fchown", "ddd" }, { "fchownat", "dsddx" }, { "fcntl", "ddx" },
	{ "fdatasync", "d" }, { "fgetxattr", "dsxl" }, { "finit_module", "dsx" },
	{ "flistxattr", "dxl" }, { "flock", "dd" }, { "fork", "" }, { "fremovexattr", "ds" },
	{ "fsconfig", "ddsxd" }, { "fsetxattr", "dsxlx" }, { "fsmount", "dxx" }, { "fsopen", "sx" },
	{ "fspick", "dsx" }, { "fstat", "dx", "newfstat" }, { "fstatfs", "dx" }, { "fsync", "d" },
	{ "ftruncate", "dl" }, { "futex", "xddxxd" }, { "futex_requeue", "xxdd" },
	{ "futex_wait", "xlxxxd" }, { "futex_waitv", "xdxxd" }, { "futex_wake", "xxdx" },
	{ "futimesat", "dsx" }, { "get_mempolicy", "xxlxx" }, { "get_robust_list", "dxx" },
	{ "getcpu", "xxx" }, { "getcwd", "xl" }, { "getdents", "dxd" }, { "getdents64", "dxd" },
	{ "getegid", "" }, { "geteuid", "" }, { "getgid", "" }, { "getgroups", "dx" },
	{ "getitimer", "dx" }, { "getpeername", "dxx" }, { "getpgid", "d" }, { "getpgrp", "" },
	{ "getpid", "" }, { "getppid", "" }, { "getpriority", "dd" }, { "getrandom", "xlx" },
	{ "getresgid", "xxx" }, { "getresuid", "xxx" }, { "getrlimit", "dx" },
	{ "getrusage", "dx" }, { "getsid", "d" }, { "getsockname", "dxx" },
	{ "getsockopt", "dddxx" }, { "gettid", "" }, { "gettimeofday", "xx" }, { "getuid", "" },
	{ "getxattr", "ssxl" }, { "getxattrat", "dsxsxl" }, { "init_module", "xls" },
	{ "inotify_add_watch", "dsx" }, { "inotify_init", "" }, { "inotify_init1", "x" },
	{ "inotify_rm_watch", "dd" }, { "io_cancel", "dxx" }, { "io_destroy", "d" },
	{ "io_getevents", "dllxx" }, { "io_pgetevents", "dllxxx" }, { "io_setup", "dx" },
	{ "io_submit", "dlx" }, { "io_uring_enter", "dddxxl" }, { "io_uring_register", "ddxd" },
	{ "io_uring_setup", "dx" }, { "ioctl", "dxx" }, { "ioperm", "lld" }, { "iopl", "d" },
	{ "ioprio_get", "dd" }, { "ioprio_set", "ddd" }, { "kcmp", "dddll" },
	{ "kexec_file_load", "ddlxx" }, { "kexec_load", "llxx" }, { "keyctl", "dxxxx" },
	{ "kill", "dd" }, { "landlock_add_rule", "ddxx" }, { "landlock_create_ruleset", "xlx" },
	{ "landlock_restrict_self", "dx" }, { "lchown", "sdd" }, { "lgetxattr", "ssxl" },
	{ "link", "ss" }, { "linkat", "dsdsx" }, { "listen", "dd" }, { "listmount", "xxlx" },
	{ "listxattr", "sxl" }, { "listxattrat", "dsxxl" }, { "llistxattr", "sxl" },
	{ "lremovexattr", "ss" }, { "lseek", "dld" }, { "lsetxattr", "ssxlx" },
	{ "lsm_get_self_attr", "dxxx" }, { "lsm_list_modules", "xxx" },
	{ "lsm_set_self_attr", "dxdx" }, { "lstat", "sx", "newlstat" }, { "madvise", "xld" },
	{ "map_shadow_stack", "xlx" }, { "mbind", "xllxlx" }, { "membarrier", "dxd" },
	{ "memfd_create", "sx" }, { "memfd_secret", "x" }, { "migrate_pages", "dlxx" },
	{ "mincore", "xlx" }, { "mkdir", "so" }, { "mkdirat", "dso" }, { "mknod", "sod" },
	{ "mknodat", "dsod" }, { "mlock", "xl" }, { "mlock2", "xlx" }, { "mlockall", "x" },
	{ "mmap", "xlxxdl" }, { "modify_ldt", "dxl" }, { "mount", "sssxx" },
	{ "mount_setattr", "dsxxl" }, { "move_mount", "dsdsx" }, { "move_pages", "dlxxxx" },
	{ "mprotect", "xlx" }, { "mq_getsetattr", "dxx" }, { "mq_notify", "dx" },
	{ "mq_open", "sxox" }, { "mq_timedreceive", "dxlxx" }, { "mq_timedsend", "dxldx" },
	{ "mq_unlink", "s" }, { "mremap", "xllxx" }, { "mseal", "xlx" }, { "msgctl", "ddx" },
	{ "msgget", "dd" }, { "msgrcv", "dxlld" }, { "msgsnd", "dxld" }, { "msync", "xlx" },
	{ "munlock", "xl" }, { "munlockall", "" }, { "munmap", "xl" },
	{ "name_to_handle_at", "dsxxx" }, { "nanosleep", "xx" }, { "newfstatat", "dsxx" },
	{ "open", "sxo" }, { "open_by_handle_at", "dxx" }, { "open_tree", "dsx" },
	{ "open_tree_attr", "dsxxl" }, { "openat", "dsxo" }, { "openat2", "dsxl" }, { "pause", "" },
	{ "perf_event_open", "xdddx" }, { "personality", "d" }, { "pidfd_getfd", "ddx" },
	{ "pidfd_open", "dx" }, { "pidfd_send_signal", "ddxx" }, { "pipe", "x" }, { "pipe2", "xx" },
	{ "pivot_root", "ss" }, { "pkey_alloc", "xl" }, { "pkey_free", "d" },
	{ "pkey_mprotect", "xlxd" }, { "poll", "xdd" }, { "ppoll", "xdxxl" }, { "prctl", "dxxxx" },
	{ "pread64", "dxll" }, { "preadv", "dxlll" }, { "preadv2", "dxlllx" },
	{ "prlimit64", "ddxx" }, { "process_madvise", "dxldx" }, { "process_mrelease", "dx" },
	{ "process_vm_readv", "dxlxlx" }, { "process_vm_writev", "dxlxlx" },
	{ "pselect6", "dxxxxx" }, { "ptrace", "llxl" }, { "pwrite64", "dxll" },
	{ "pwritev", "dxlll" }, { "pwritev2", "dxlllx" }, { "quotactl", "dsdx" },
	{ "quotactl_fd", "dddx" }, { "read", "dxl" }, { "readahead", "dll" }, { "readlink", "sxd" },
	{ "readlinkat", "dsxd" }, { "readv", "dxl" }, { "reboot", "dddx" },
	{ "recvfrom", "dxlxxx" }, { "recvmmsg", "dxdxx" }, { "recvmsg", "dxx" },
	{ "remap_file_pages", "xlxlx" }, { "removexattr", "ss" }, { "removexattrat", "dsxs" },
	{ "rename", "ss" }, { "renameat", "dsds" }, { "renameat2", "dsdsx" },
	{ "request_key", "sssd" }, { "restart_syscall", "" }, { "rmdir", "s" }, { "rseq", "xdxd" },
	{ "rt_sigaction", "dxxl" }, { "rt_sigpending", "xl" }, { "rt_sigprocmask", "dxxl" },
	{ "rt_sigqueueinfo", "ddx" }, { "rt_sigreturn", "" }, { "rt_sigsuspend", "xl" },
	{ "rt_sigtimedwait", "xxxl" }, { "rt_tgsigqueueinfo", "dddx" },
	{ "sched_get_priority_max", "d" }, { "sched_get_priority_min", "d" },
	{ "sched_getaffinity", "ddx" }, { "sched_getattr", "dxdx" }, { "sched_getparam", "dx" },
	{ "sched_getscheduler", "d" }, { "sched_rr_get_interval", "dx" },
	{ "sched_setaffinity", "ddx" }, { "sched_setattr", "dxx" }, { "sched_setparam", "dx" },
	{ "sched_setscheduler", "ddx" }, { "sched_yield", "" }, { "seccomp", "dxx" },
	{ "select", "dxxxx" }, { "semctl", "dddx" }, { "semget", "ddd" }, { "semop", "dxd" },
	{ "semtimedop", "dxdx" }, { "sendfile", "ddxl", "sendfile64" }, { "sendmmsg", "dxdx" },
	{ "sendmsg", "dxx" }, { "sendto", "dxlxxd" }, { "set_mempolicy", "dxl" },
	{ "set_mempolicy_home_node", "xllx" }, { "set_robust_list", "xl" },
	{ "set_tid_address", "x" }, { "setdomainname", "xd" }, { "setfsgid", "d" },
	{ "setfsuid", "d" }, { "setgid", "d" }, { "setgroups", "dx" }, { "sethostname", "xd" },
	{ "setitimer", "dxx" }, { "setns", "dx" }, { "setpgid", "dd" }, { "setpriority", "ddd" },
	{ "setregid", "dd" }, { "setresgid", "ddd" }, { "setresuid", "ddd" }, { "setreuid", "dd" },
	{ "setrlimit", "dx" }, { "setsid", "" }, { "setsockopt", "dddxd" },
	{ "settimeofday", "xx" }, { "setuid", "d" }, { "setxattr", "ssxlx" },
	{ "setxattrat", "dsxsxl" }, { "shmat", "dxd" }, { "shmctl", "ddx" }, { "shmdt", "x" },
	{ "shmget", "dld" }, { "shutdown", "dd" }, { "sigaltstack", "xx" }, { "signalfd", "dxx" },
	{ "signalfd4", "dxxx" }, { "socket", "ddx" }, { "socketpair", "ddxx" },
	{ "splice", "dxdxlx" }, { "stat", "sx", "newstat" }, { "statfs", "sx" },
	{ "statmount", "xxlx" }, { "statx", "dsxxx" }, { "swapoff", "s" }, { "swapon", "sx" },
	{ "symlink", "ss" }, { "symlinkat", "sds" }, { "sync", "" }, { "sync_file_range", "dllx" },
	{ "syncfs", "d" }, { "sysfs", "dxx" }, { "sysinfo", "x" }, { "syslog", "dxd" },
	{ "tee", "ddlx" }, { "tgkill", "ddd" }, { "time", "x" }, { "timer_create", "dxx" },
	{ "timer_delete", "d" }, { "timer_getoverrun", "d" }, { "timer_gettime", "dx" },
	{ "timer_settime", "dxxx" }, { "timerfd_create", "dx" }, { "timerfd_gettime", "dx" },
	{ "timerfd_settime", "dxxx" }, { "times", "x" }, { "tkill", "dd" }, { "truncate", "sl" },
	{ "umask", "x" }, { "umount2", "sx", "umount" }, { "uname", "x", "newuname" },
	{ "unlink", "s" }, { "unlinkat", "dsx" }, { "unshare", "x" }, { "userfaultfd", "x" },
	{ "ustat", "dx" }, { "utime", "sx" }, { "utimensat", "dsxx" }, { "utimes", "sx" },
	{ "vfork", "" }, { "vhangup", "" }, { "vmsplice", "dxlx" }, { "wait4", "dxxx" },
	{ "waitid", "ddxxx" }, { "write", "dxl" }, { "writev", "dxl" },
};
/* clang-format on */

const struct syscall *syscall_by_name(const char *name)
{
	for (const struct syscall *it = syscalls; it < syscalls + ARRAY_SIZE(syscalls); it++)
		if ((*it->name == *name && strcmp(it->name, name) == 0) ||
		    (it->function && strcmp(it->function, name) == 0))
			return it;
	return NULL;
}

const char *syscall_args(const char *name)
{
	const struct syscall *known = syscall_by_name(name);

	return known ? known->args : "xxxxxx";
}

u32 syscall_strings(const char *name)
{
	const char *args = syscall_args(name);
	u32 strings = 0;

	for (int i = 0; args[i]; i++)
		strings |= (args[i] == 's') << i;
	return strings;
}
