# SPDX-License-Identifier: GPL-2.0
"""The check that refuses each call of tests/vm/guest/failures.c, in Linux 6.1.

The cases are model-labelled from the kernel's source, before lbrcap was run on them. The check is
the condition that chooses the error, in the function that makes the error. Patterns stand in for
line numbers, which move with each point release.
"""

from typing import NamedTuple


class Label(NamedTuple):
    case: str
    syscall: str  # as in __x64_sys_NAME
    errno: str
    file: str
    function: str
    check: str  # a part of the condition's first line
    via: str = ""  # the call that it tests, which holds the branch if it is inlined
    after: str = ""  # an earlier line, if the patterns occur more than once


LABELS = [
    # Mounts, paths and open files
    Label("mount_type", "mount", "ENODEV", "fs/namespace.c", "do_new_mount", "if (!type)"),
    Label("mount_option", "mount", "EINVAL", "fs/fs_parser.c", "fs_param_is_enum", "if (!c)",
          via="__lookup_constant("),
    Label("mount_on_file", "mount", "ENOTDIR", "fs/namespace.c", "graft_tree", "if (d_is_dir("),
    Label("umount_plain", "umount", "EINVAL", "fs/namespace.c", "can_umount", "mnt_root)"),
    Label("umount_busy", "umount", "EBUSY", "fs/namespace.c", "do_umount",
          "propagate_mount_busy("),
    Label("open_missing", "openat", "ENOENT", "fs/namei.c", "traverse_mounts",
          "d_flags_negative("),
    Label("open_exclusive", "openat", "EEXIST", "fs/namei.c", "do_open", "O_EXCL"),
    Label("open_folder", "openat", "EISDIR", "fs/namei.c", "may_open", "& MAY_WRITE"),
    Label("open_no_folder", "openat", "ENOTDIR", "fs/namei.c", "do_open", "LOOKUP_DIRECTORY"),
    Label("open_denied", "openat", "EACCES", "fs/namei.c", "generic_permission",
          "if (capable_wrt", after="S_IXUGO"),
    Label("mkdir_exists", "mkdir", "EEXIST", "fs/namei.c", "filename_create", "d_is_positive("),
    Label("rmdir_full", "rmdir", "ENOTEMPTY", "fs/libfs.c", "simple_rmdir", "simple_empty("),
    Label("unlink_folder", "unlink", "EISDIR", "fs/namei.c", "may_delete", "else if (d_is_dir("),
    Label("rename_across", "rename", "EXDEV", "fs/namei.c", "do_renameat2", "!= new_path.mnt"),
    Label("readlink_file", "readlink", "EINVAL", "fs/stat.c", "do_readlinkat", "d_is_symlink("),
    Label("getcwd_short", "getcwd", "ERANGE", "fs/d_path.c", "getcwd", "len > size"),
    Label("fstat_fault", "newfstat", "EFAULT", "fs/stat.c", "cp_new_stat", "copy_to_user("),
    Label("read_closed", "read", "EBADF", "fs/read_write.c", "ksys_read", "if (f.file)"),
    Label("read_empty", "read", "EAGAIN", "fs/pipe.c", "pipe_read", "O_NONBLOCK"),
    Label("read_eventfd", "read", "EINVAL", "fs/eventfd.c", "eventfd_read", "< sizeof("),
    Label("write_readonly", "write", "EBADF", "fs/read_write.c", "vfs_write", "& FMODE_WRITE"),
    Label("write_no_reader", "write", "EPIPE", "fs/pipe.c", "pipe_write", "!pipe->readers"),
    Label("lseek_pipe", "lseek", "ESPIPE", "fs/read_write.c", "vfs_llseek", "FMODE_LSEEK"),
    Label("lseek_negative", "lseek", "EINVAL", "fs/read_write.c", "vfs_setpos", "offset < 0"),
    Label("truncate_rdonly", "ftruncate", "EINVAL", "fs/open.c", "do_sys_ftruncate", "S_ISREG("),
    Label("dup3_same", "dup3", "EINVAL", "fs/file.c", "ksys_dup3", "oldfd == newfd"),
    Label("flock_held", "flock", "EAGAIN", "fs/locks.c", "flock_lock_inode", "& FL_SLEEP",
          via="flock_locks_conflict("),
    Label("fcntl_sealed", "fcntl", "EPERM", "mm/memfd.c", "memfd_add_seals", "& F_SEAL_SEAL"),
    Label("ioctl_no_tty", "ioctl", "ENOTTY", "fs/ioctl.c", "vfs_ioctl", "== -ENOIOCTLCMD"),
    Label("epoll_file", "epoll_ctl", "EPERM", "fs/eventpoll.c", "do_epoll_ctl", "file_can_poll("),
    Label("inotify_unknown", "inotify_rm_watch", "EINVAL", "fs/notify/inotify/inotify_user.c",
          "inotify_rm_watch", "!i_mark", via="inotify_idr_find("),

    # Sockets
    Label("socket_family", "socket", "EAFNOSUPPORT", "net/socket.c", "__sock_create", "if (!pf)"),
    Label("socket_raw", "socket", "EPERM", "net/ipv4/af_inet.c", "inet_create", "== SOCK_RAW &&"),
    Label("bind_in_use", "bind", "EADDRINUSE", "net/ipv4/udp.c", "udp_lib_get_port",
          "if (udp_lib_lport_inuse("),
    Label("bind_foreign", "bind", "EADDRNOTAVAIL", "net/ipv4/af_inet.c", "__inet_bind",
          "inet_addr_valid_or_nonlocal("),
    Label("bind_low_port", "bind", "EACCES", "net/ipv4/af_inet.c", "__inet_bind",
          "BIND_NO_CAP_NET_BIND_SERVICE"),
    Label("bind_short", "bind", "EINVAL", "net/ipv4/af_inet.c", "inet_bind", "addr_len <"),
    Label("listen_file", "listen", "ENOTSOCK", "net/socket.c", "sockfd_lookup_light",
          "likely(sock)", via="sock_from_file("),
    Label("accept_idle", "accept", "EINVAL", "net/ipv4/inet_connection_sock.c", "inet_csk_accept",
          "!= TCP_LISTEN"),
    Label("connect_nobody", "connect", "ECONNREFUSED", "net/unix/af_unix.c", "unix_find_abstract",
          "if (!sk)", via="unix_find_socket_byname("),
    Label("send_nowhere", "sendto", "EDESTADDRREQ", "net/ipv4/udp.c", "udp_sendmsg",
          "!= TCP_ESTABLISHED"),
    Label("send_huge", "sendto", "EMSGSIZE", "net/ipv4/udp.c", "udp_sendmsg", "len > 0xFFFF"),
    Label("peer_unknown", "getpeername", "ENOTCONN", "net/ipv4/af_inet.c", "inet_getname",
          "!inet->inet_dport"),
    Label("shutdown_idle", "shutdown", "ENOTCONN", "net/ipv4/af_inet.c", "inet_shutdown",
          "switch ("),
    Label("opt_keepidle", "setsockopt", "EINVAL", "net/ipv4/tcp.c", "tcp_sock_set_keepidle_locked",
          "MAX_TCP_KEEPIDLE"),
    Label("opt_congestion", "setsockopt", "ENOENT", "net/ipv4/tcp_cong.c",
          "tcp_set_congestion_control", "if (!ca)", via="tcp_ca_find_autoload("),
    Label("opt_unknown", "setsockopt", "ENOPROTOOPT", "net/core/sock.c", "sk_setsockopt",
          "switch (optname)"),
    Label("opt_ttl", "setsockopt", "EINVAL", "net/ipv4/ip_sockglue.c", "do_ip_setsockopt",
          "val != -1", after="case IP_TTL:\n\t\tif"),
    Label("ioctl_no_device", "ioctl", "ENODEV", "net/core/dev_ioctl.c", "dev_ifsioc_locked",
          "if (!dev)"),

    # Memory, BPF, settings and processes
    Label("mmap_empty", "mmap", "EINVAL", "mm/mmap.c", "do_mmap", "if (!len)"),
    Label("mmap_readonly", "mmap", "EACCES", "mm/mmap.c", "do_mmap", "& FMODE_WRITE"),
    Label("mmap_taken", "mmap", "EEXIST", "mm/mmap.c", "do_mmap", "find_vma_intersection("),
    Label("mmap_pipe", "mmap", "ENODEV", "mm/mmap.c", "do_mmap", "!file->f_op->mmap"),
    Label("mprotect_hole", "mprotect", "ENOMEM", "mm/mprotect.c", "do_mprotect_pkey",
          "vm_start != nstart"),
    Label("madvise_unknown", "madvise", "EINVAL", "mm/madvise.c", "do_madvise",
          "madvise_behavior_valid("),
    Label("bpf_command", "bpf", "EINVAL", "kernel/bpf/syscall.c", "__sys_bpf", "switch (cmd)"),
    Label("bpf_key_size", "bpf", "EINVAL", "kernel/bpf/arraymap.c", "array_map_alloc_check",
          "key_size != 4"),
    Label("bpf_lookup", "bpf", "ENOENT", "kernel/bpf/syscall.c", "bpf_map_copy_value",
          "if (!ptr)"),
    Label("bpf_update", "bpf", "E2BIG", "kernel/bpf/arraymap.c", "array_map_update_elem",
          "index >="),
    Label("bpf_no_result", "bpf", "EACCES", "kernel/bpf/verifier.c", "check_reg_arg",
          "== NOT_INIT"),
    Label("cgroup_no_task", "write", "ESRCH", "kernel/cgroup/cgroup.c", "cgroup_procs_write_start",
          "if (!tsk)"),
    Label("cgroup_control", "write", "EINVAL", "kernel/cgroup/cgroup.c",
          "cgroup_subtree_control_write", "== CGROUP_SUBSYS_COUNT", via="do_each_subsys_mask("),
    Label("cgroup_depth", "write", "ERANGE", "kernel/cgroup/cgroup.c", "cgroup_max_depth_write",
          "depth < 0"),
    Label("sysfs_word", "write", "EINVAL", "mm/huge_memory.c", "enabled_store", '"never"'),
    Label("sysctl_range", "write", "EINVAL", "kernel/sysctl.c", "do_proc_dointvec_minmax_conv",
          "param->min &&"),
    Label("sysfs_number", "write", "EINVAL", "kernel/ksysfs.c", "rcu_expedited_store",
          "kstrtoint("),
    Label("prctl_unknown", "prctl", "EINVAL", "kernel/sys.c", "prctl", "switch (option)"),
    Label("prctl_signal", "prctl", "EINVAL", "kernel/sys.c", "prctl", "valid_signal("),
    Label("kill_nobody", "kill", "ESRCH", "kernel/signal.c", "kill_pid_info", "if (p)",
          via="pid_task("),
    Label("sigaction_kill", "rt_sigaction", "EINVAL", "kernel/signal.c", "do_sigaction",
          "sig_kernel_only("),
    Label("setuid_denied", "setuid", "EPERM", "kernel/sys.c", "__sys_setuid", "else if (!uid_eq("),
    Label("rlimit_inverted", "prlimit64", "EINVAL", "kernel/sys.c", "do_prlimit", "rlim_cur >"),
    Label("sched_priority", "sched_setscheduler", "EINVAL", "kernel/sched/core.c",
          "__sched_setscheduler", "!__checkparam_dl("),
    Label("unshare_flags", "unshare", "EINVAL", "kernel/fork.c", "check_unshare_flags",
          "unshare_flags & ~("),
    Label("sleep_invalid", "nanosleep", "EINVAL", "kernel/time/hrtimer.c", "nanosleep",
          "timespec64_valid("),
    Label("timerfd_clock", "timerfd_create", "EINVAL", "fs/timerfd.c", "timerfd_create",
          "TFD_CREATE_FLAGS"),
    Label("semget_missing", "semget", "ENOENT", "ipc/util.c", "ipcget_public", "& IPC_CREAT"),
    Label("futex_changed", "futex", "EAGAIN", "kernel/futex/waitwake.c", "futex_wait_setup",
          "uval != val"),
]
