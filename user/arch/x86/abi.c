// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/abi.h"

enum role name_role(const char *name)
{
	static const struct {
		const char *prefix;
		enum role role;
	} roles[] = {
		{ "__pfx_", ROLE_PADDING },
		{ "__cfi_", ROLE_PADDING },
		{ "__x86_indirect_", ROLE_INDIRECT_THUNK },
		{ "__x86_retpoline_", ROLE_INDIRECT_THUNK },
		{ "__x86_return_", ROLE_RETURN_THUNK },
		{ "srso_safe_ret", ROLE_RETURN_THUNK },
		{ "srso_alias_safe_ret", ROLE_RETURN_THUNK },
		{ "__stack_chk_fail", ROLE_NO_RETURN },
		{ "__fortify_panic", ROLE_NO_RETURN },
		{ "fortify_panic", ROLE_NO_RETURN },
	};

	if (starts_with(name, "__pi_")) /* an alias, which the kernel's log may prefer */
		name += strlen("__pi_");
	if (strstr(name, ".cold"))
		return ROLE_COLD;
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (*name == *roles[i].prefix && starts_with(name, roles[i].prefix))
			return roles[i].role;
	if (ends_with(name, "_return_thunk") && !starts_with(name, "set_"))
		return ROLE_RETURN_THUNK;
	return ROLE_FUNCTION;
}

bool name_is_mitigation(const char *name)
{
	return strstr(name, "clear_bhb") || strstr(name, "untrain_ret") ||
	       starts_with(name, "srso_") || starts_with(name, "entry_ibpb");
}

bool is_bare_thunk(const u8 bytes[BARE_THUNK_SIZE])
{
	const u8 *jump = bytes + (*bytes == 0x41); /* the prefix of r8 to r15 */

	return jump[0] == 0xff && (jump[1] & ~7) == 0xe0 && jump[2] == 0xcc;
}
