/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel that the hits come from: the running one, or a recording's. */
#ifndef LBRCAP_SYMBOLS_KERNEL_H
#define LBRCAP_SYMBOLS_KERNEL_H

#include "arch/x86/abi.h"
#include "symbols/bpf_programs.h"
#include "symbols/kcore.h"
#include "symbols/symtab.h"

#define MAX_BUILD_ID 64

struct section {
	char *name;
	u64 addr;
};

/* vmlinux or a module. */
struct image {
	char *name;
	u64 base; /* a module's load address; for vmlinux that of _stext, which KASLR has moved */
	u8 build_id[MAX_BUILD_ID];
	size_t build_id_size;
	VECTOR(struct section) sections; /* a module's */
	bool described;			 /* the three above have been read */
	bool is_recorded;
	bool searched, fetched; /* its debug information has been looked for, and asked for */
	struct debuginfo *debuginfo;
	void (*close_debuginfo)(struct debuginfo *debuginfo);
	bool is_gone;
	bool is_loading; /* when its symbols were read, so that they include its init text */
	u64 loaded_ns;	 /* when that was seen to be over; or 0 */
};

/* Where the user says that debug information is. */
struct debug_paths {
	const char *vmlinux; /* or NULL */
	VECTOR(const char *) folders;
};

struct kernel {
	const struct debug_paths *paths;
	bool live;
	bool is_from_log; /* its images have no build ID, and only @symtab tells of them */
	char *release;
	VECTOR(struct image *) images; /* vmlinux first */
	struct symtab symtab;
	struct code code;
	struct table insns, cfgs;   /* what has been made of the code: see insn_at() and cfg_of() */
	VECTOR(u64) plain_callees;  /* see callee_is_plain_c() */
	VECTOR(char *) debug_files; /* in the folders that may hold debug information */
	bool has_debug_files;
	u64 checked_ns; /* when the modules were last compared */
	int uevents_fd;
	u64 uevents;		/* how many the kernel had sent by then */
	u64 stale_since_ns;	/* when a module that is still in @symtab was seen gone; or 0 */
	bool has_init_code;	/* some image @is_loading */
	bool lacks_module_list; /* /proc/modules is empty, or masked */
	struct bpf_programs bpf;
	bool has_stale_bpf; /* programs have come or gone since @symtab was read */
};

/* The running kernel, with its symbols. */
void kernel_open(struct kernel *kernel, const struct debug_paths *paths, bool with_variables);
/* Reads the symbols again, and returns true, if the modules have changed. */
bool kernel_refresh(struct kernel *kernel);
/* Reads them again in any case. */
void kernel_read_again(struct kernel *kernel);
void kernel_free(struct kernel *kernel);

/* NULL if there is none. */
struct image *kernel_image(struct kernel *kernel, const char *name);
/* A new, empty image, in place of any with that name. */
struct image *kernel_add_image(struct kernel *kernel, const char *name, u64 base);
/* Fills in the build ID and the sections. */
void image_describe(const struct kernel *kernel, struct image *image);

/* The code of a known function from @addr on. Returns how many bytes it could read. */
size_t kernel_read(struct kernel *kernel, u64 addr, u8 *bytes, size_t size);
/* Reads all of a module's code now, since it may be gone when a hit needs it. */
void kernel_keep_code(struct kernel *kernel, const char *module);
/* The role of the function that holds @addr. */
enum role kernel_role(const struct kernel *kernel, u64 addr);
/*
 * With call depth tracking, a direct call goes to one instruction in the padding before a function,
 * and runs on into that. Returns the function for such an address, and any other as it is.
 */
u64 kernel_past_padding(const struct kernel *kernel, u64 addr);
/* Of the function that holds @addr, or begins after its padding; or NULL. To be freed. */
char *kernel_function_name(const struct kernel *kernel, u64 addr);
/* Whether both addresses are in one known function, its cold part included. */
bool kernel_same_function(const struct kernel *kernel, u64 a, u64 b);

#endif
