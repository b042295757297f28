// SPDX-License-Identifier: GPL-2.0
#include "base/loading.h"
#include "probe/modules.h"
#include "probe/probe.h"
#include "probe/site.h"

/* Only the kernel's own kind is marked, and only since Linux 4.7. */
static bool is_patch(struct module *mod)
{
	static const char *const prefixes[] = { "livepatch", "kpatch", "kgraft", "ksplice",
						"lkp_" };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strstarts(mod->name, prefixes[i]))
			return true;
	return is_livepatch_module(mod);
}

/* A live patch diverts calls at ftrace's hook, so that they never reach the function's body. */
static bool conflicts_with_patches(const struct probe *probe)
{
	const struct site *site = &probe->site;

	if (probe->blocks_patches)
		return true;
	if (site->at == LBRCAP_AT_RETURN)
		return !probe->trigger->comes_after_return;
	return site_is_past_hook(site);
}

/*
 * Neither ftrace's filters nor breakpoints notice an unload. A module that comes is checked too: a
 * probe in its text was set on one that was already on its way out.
 */
static int module_changed(struct notifier_block *nb, unsigned long state, void *data)
{
	bool is_coming = state == MODULE_STATE_COMING;
	struct module *mod = data;
	struct probe *probe, *next;

	probes_lock();
	loading_note(mod, is_coming);
	list_for_each_entry_safe(probe, next, &probes, node) {
		unsigned long addr = probe->site.addr;

		if (state == MODULE_STATE_LIVE && within_module_init(addr, mod))
			probe_end_taps(probe, LBRCAP_REASON_INIT_OVER);
		else if (state != MODULE_STATE_LIVE &&
			 (within_module_init(addr, mod) || within_module_core(addr, mod)))
			probe_end_taps(probe, LBRCAP_REASON_UNLOADED);
		else if (is_coming && is_patch(mod) && conflicts_with_patches(probe))
			probe_end_taps(probe, LBRCAP_REASON_LIVEPATCH);
	}
	probes_unlock();
	return NOTIFY_DONE;
}

/* Before the notifier of kprobes, so that probes are taken out of text that is still there. */
static struct notifier_block module_notifier = { .notifier_call = module_changed, .priority = 1 };

int __init modules_init(void)
{
	return register_module_notifier(&module_notifier);
}

void modules_exit(void)
{
	unregister_module_notifier(&module_notifier);
}
