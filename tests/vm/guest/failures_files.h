/* SPDX-License-Identifier: GPL-2.0 */
/* The cases of failures.c that are about mounts, paths and open files. */

CASE(mount_type, ENODEV)
{
	return TRY(mount, "none", new_folder("dir"), fails ? "nofs" : "tmpfs");
}

CASE(mount_option, EINVAL)
{
	return TRY(mount, "none", new_folder("dir"), "tmpfs", 0, fails ? "huge=x" : "huge=never");
}

CASE(mount_on_file, ENOTDIR)
{
	return TRY(mount, "none", fails ? new_file("file") : new_folder("dir"), "tmpfs");
}

CASE(umount_plain, EINVAL)
{
	return TRY(umount2, fails ? new_folder("dir") : new_mount("dir", "tmpfs"));
}

CASE(umount_busy, EBUSY)
{
	new_mount("dir", "tmpfs");
	if (fails)
		must(open("dir", O_RDONLY));
	return TRY(umount2, "dir");
}

CASE(open_missing, ENOENT)
{
	return TRY(openat, AT_FDCWD, fails ? "missing" : new_file("file"), O_RDONLY);
}

CASE(open_exclusive, EEXIST)
{
	return TRY(openat, AT_FDCWD, fails ? new_file("file") : "new", O_CREAT | O_EXCL, 0600);
}

CASE(open_folder, EISDIR)
{
	return TRY(openat, AT_FDCWD, new_folder("dir"), fails ? O_WRONLY : O_RDONLY);
}

CASE(open_no_folder, ENOTDIR)
{
	return TRY(openat, AT_FDCWD, new_file("file"), fails ? O_DIRECTORY : O_RDONLY);
}

CASE(open_denied, EACCES)
{
	new_file("file");
	if (fails)
		drop_root();
	return TRY(openat, AT_FDCWD, "file", O_WRONLY);
}

CASE(mkdir_exists, EEXIST)
{
	return TRY(mkdir, fails ? new_folder("dir") : "new", 0700);
}

CASE(rmdir_full, ENOTEMPTY)
{
	new_folder("dir");
	if (fails)
		new_file("dir/file");
	return TRY(rmdir, "dir");
}

CASE(unlink_folder, EISDIR)
{
	return TRY(unlink, fails ? new_folder("dir") : new_file("file"));
}

CASE(rename_across, EXDEV)
{
	new_mount("dir", "tmpfs");
	return TRY(rename, new_file("file"), fails ? "dir/new" : "new");
}

CASE(readlink_file, EINVAL)
{
	char target[16];

	must(symlink(new_file("file"), "link"));
	return TRY(readlink, fails ? "file" : "link", target, sizeof(target));
}

CASE(getcwd_short, ERANGE)
{
	char path[16];

	return TRY(getcwd, path, fails ? 2 : sizeof(path));
}

CASE(fstat_fault, EFAULT)
{
	struct stat status;

	return TRY(fstat, open_file(O_RDONLY), fails ? NULL : &status);
}

CASE(read_closed, EBADF)
{
	char byte;

	return TRY(read, fails ? BAD_FD : open_file(O_RDONLY), &byte, 1);
}

CASE(read_empty, EAGAIN)
{
	const int *ends = new_pipe();
	char byte;

	if (!fails)
		must(write(ends[1], "x", 1));
	return TRY(read, ends[0], &byte, 1);
}

CASE(read_eventfd, EINVAL)
{
	long count;

	return TRY(read, must(eventfd(1, 0)), &count, fails ? 4 : sizeof(count));
}

CASE(write_readonly, EBADF)
{
	return TRY(write, open_file(fails ? O_RDONLY : O_WRONLY), "x", 1);
}

CASE(write_no_reader, EPIPE)
{
	const int *ends = new_pipe();

	if (fails)
		close(ends[0]);
	return TRY(write, ends[1], "x", 1);
}

CASE(lseek_pipe, ESPIPE)
{
	return TRY(lseek, fails ? *new_pipe() : open_file(O_RDONLY), 0, SEEK_SET);
}

CASE(lseek_negative, EINVAL)
{
	return TRY(lseek, open_file(O_RDONLY), fails ? -1 : 1, SEEK_SET);
}

CASE(truncate_rdonly, EINVAL)
{
	return TRY(ftruncate, open_file(fails ? O_RDONLY : O_WRONLY), 1);
}

CASE(dup3_same, EINVAL)
{
	return TRY(dup3, 1, fails ? 1 : BAD_FD);
}

CASE(flock_held, EAGAIN)
{
	must(flock(open_file(O_RDONLY), LOCK_SH));
	return TRY(flock, open_file(O_RDONLY), LOCK_NB | (fails ? LOCK_EX : LOCK_SH));
}

CASE(fcntl_sealed, EPERM)
{
	int fd = must(memfd_create("memory", fails ? 0 : MFD_ALLOW_SEALING));

	return TRY(fcntl, fd, F_ADD_SEALS, F_SEAL_GROW);
}

CASE(ioctl_no_tty, ENOTTY)
{
	char answer[64];

	return TRY(ioctl, *new_pipe(), fails ? TCGETS : FIONREAD, answer);
}

CASE(epoll_file, EPERM)
{
	struct epoll_event event = { .events = EPOLLIN };

	return TRY(epoll_ctl, must(epoll_create1(0)), EPOLL_CTL_ADD,
		   fails ? open_file(O_RDONLY) : *new_pipe(), &event);
}

CASE(inotify_unknown, EINVAL)
{
	int fd = must(inotify_init());

	return TRY(inotify_rm_watch, fd, must(inotify_add_watch(fd, ".", IN_CREATE)) + fails);
}

CASE(chmod_denied, EPERM)
{
	int fd = open_file(O_RDONLY);

	if (fails)
		drop_root();
	return TRY(fchmod, fd, 0644);
}

CASE(xattr_missing, ENODATA)
{
	int fd = open_file(O_RDONLY);

	must(fsetxattr(fd, "trusted.present", "x", 1, 0));
	return TRY(fgetxattr, fd, fails ? "trusted.absent" : "trusted.present");
}

CASE(splice_no_pipe, EINVAL)
{
	return TRY(splice, open_file(O_RDONLY), NULL, fails ? open_file(O_WRONLY) : new_pipe()[1],
		   NULL, 1);
}

CASE(fsync_pipe, EINVAL)
{
	return TRY(fsync, fails ? *new_pipe() : open_file(O_WRONLY));
}

CASE(getdents_file, ENOTDIR)
{
	char entries[256];

	return TRY(getdents64, fails ? open_file(O_RDONLY) : must(open(".", O_RDONLY)), entries,
		   sizeof(entries));
}

CASE(dupfd_large, EINVAL)
{
	return TRY(fcntl, 1, F_DUPFD, fails ? 1 << 30 : BAD_FD);
}
