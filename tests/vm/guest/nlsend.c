// SPDX-License-Identifier: GPL-2.0
/*
 * Sends raw requests to the family "lbrcap". Each line of the input is one of
 *
 *	send SOCKET HEX		send a generic netlink header and attributes, and read to the ACK
 *	read SOCKET		read until the socket has been quiet for a second, or a session ends
 *	filter SOCKET SIZE	have the socket reject every message over that size
 *	close SOCKET
 *	run COMMAND
 *
 * and gives one line, with TYPE:HEX for each message that was read.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/lbrcap.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define MAX_SOCKETS 32

static struct nl_sock *sockets[MAX_SOCKETS];
static int family;

static struct nl_sock *socket_for(unsigned long index)
{
	if (index >= MAX_SOCKETS)
		errx(2, "no socket %lu", index);
	if (!sockets[index]) {
		sockets[index] = nl_socket_alloc();
		if (genl_connect(sockets[index]) ||
		    nl_socket_set_buffer_size(sockets[index], 1 << 20, 1 << 20))
			errx(1, "can't connect");
		family = genl_ctrl_resolve(sockets[index], LBRCAP_GENL_NAME);
		if (family < 0)
			errx(1, "no family");
	}
	return sockets[index];
}

static void send_hex(struct nl_sock *socket, char *hex)
{
	size_t size = strspn(hex, "0123456789abcdef") / 2;

	for (size_t i = 0; i < size; i++)
		hex[i] = (char)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	struct nlmsghdr header = { NLMSG_LENGTH(size), family, NLM_F_REQUEST | NLM_F_ACK, 1, 0 };
	struct iovec parts[] = { { &header, sizeof(header) }, { hex, size } };

	if (writev(nl_socket_get_fd(socket), parts, 2) < 0)
		err(1, "send");
}

/* Returns whether it was the last message of an exchange. An ACK's echo is left out. */
static bool print_message(const struct nlmsghdr *header)
{
	const unsigned char *body = NLMSG_DATA(header);
	bool is_ack = header->nlmsg_type == NLMSG_ERROR;
	size_t size = is_ack ? sizeof(int) : NLMSG_PAYLOAD(header, 0);

	printf("%s:", is_ack ? "ack" : "genl");
	for (size_t i = 0; i < size; i++)
		printf("%02x", body[i]);
	putchar(' ');
	return is_ack || body[0] == LBRCAP_MSG_END;
}

static void read_messages(struct nl_sock *socket, int timeout)
{
	static union {
		struct nlmsghdr header;
		char bytes[2 * LBRCAP_MAX_MESSAGE];
	} message;
	struct pollfd wait = { nl_socket_get_fd(socket), POLLIN, 0 };

	while (poll(&wait, 1, timeout) > 0) {
		if (read(wait.fd, &message, sizeof(message)) < 0)
			err(1, "read");
		if (print_message(&message.header))
			return;
	}
}

static void reject_over(struct nl_sock *socket, unsigned int size)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, size, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, 0),
		BPF_STMT(BPF_RET | BPF_K, size),
	};
	struct sock_fprog program = { sizeof(code) / sizeof(*code), code };

	if (setsockopt(nl_socket_get_fd(socket), SOL_SOCKET, SO_ATTACH_FILTER, &program,
		       sizeof(program)))
		err(1, "filter");
}

static void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(1, "%s", path);
	close(fd);
}

static void give_up(const char *what)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[2];

	if (strcmp(what, "--user-namespace") == 0) {
		if (unshare(CLONE_NEWUSER))
			err(3, "unshare");
		write_file("/proc/self/uid_map", "0 0 1");
	} else if (strcmp(what, "--no-sys-admin") == 0 && !syscall(SYS_capget, &header, caps)) {
		caps[0].effective &= ~(1U << CAP_SYS_ADMIN);
		syscall(SYS_capset, &header, caps);
	} else {
		errx(2, "usage: nlsend [--user-namespace | --no-sys-admin] <SCRIPT");
	}
}

int main(int argc, char **argv)
{
	char *line = NULL, *rest;
	unsigned long index;
	size_t size = 0;

	if (argc > 1)
		give_up(argv[1]);
	while (getline(&line, &size, stdin) > 0) {
		index = strtoul(line + strcspn(line, " "), &rest, 10);
		if (strncmp(line, "send ", 5) == 0) {
			send_hex(socket_for(index), rest + 1);
			read_messages(socket_for(index), -1);
		} else if (strncmp(line, "read ", 5) == 0) {
			read_messages(socket_for(index), 1000);
		} else if (strncmp(line, "filter ", 7) == 0) {
			reject_over(socket_for(index), strtoul(rest, NULL, 10));
		} else if (strncmp(line, "close ", 6) == 0) {
			nl_socket_free(socket_for(index));
			sockets[index] = NULL;
		} else if (strncmp(line, "run ", 4) != 0 || fflush(stdout) || system(line + 4)) {
			errx(1, "failed: %s", line);
		}
		putchar('\n');
	}
	free(line);
	return 0;
}
