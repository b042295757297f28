/* SPDX-License-Identifier: GPL-2.0 */
/* Part of failures.c: the cases that were added once --why was written. */

CASE(chdir_file, ENOTDIR)
{
	return TRY(chdir, fails ? new_file("file") : new_folder("dir"));
}

CASE(link_folder, EPERM)
{
	return TRY(link, fails ? new_folder("dir") : new_file("file"), "other");
}

CASE(open_loop, ELOOP)
{
	must(symlink(fails ? "link" : new_file("file"), "link"));
	return TRY(openat, AT_FDCWD, "link", O_RDONLY);
}

CASE(name_long, ENAMETOOLONG)
{
	static char name[300];

	memset(name, 'n', fails ? sizeof(name) - 1 : 1);
	return TRY(mkdir, name, 0755);
}

CASE(mkdir_readonly, EROFS)
{
	must(mount("none", new_folder("dir"), "tmpfs", fails ? MS_RDONLY : 0, NULL));
	return TRY(mkdir, "dir/new", 0755);
}

CASE(access_no_exec, EACCES)
{
	return TRY(access, new_file("file"), fails ? X_OK : R_OK);
}

CASE(epoll_twice, EEXIST)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = must(epoll_create1(0)), fd = *new_pipe();

	if (fails)
		must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
	return TRY(epoll_ctl, epoll, EPOLL_CTL_ADD, fd, &event);
}

CASE(fallocate_mode, EOPNOTSUPP)
{
	return TRY(fallocate, open_file(O_RDWR), fails ? FALLOC_FL_ZERO_RANGE : 0, 0, PAGE);
}

CASE(pipe_large, EPERM)
{
	drop_root();
	return TRY(fcntl, *new_pipe(), F_SETPIPE_SZ, fails ? 1 << 24 : PAGE);
}

CASE(listen_udp, EOPNOTSUPP)
{
	return TRY(listen, fails ? udp() : tcp(), 1);
}

CASE(send_broadcast, EACCES)
{
	return TRY(sendto, udp(), "x", 1, 0,
		   fails ? address("127.255.255.255", PORT) : loopback(PORT),
		   sizeof(struct sockaddr));
}

CASE(getopt_fault, EFAULT)
{
	int value, size = sizeof(value);

	return TRY(getsockopt, udp(), SOL_SOCKET, SO_TYPE, &value, fails ? NULL : &size);
}

CASE(mlock_denied, EPERM)
{
	if (fails)
		must(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0 }));
	drop_root();
	return TRY(mlock, new_pages(1), PAGE);
}

CASE(munmap_odd, EINVAL)
{
	return TRY(munmap, new_pages(2) + fails, PAGE);
}

CASE(hostname_long, EINVAL)
{
	static const char name[100] = "name";

	return TRY(sethostname, name, fails ? sizeof(name) : strlen(name));
}

CASE(timer_unknown, EINVAL)
{
	struct itimerspec never = { 0 };
	int id;

	must(syscall(SYS_timer_create, CLOCK_MONOTONIC, NULL, &id));
	return TRY(timer_settime, id + 9 * fails, 0, &never);
}

CASE(affinity_none, EINVAL)
{
	unsigned long cpus = !fails;

	return TRY(sched_setaffinity, 0, sizeof(cpus), &cpus);
}

CASE(shmget_empty, EINVAL)
{
	return TRY(shmget, IPC_PRIVATE, fails ? 0 : PAGE, 0600);
}

CASE(setns_file, EINVAL)
{
	return TRY(setns, fails ? open_file(O_RDONLY) : must(open("/proc/self/ns/uts", O_RDONLY)),
		   0);
}

CASE(truncate_folder, EISDIR)
{
	return TRY(truncate, fails ? new_folder("dir") : new_file("file"), 0);
}
