// SPDX-License-Identifier: GPL-2.0
/* Drives the fixture module. */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "../../fixture/fixture.h"

#define MAX_THREADS 1024

static const char usage[] =
	"usage: fixture [OPTION]... NAME [A [B]]   call fixture_NAME(A, B)\n"
	"       fixture peek ADDRESS LENGTH        write out kernel text\n"
	"  --count N      make N calls, each with its own system call\n"
	"  --repeat N     repeat each of them N times inside the kernel\n"
	"  --seed S       take each call's A from a random sequence\n"
	"  --cpu C        run on that CPU\n"
	"  --threads T    do it all in each of T threads\n"
	"  --context X    quiet (interrupts off; the default), task, irq, nmi, vcpu, or\n"
	"                 burst (interrupts off between the repeats too)\n"
	"  --print        print each result";

static struct fixture_call request = { .repeat = 1 };
static unsigned long count = 1, threads;
static __u64 seed;
static bool seeded, print;
static int device;

/* SplitMix64, as inputs() in machine/fixture.py. */
static __u64 next_random(__u64 *state)
{
	__u64 z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

static __u64 number(const char *text)
{
	char *end;
	__u64 value = strtoull(text, &end, 0);

	if (end == text || *end)
		errx(2, "'%s' is not a number", text);
	return value;
}

static void *make_calls(void *unused)
{
	struct fixture_call call = request;
	__u64 state = seed;

	for (unsigned long i = 0; i < count; i++) {
		if (seeded)
			call.a = next_random(&state);
		if (ioctl(device, FIXTURE_CALL, &call))
			err(1, "fixture_%s", call.name);
		if (print)
			printf("%lld\n", call.result);
	}
	return unused;
}

static void make_calls_in_threads(void)
{
	pthread_t ids[MAX_THREADS];
	unsigned long started;

	for (started = 0; started < threads; started++)
		if (started == MAX_THREADS || pthread_create(&ids[started], NULL, make_calls, NULL))
			errx(1, "can't start thread %lu", started);
	while (started--)
		pthread_join(ids[started], NULL);
}

static void peek(__u64 address, __u64 length)
{
	struct fixture_peek text = { .address = address };

	for (; text.address < address + length; text.address += sizeof(text.bytes))
		if (ioctl(device, FIXTURE_PEEK, &text) ||
		    !fwrite(text.bytes, sizeof(text.bytes), 1, stdout))
			err(1, "peek");
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

static enum fixture_context context(const char *name)
{
	static const char *const names[] = { "quiet", "task", "irq", "nmi", "burst", "vcpu" };

	for (int i = FIXTURE_QUIET; i <= FIXTURE_VCPU; i++)
		if (strcmp(name, names[i]) == 0)
			return i;
	errx(2, "no context '%s'", name);
}

static void take_option(int option)
{
	switch (option) {
	case 'n':
		count = number(optarg);
		break;
	case 'r':
		request.repeat = number(optarg);
		break;
	case 's':
		seed = number(optarg);
		seeded = true;
		break;
	case 'c':
		move_to((int)number(optarg));
		break;
	case 't':
		threads = number(optarg);
		break;
	case 'x':
		request.context = context(optarg);
		break;
	case 'p':
		print = true;
		break;
	default:
		errx(2, "%s", usage);
	}
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "count", required_argument, NULL, 'n' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "seed", required_argument, NULL, 's' },
		{ "cpu", required_argument, NULL, 'c' },
		{ "threads", required_argument, NULL, 't' },
		{ "context", required_argument, NULL, 'x' },
		{ "print", no_argument, NULL, 'p' },
		{},
	};
	const char *words[3] = { NULL, "0", "0" };
	int word_count = 0;

	/* Only "--" starts an option, so that A and B may be negative. */
	while (optind < argc) {
		if (strncmp(argv[optind], "--", 2) == 0)
			take_option(getopt_long(argc, argv, "+", options, NULL));
		else if (word_count < 3)
			words[word_count++] = argv[optind++];
		else
			errx(2, "%s", usage);
	}
	if (!word_count)
		errx(2, "%s", usage);
	snprintf(request.name, sizeof(request.name), "%s", words[0]);
	request.a = number(words[1]);
	request.b = number(words[2]);

	device = open("/dev/fixture", O_RDONLY);
	if (device < 0)
		err(1, "/dev/fixture");
	if (strcmp(request.name, "peek") == 0)
		peek(request.a, request.b);
	else if (threads)
		make_calls_in_threads();
	else
		make_calls(NULL);
	return 0;
}
