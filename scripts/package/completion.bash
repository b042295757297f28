# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for lbrcap-read, on top of the bash-completion package.

# The functions that begin with $1, which may be "module:na". Names need no root.
# Past _etext lie functions that were freed, and data that some kernels mark as text.
_lbrcap_functions() {
	LC_ALL=C grep -sF -e " ${1##*:}" -e ' _etext' /proc/kallsyms | awk -v word="$1" '
		$3 == "_etext" { past_text = 1 }
		$2 !~ /^[tTwW]$/ || (past_text && NF == 3) { next }
		{ name = index(word, ":") ? (NF > 3 ? substr($4, 2, length($4) - 2) : "vmlinux") ":" $3 : $3 }
		substr(name, 1, length(word)) == word && $3 !~ /^__(pfx|cfi)_|\.cold/ { print name }
	'
}

# The data symbols that begin with $1 and then $2, without $1.
_lbrcap_variables() {
	LC_ALL=C grep -sF -e " $1$2" -e ' _sdata' -e ' _edata' /proc/kallsyms | awk -v skip="${#1}" '
		$3 ~ /^_[se]data$/ { in_data = $3 == "_sdata"; next }
		in_data || $2 ~ /^[bBdD]$/ { print substr($3, skip + 1) }
	'
}

_lbrcap_words() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# Completes the last item of a list with commas.
_lbrcap_list() {
	mapfile -t COMPREPLY < <(compgen -P "${cur%"${cur##*,}"}" -W "$1" -- "${cur##*,}")
}

_lbrcap_read() {
	local cur prev words cword split i
	local errors='EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG EBADF EAGAIN ENOMEM EACCES EFAULT EBUSY
		EEXIST ENODEV EINVAL ENOSPC EROFS EPIPE ERANGE ENOSYS EOPNOTSUPP ETIMEDOUT'

	_init_completion -s -n : || return

	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} = -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	# Its value is optional.
	[[ $prev != --errno || ${words[cword]} = --errno=* || $cur = E* ]] || prev=

	case $prev in
	--func)
		mapfile -t COMPREPLY < <(_lbrcap_functions "$cur")
		__ltrim_colon_completions "$cur"
		;;
	--syscall) _lbrcap_list "$(sed -En 's/.* T (__x64_)?sys_//p' /proc/kallsyms 2>/dev/null)" ;;
	--tracepoint) mapfile -t COMPREPLY < <(_lbrcap_variables __tracepoint_ "${cur##*:}") ;;
	--watch) mapfile -t COMPREPLY < <(_lbrcap_variables '' "${cur##*:}") ;;
	--where | --slower) ;;
	--attach) _lbrcap_words 'auto kprobe ftrace breakpoint' ;;
	--format) _lbrcap_words 'text json brstack dot' ;;
	--branch) _lbrcap_list 'any cond any_call any_ret call ind_call ind_jmp' ;;
	--errno) _lbrcap_list "$errors" ;;
	--pid) _lbrcap_list "$(cd /proc && echo [0-9]*)" ;;
	--tid) _lbrcap_list "$(printf '%s\n' /proc/[0-9]*/task/* | cut -d / -f 5)" ;;
	--comm)
		# Not through compgen, which would expand what a task has put in its name.
		mapfile -t COMPREPLY < <(cat /proc/[0-9]*/comm 2>/dev/null |
			awk -v word="$cur" '/^[A-Za-z0-9_.\/-]+$/ && substr($0, 1, length(word)) == word')
		;;
	--output | --write | --read | --vmlinux) _filedir ;;
	--debug-dir) _filedir -d ;;
	--depth | --cpu | --count | --duration | --rate | --buffer | --maxactive | --max-size | --max-steps) ;;
	*)
		[[ $split = true ]] ||
			_lbrcap_words "$("$1" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')"
		;;
	esac
}

complete -F _lbrcap_read lbrcap-read
