/* SPDX-License-Identifier: GPL-2.0 */
/* The cases of failures.c that are about sockets. */

CASE(socket_family, EAFNOSUPPORT)
{
	return TRY(socket, fails ? AF_IPX : AF_INET, SOCK_DGRAM);
}

CASE(socket_raw, EPERM)
{
	if (fails)
		drop_root();
	return TRY(socket, AF_INET, SOCK_RAW, IPPROTO_ICMP);
}

CASE(bind_in_use, EADDRINUSE)
{
	bound(udp());
	return TRY(bind, udp(), loopback(PORT + !fails), sizeof(struct sockaddr));
}

CASE(bind_foreign, EADDRNOTAVAIL)
{
	return TRY(bind, tcp(), fails ? address("192.0.2.1", PORT) : loopback(PORT),
		   sizeof(struct sockaddr));
}

CASE(bind_low_port, EACCES)
{
	drop_root();
	return TRY(bind, tcp(), loopback(fails ? 80 : PORT), sizeof(struct sockaddr));
}

CASE(bind_short, EINVAL)
{
	return TRY(bind, tcp(), loopback(PORT), fails ? 8 : sizeof(struct sockaddr));
}

CASE(listen_file, ENOTSOCK)
{
	return TRY(listen, fails ? open_file(O_RDONLY) : tcp(), 1);
}

CASE(accept_idle, EINVAL)
{
	int fd = tcp();
	struct sockaddr self;
	socklen_t size = sizeof(self);

	if (!fails) {
		must(listen(fd, 1));
		must(getsockname(fd, &self, &size));
		must(connect(tcp(), &self, size));
	}
	return TRY(accept, fd);
}

CASE(connect_nobody, ECONNREFUSED)
{
	struct sockaddr_un name = { AF_UNIX, "\0failures" };

	if (!fails)
		must(bind(must(socket(AF_UNIX, SOCK_DGRAM, 0)), (void *)&name, sizeof(name)));
	return TRY(connect, must(socket(AF_UNIX, SOCK_DGRAM, 0)), &name, sizeof(name));
}

CASE(send_nowhere, EDESTADDRREQ)
{
	return TRY(sendto, fails ? udp() : connected(udp()), "x", 1);
}

CASE(send_huge, EMSGSIZE)
{
	return TRY(sendto, connected(udp()), new_pages(32), fails ? 32 * PAGE : 1);
}

CASE(peer_unknown, ENOTCONN)
{
	struct sockaddr peer;
	socklen_t size = sizeof(peer);

	return TRY(getpeername, fails ? udp() : connected(udp()), &peer, &size);
}

CASE(shutdown_idle, ENOTCONN)
{
	return TRY(shutdown, fails ? udp() : connected(udp()), SHUT_RDWR);
}

CASE(opt_keepidle, EINVAL)
{
	return try_option(tcp(), IPPROTO_TCP, TCP_KEEPIDLE, fails ? 86400 : 60);
}

CASE(opt_congestion, ENOENT)
{
	return TRY(setsockopt, tcp(), IPPROTO_TCP, TCP_CONGESTION, fails ? "none" : "reno", 4);
}

CASE(opt_unknown, ENOPROTOOPT)
{
	return try_option(tcp(), SOL_SOCKET, fails ? 999 : SO_REUSEADDR, 1);
}

CASE(opt_ttl, EINVAL)
{
	return try_option(udp(), IPPROTO_IP, IP_TTL, fails ? 300 : 30);
}

CASE(ioctl_no_device, ENODEV)
{
	struct ifreq missing = { .ifr_name = "none0" }, present = { .ifr_name = "lo" };

	return TRY(ioctl, udp(), SIOCGIFINDEX, fails ? &missing : &present);
}

CASE(recv_idle, ENOTCONN)
{
	int fd = tcp();
	char byte;

	if (!fails) {
		fd = connected(bound(udp()));
		must(write(fd, "x", 1));
	}
	return TRY(recvfrom, fd, &byte, 1);
}

CASE(opt_no_device, ENODEV)
{
	return TRY(setsockopt, udp(), SOL_SOCKET, SO_BINDTODEVICE, fails ? "no" : "lo", 2);
}
