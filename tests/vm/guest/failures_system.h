/* SPDX-License-Identifier: GPL-2.0 */
/* The cases of failures.c that are about memory, BPF, settings and processes. */

CASE(mmap_empty, EINVAL)
{
	return TRY(mmap, NULL, fails ? 0 : PAGE, PROT_READ, ANONYMOUS, -1);
}

CASE(mmap_readonly, EACCES)
{
	return TRY(mmap, NULL, PAGE, PROT_WRITE, MAP_SHARED, open_file(fails ? O_RDONLY : O_RDWR));
}

CASE(mmap_taken, EEXIST)
{
	char *page = new_pages(1);

	if (!fails)
		must(munmap(page, PAGE));
	return TRY(mmap, page, PAGE, PROT_READ, ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
}

CASE(mmap_pipe, ENODEV)
{
	return TRY(mmap, NULL, PAGE, PROT_READ, MAP_PRIVATE,
		   fails ? *new_pipe() : open_file(O_RDONLY));
}

CASE(mprotect_hole, ENOMEM)
{
	char *pages = new_pages(3);

	if (fails)
		must(munmap(pages + PAGE, PAGE));
	return TRY(mprotect, pages, 3 * PAGE, PROT_NONE);
}

CASE(madvise_unknown, EINVAL)
{
	return TRY(madvise, new_pages(1), PAGE, fails ? 77 : MADV_DONTNEED);
}

CASE(bpf_command, EINVAL)
{
	return TRY(bpf, fails ? 999 : BPF_MAP_CREATE, array_map(4), sizeof(union bpf_attr));
}

CASE(bpf_key_size, EINVAL)
{
	return TRY(bpf, BPF_MAP_CREATE, array_map(fails ? 8 : 4), sizeof(union bpf_attr));
}

CASE(bpf_lookup, ENOENT)
{
	return try_element(BPF_MAP_LOOKUP_ELEM, fails ? 9 : 1);
}

CASE(bpf_update, E2BIG)
{
	return try_element(BPF_MAP_UPDATE_ELEM, fails ? 9 : 1);
}

CASE(bpf_no_result, EACCES)
{
	static const struct bpf_insn program[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						   { .code = BPF_JMP | BPF_EXIT } };
	static union bpf_attr attr;

	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (long)(program + fails);
	attr.insn_cnt = 2 - fails;
	attr.license = (long)"GPL";
	return TRY(bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

CASE(cgroup_no_task, ESRCH)
{
	return try_cgroup("cgroup.procs", fails ? "30000" : "0");
}

CASE(cgroup_control, EINVAL)
{
	return try_cgroup("cgroup.subtree_control", fails ? "-none" : "-pids");
}

CASE(cgroup_depth, ERANGE)
{
	return try_cgroup("cgroup.max.depth", fails ? "-1" : "max");
}

CASE(sysfs_word, EINVAL)
{
	return try_write("/sys/kernel/mm/transparent_hugepage/enabled", fails ? "maybe" : "never");
}

CASE(sysctl_range, EINVAL)
{
	return try_write("/proc/sys/vm/swappiness", fails ? "999" : "60");
}

CASE(sysfs_number, EINVAL)
{
	return try_write("/sys/kernel/rcu_expedited", fails ? "x" : "0");
}

CASE(prctl_unknown, EINVAL)
{
	return TRY(prctl, fails ? 9999 : PR_GET_DUMPABLE);
}

CASE(prctl_signal, EINVAL)
{
	return TRY(prctl, PR_SET_PDEATHSIG, fails ? 99 : SIGTERM);
}

CASE(kill_nobody, ESRCH)
{
	return TRY(kill, fails ? BAD_PID : getpid(), 0);
}

CASE(sigaction_kill, EINVAL)
{
	static const long action[4];

	return TRY(rt_sigaction, fails ? SIGKILL : SIGUSR1, action, NULL, 8);
}

CASE(setuid_denied, EPERM)
{
	drop_root();
	return TRY(setuid, fails ? 0 : NOBODY);
}

CASE(rlimit_inverted, EINVAL)
{
	struct rlimit limit = { fails ? 200 : 50, 100 };

	return TRY(prlimit64, 0, RLIMIT_NOFILE, &limit);
}

CASE(sched_priority, EINVAL)
{
	struct sched_param param = { fails };

	return TRY(sched_setscheduler, 0, SCHED_OTHER, &param);
}

CASE(unshare_flags, EINVAL)
{
	return TRY(unshare, fails ? CLONE_VFORK : CLONE_FILES);
}

CASE(sleep_invalid, EINVAL)
{
	struct timespec time = { 0, fails ? 2000000000 : 1 };

	return TRY(nanosleep, &time);
}

CASE(timerfd_clock, EINVAL)
{
	return TRY(timerfd_create, fails ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC);
}

CASE(semget_missing, ENOENT)
{
	return TRY(semget, 1, 1, fails ? 0 : IPC_CREAT);
}

CASE(futex_changed, EAGAIN)
{
	static int word;

	return TRY(futex, &word, fails ? FUTEX_WAIT_PRIVATE : FUTEX_WAKE_PRIVATE, 1);
}

CASE(mremap_odd, EINVAL)
{
	return TRY(mremap, new_pages(2) + fails, 2 * PAGE, PAGE);
}

CASE(setsid_leader, EPERM)
{
	if (fails)
		must(setpgid(0, 0));
	return TRY(setsid, 0);
}

CASE(clock_unknown, EINVAL)
{
	struct timespec time;

	return TRY(clock_gettime, fails ? 99 : CLOCK_MONOTONIC, &time);
}

CASE(pidfd_nobody, ESRCH)
{
	return TRY(pidfd_open, fails ? BAD_PID : getpid());
}

CASE(seccomp_denied, EACCES)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog program = { 1, &allow };

	if (fails)
		drop_root();
	return TRY(seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
}

CASE(msgrcv_empty, ENOMSG)
{
	int queue = must(msgget(IPC_PRIVATE, 0600));
	long type = 1;

	if (!fails)
		must(msgsnd(queue, &type, 0, 0));
	return TRY(msgrcv, queue, &type, 0, 0, IPC_NOWAIT);
}

CASE(nice_denied, EACCES)
{
	drop_root();
	return TRY(setpriority, PRIO_PROCESS, 0, fails ? -5 : 5);
}
