// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <sys/stat.h>

#include "base/io.h"
#include "symbols/source_text.h"

#define MAX_SOURCE (32 << 20)
#define MAX_LINE   160
#define BLANKS	   " \t\r\f"

static char *line_in(const char *folder, const char *file, u64 number)
{
	AUTO_FREE char *path = xprintf("%s/%s", folder, file), *text = NULL;
	char *line, *end;
	struct stat about;

	if (stat(path, &about) || !S_ISREG(about.st_mode) || about.st_size > MAX_SOURCE)
		return NULL;
	text = read_file(path, NULL);
	line = text;
	while (line && --number && (line = strchr(line, '\n')))
		line++;
	if (!line)
		return NULL;
	line += strspn(line, BLANKS);
	for (end = line + MIN(strcspn(line, "\n"), MAX_LINE);
	     end > line && strchr(BLANKS, end[-1]);)
		end--;
	*end = '\0';
	for (char *tab = line; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return *line ? plain_copy(line) : NULL;
}

/* Only where the path names the release: another version's line would be a wrong answer. */
static char *line_in_system(const char *release, const char *file, u64 number)
{
	static const char *const patterns[][2] = {
		{ "/usr/src/debug/kernel-*/linux-", "" },
		{ "/lib/modules/", "/source" },
		{ "/lib/modules/", "/build" },
	};
	char *line = NULL;

	for (size_t i = 0; !line && i < ARRAY_SIZE(patterns); i++) {
		AUTO_FREE char *pattern =
			xprintf("%s%s%s", patterns[i][0], release, patterns[i][1]);
		AUTO_GLOB found = { 0 };

		if (glob(pattern, 0, NULL, &found) == 0)
			line = line_in(found.gl_pathv[0], file, number);
	}
	return line;
}

/* The name may come from somebody's recording, which mustn't choose what is read here. */
static bool is_source_name(const char *file)
{
	return *file != '/' && !strstr(file, "..") &&
	       (ends_with(file, ".c") || ends_with(file, ".h") || ends_with(file, ".S"));
}

char *source_text(const struct kernel *kernel, const char *file_and_line)
{
	const char *colon = strrchr(file_and_line, ':');
	AUTO_FREE char *file = colon ? xstrndup(file_and_line, colon - file_and_line) : NULL;
	AUTO_FREE char *vmlinux = xstrdup(kernel->paths->vmlinux);
	char *line = NULL;
	u64 number;

	if (!file || !is_source_name(file) || !parse_number(colon + 1, &number) || !number)
		return NULL;
	for (size_t i = 0; !line && i < kernel->paths->folders.len; i++)
		line = line_in(kernel->paths->folders.at[i], file, number);
	if (!line && vmlinux) /* in the tree that it was built in */
		line = line_in(dirname(vmlinux), file, number);
	return line ?: line_in_system(kernel->release, file, number);
}
