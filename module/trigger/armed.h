/* SPDX-License-Identifier: GPL-2.0 */
/* What the triggers that register kprobes share. Under the probe lock, unless it says otherwise. */
#ifndef LBRCAP_TRIGGER_ARMED_H
#define LBRCAP_TRIGGER_ARMED_H

#include "compat/kprobes.h"
#include "probe/probe.h"

/* A kprobe that the kernel arms, and the way by which the program goes on after it. */
struct armed {
	struct kprobe *kp;
	struct kprobe after_step; /* registered only while @kp is a trap */
	unsigned long way_out;	  /* 0 if the instruction is stepped */
	unsigned long changed_at; /* the jiffy at which it was armed, or disabled */
	bool was_jump;		  /* and had its address to itself */
};

/* Turns the result of registering a kprobe into a refusal. */
int kprobe_refusal(int err, struct refusal *why);
/* For a trigger that the kernel wouldn't ask it about. This waits for a grace period. */
int kprobe_ask_blacklist(const struct site *site, struct refusal *why);
/* For the admit and attach operations of such a trigger. */
int kprobe_admit(const struct site *site, const struct probe_config *config, struct refusal *why);
int kprobe_get_switches(struct probe *probe, struct refusal *why);
/* In a hit. Whether someone else has a kprobe or an ftrace callback on the same instruction. */
bool kprobe_has_company(const struct kprobe *kp);
bool kprobe_has_jprobe(const struct kprobe *kp);

/* Arms @kp, which is registered and disabled. A failure leaves it so. */
int armed_begin(struct armed *armed, struct probe *probe, struct kprobe *kp, struct refusal *why);
/* Returns once it has the form that it will keep. */
int armed_settle(struct armed *armed, struct probe *probe, struct refusal *why);
/* Disables it, which may yield the lock. */
void armed_end(struct armed *armed);
/* Waits until the code is as it was. */
void armed_wait(const struct armed *armed);

/* Each call to unregister waits for a grace period, so they go together. Never yield between. */
void armed_retire(struct armed *armed, struct kretprobe *rp); /* @rp may be NULL */
void kprobe_retire(struct kprobe *kp);
void kprobes_unregister_retired(void);

#endif
