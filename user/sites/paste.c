// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "arch/x86/abi.h"
#include "sites/paste.h"
#include "symbols/symtab.h"

#define HEX_DIGITS     DIGITS "abcdefABCDEF"
#define ADDRESS_DIGITS 16
#define KERNEL_SEGMENT "0010:" /* before the address of an oops */
#define NO_WORD	       (~0UL)

NAMED_VECTOR(words, char *);

/* Colours, and the characters that only look like a space or like nothing. */
static void blank_out(char *text)
{
	static const char *const blanks[] = { "\xc2\xa0",     "\xe2\x80\x8b", "\xef\xbb\xbf",
					      "\xe2\x80\x98", "\xe2\x80\x99", "\xe2\x80\x9c",
					      "\xe2\x80\x9d" };

	for (char *at = text; *at; at++) {
		if (starts_with(at, "\033["))
			memset(at, ' ', MIN(strlen(at), strspn(at + 2, DIGITS ";") + 3));
		for (size_t i = 0; i < ARRAY_SIZE(blanks); i++)
			if (starts_with(at, blanks[i]))
				memset(at, ' ', strlen(blanks[i]));
	}
}

/* Without the punctuation around each. */
static struct words split(char *text)
{
	struct words words = { 0 };
	char *rest, *word;

	for (; (word = strtok_r(text, " \t\r\n", &rest)); text = NULL) {
		size_t len;

		word += starts_with(word, KERNEL_SEGMENT) ? strlen(KERNEL_SEGMENT) : 0;
		word += starts_with(word, "[<") ? 2 : strspn(word, "'\"`(<");
		len = ends_with(word, ">]") ? strlen(word) - 2 : strlen(word);
		while (len && strchr("'\"`()>,;!", word[len - 1]))
			len--;
		word[len] = '\0';
		if (len)
			*vector_add(&words) = word;
	}
	return words;
}

/* kallsyms shows zeros to whoever may not see its addresses. */
static bool is_address(const char *word)
{
	word += starts_with(word, "0x") ? 2 : 0;
	return strlen(word) == ADDRESS_DIGITS && consists_of(word, HEX_DIGITS) &&
	       (strtoull(word, NULL, 16) >= KERNEL_MAP || consists_of(word, "0"));
}

static bool is_name(const char *word)
{
	return isalpha((u8)*word) || *word == '_';
}

static bool is_frame(const char *word)
{
	const char *plus = strchr(word, '+');

	return is_name(word) && plus && isdigit((u8)plus[1]);
}

static bool is_source_line(const char *word)
{
	const char *colon = strrchr(word, ':');

	return colon && colon - word > 2 && colon[-2] == '.' && consists_of(colon + 1, DIGITS);
}

static bool is_module(const char *word)
{
	return (*word == '[' && is_name(word + 1) && strcmp(word, "[inline]") != 0) ||
	       (*word == '/' && (strstr(word, ".ko") || strstr(word, "/" CORE_IMAGE)));
}

/* Returns NO_WORD unless all such words are the same, and there is one. */
static size_t find_only(const struct words *words, bool (*is_wanted)(const char *), bool *several)
{
	size_t found = NO_WORD;

	for (size_t i = 0; i < words->len; i++) {
		if (!is_wanted(words->at[i]))
			continue;
		*several |= found != NO_WORD && strcmp(words->at[found], words->at[i]) != 0;
		found = i;
	}
	return *several ? NO_WORD : found;
}

/* A function with no offset is known by its neighbours. */
static size_t find_name(const struct words *words, struct pasted *pasted)
{
	char *const *at = words->at;

	for (size_t i = 0; i + 1 < words->len; i++) {
		bool has_third = i + 2 < words->len;

		if (strcmp(at[i], "[k]") == 0) /* perf report */
			return i + 1;
		if (has_third && strcmp(at[i + 1], "at") == 0 && is_address(at[i + 2])) /* crash */
			return i;
		if (!is_address(at[i]) || !is_name(at[i + 1]))
			continue;
		pasted->is_symbol = has_third && !at[i + 1][1]; /* kallsyms; or else perf script */
		return i + 1 + pasted->is_symbol;
	}
	return NO_WORD;
}

static bool is_more_than_a_mark(const char *word)
{
	return !is_module(word) && !is_address(word) && !consists_of(word, "?=>{");
}

static size_t find_spec(const struct words *words, struct pasted *pasted)
{
	bool several = false;
	size_t found;

	if (words->len == 1)
		return 0;
	found = find_only(words, is_frame, &several);
	if (found == NO_WORD && !several)
		found = find_only(words, is_source_line, &several);
	if (found == NO_WORD && !several)
		found = find_name(words, pasted);
	if (found == NO_WORD && !several)
		found = find_only(words, is_more_than_a_mark, &several);
	return found;
}

/* "[name]", "[name BUILD-ID]", or one of perf's: "[kernel.kallsyms]" or a file. */
static void take_module(struct pasted *pasted, const struct words *words, size_t index)
{
	const char *word = words->at[index], *name = *word == '/' ? basename(word) : word + 1;

	if (starts_with(name, "kernel.") || starts_with(name, CORE_IMAGE))
		name = CORE_IMAGE;
	pasted->module = xstrndup(name, strcspn(name, ".]"));
	if (*word == '[' && !ends_with(word, "]") && index + 1 < words->len)
		pasted->build_id =
			xstrndup(words->at[index + 1], strspn(words->at[index + 1], HEX_DIGITS));
}

bool pasted_parse(struct pasted *pasted, const char *line)
{
	AUTO_FREE char *text = xstrdup(line);
	AUTO_FREE struct words words = { 0 };
	size_t spec;

	*pasted = (struct pasted){ 0 };
	blank_out(text);
	words = split(text);
	spec = find_spec(&words, pasted);
	if (spec >= words.len)
		return false;
	pasted->spec = xprintf(
		is_address(words.at[spec]) && !starts_with(words.at[spec], "0x") ? "0x%s" : "%s",
		words.at[spec]);

	if (spec >= 2 && strcmp(words.at[spec - 1], "[k]") == 0 && is_module(words.at[spec - 2]))
		take_module(pasted, &words, spec - 2);
	for (size_t i = 0; i < words.len; i++) {
		if (i != spec && is_address(words.at[i]))
			pasted->address = strtoull(words.at[i], NULL, 16);
		if (i > spec && !pasted->module && is_module(words.at[i]))
			take_module(pasted, &words, i);
	}
	return true;
}

void pasted_free(struct pasted *pasted)
{
	free(pasted->spec);
	free(pasted->module);
	free(pasted->build_id);
}
