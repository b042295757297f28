// SPDX-License-Identifier: GPL-2.0
/* Loads a BPF socket filter called NAME, and passes a datagram through it ten times a second. */
#include <err.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static int load(const char *name)
{
	static const struct bpf_insn drop_all[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						    { .code = BPF_JMP | BPF_EXIT } };
	static union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER, .insn_cnt = 2 };

	attr.insns = (unsigned long)drop_all;
	attr.license = (unsigned long)"GPL";
	snprintf(attr.prog_name, sizeof(attr.prog_name), "%s", name);
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

int main(int argc, char **argv)
{
	int program, pair[2];

	if (argc != 2)
		errx(2, "usage: socket_filter NAME");
	program = load(argv[1]);
	if (program < 0)
		err(1, "bpf");
	if (socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) ||
	    setsockopt(pair[0], SOL_SOCKET, SO_ATTACH_BPF, &program, sizeof(program)))
		err(1, "socket");
	warnx("loaded");
	while (send(pair[1], "", 1, 0) == 1)
		usleep(100000);
	err(1, "send");
}
