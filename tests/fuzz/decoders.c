// SPDX-License-Identifier: GPL-2.0
/*
 * libFuzzer's target for the decoders of recordings, logs and netlink, and all that follows them.
 * An input that begins like a recording or a log is one; any other is a datagram from the module.
 */
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../unit/fake.h"
#include "base/crc32c.h"
#include "base/io.h"
#include "base/say.h"
#include "cmd/modes.h"
#include "cmd/refusal.h"
#include "cmd/session.h"
#include "recording/ring.h"

static const char *const outputs[] = {
	"--json",    "--format text",	 "--format brstack",
	"--summary", "--summary --json", "--format dot",
	"--insn",    "--json --insn",	 "--errno --count 2 --depth 3 --cpu 0-9",
	"--tree",    "--tree --json",	 "--step --summary",
};
static const struct options *options[ARRAY_SIZE(outputs)];

static void write_seed(const char *folder, const char *name, struct buf *message)
{
	char *path = xprintf("%s/%s", folder, name);
	FILE *file = fopen(path, "w");

	if (!file || !fwrite(message->data, message->len, 1, file) || fclose(file))
		die("can't write %s", path);
	buf_free(message);
	free(path);
}

static void write_netlink_seeds(const char *folder)
{
	struct lbrcap_branch branches[] = { { FAKE_TEXT + 9, FAKE_TEXT + 2 },
					    { 0x1000, FAKE_TEXT } };
	struct lbrcap_hit head = { .retval = -1, .nr_branches = 2, .nr_args = 6, .nr_stack = 2 };
	struct buf records = { 0 }, message = { 0 };
	struct lbrcap_totals totals = { 1, 1 };

	fake_record(&records, head, branches);
	fake_message(&message, LBRCAP_MSG_HITS, LBRCAP_A_HITS, records.data, records.len);
	fake_message(&message, LBRCAP_MSG_HITS, LBRCAP_A_LOSSES, &(struct lbrcap_loss){ 1, 1 },
		     sizeof(struct lbrcap_loss));
	fake_message(&message, LBRCAP_MSG_END, LBRCAP_A_TOTALS, &totals, sizeof(totals));
	write_seed(folder, "hits", &message);
	fake_message(&message, LBRCAP_MSG_DETACHED, LBRCAP_A_TEXT, "text", sizeof("text"));
	fake_message(&message, LBRCAP_MSG_REFUSED, LBRCAP_A_REASON, &(u32){ 1 }, sizeof(u32));
	write_seed(folder, "refusals", &message);
	buf_free(&records);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	unsetenv("DEBUGINFOD_URLS");
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
		char *words = xprintf("--read fuzz --output /dev/null %s", outputs[i]);

		options[i] = fake_options(words);
		free(words);
	}
	if (getenv("LBRCAP_CORPUS"))
		write_netlink_seeds(getenv("LBRCAP_CORPUS"));
	return 0;
}

/* Without this, nearly every mutation would end at a checksum. */
static void repair_checksums(struct buf *file)
{
	size_t size = file->len, at = sizeof(struct recording_header);
	struct record_header header;
	u32 salt = 0;

	while (at + sizeof(header) <= size) {
		memcpy(&header, file->data + at, sizeof(header));
		if (header.size > size - at - sizeof(header))
			break;
		file->len = at + sizeof(header) + header.size;
		record_close(file, at);
		if (header.type == RECORD_SEGMENT && header.size >= sizeof(salt))
			memcpy(&salt, file->data + at + sizeof(header), sizeof(salt));
		ring_salt(&(struct buf){ file->data + at, file->len - at }, salt);
		at = file->len;
	}
	file->len = size;
}

static void fuzz_recording(const struct options *chosen, struct buf *file)
{
	int fd = memfd_create("recording", 0);

	if (*file->data != '[')
		repair_checksums(file);
	if (!write_all(fd, file->data, file->len) || lseek(fd, 0, SEEK_SET))
		abort();
	read_fd(chosen, fd);
	close(fd);
}

static void fuzz_netlink(const struct options *chosen, char *data, size_t size)
{
	struct message message;
	struct pipeline pipeline;

	fake_pipeline_with(&pipeline, chosen);
	symtab_insert(&pipeline.kernel.symtab, FAKE_TEXT, 0x100, "f", CORE_IMAGE);
	fake_site(&pipeline, FAKE_TEXT, "f", AT_RETURN);
	fake_site(&pipeline, FAKE_TEXT + 4, "g", AT_INLINE);
	fake_begin(&pipeline);
	for (size_t len; (len = message_parse(&message, data, size)); data += len, size -= len) {
		if (message.cmd == LBRCAP_MSG_REFUSED)
			free(refusal_explain(&message, message.error));
		if (!session_take(&pipeline, &message))
			break;
	}
	pipeline_end(&pipeline);
	pipeline_free(&pipeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct options *chosen = options[crc32c(data, size) % ARRAY_SIZE(options)];
	struct buf copy = { memcpy(xzalloc(size), data, size), size, size };

	if (size && (data[0] == (u8)RECORDING_MAGIC[0] || data[0] == '['))
		fuzz_recording(chosen, &copy);
	else
		fuzz_netlink(chosen, copy.data, size);
	buf_free(&copy);
	return 0;
}
