# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Messages, locks, resumable steps, and Debian's archive.

say() {
	echo "setup: $*" >&2
}

die() {
	say "$1"
	shift
	printf '  %s\n' "$@" >&2
	exit 1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "this step needs root, and there is no sudo" "run as root: $*"
	fi
}

# locked DIR COMMAND...: runs COMMAND in DIR, which no other set-up touches meanwhile.
locked() (
	mkdir -p "$1"
	cd "$1" || exit
	exec 9>.lock
	if ! flock -n 9; then
		say "waiting for another set-up in $1"
		flock 9
	fi
	"${@:2}"
)

# once STEP COMMAND...: runs COMMAND unless it has already run to its end in this folder.
once() {
	[ ! -e ".$1.done" ] || return 0
	"${@:2}"
	touch ".$1.done"
}

# logged WHAT COMMAND...: runs a long COMMAND, showing its latest line every so often.
logged() {
	local what=$1 log=$PWD/setup.log ticker status=0

	say "$what"
	: >"$log"
	(
		exec 9>&-
		while sleep 20 && kill -0 $$; do
			tail -n 1 "$log" | cut -c 1-90 | sed 's/^/         /' >&3
		done
	) 3>&2 >/dev/null 2>&1 &
	ticker=$!
	"${@:2}" >>"$log" 2>&1 || status=$?
	kill "$ticker"
	[ "$status" != 0 ] || return 0
	tail -n 20 "$log" >&2
	die "failed while $what" "the whole log is $log; run again to resume"
}

install_packages() {
	local missing
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)

	command -v dpkg-query >/dev/null ||
		die "the test machine is made from Debian's packages" "use Debian 12, or a container of it"
	mapfile -t missing < <(comm -23 <(printf '%s\n' "$@" | sort) \
		<(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort))
	[ ${#missing[@]} != 0 ] || return 0
	say "installing ${missing[*]}"
	as_root "${apt[@]}" update >&2 || say "some package lists are out of date; going on"
	as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# mirror SUITE: the archive that this machine's apt uses for suites of that kind.
mirror() {
	local uri=${LBRCAP_MIRROR:-} suffix=''

	if [[ $1 = *-security ]]; then
		uri=${LBRCAP_SECURITY_MIRROR:-} suffix=-security
	fi
	# shellcheck disable=SC2016 # apt expands these
	[ -n "$uri" ] || uri=$(apt-get indextargets --no-release-info \
		--format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
		awk -v suite="^(bookworm|trixie|(old)*stable)$suffix\$" \
			'$1 ~ suite && $2 == "main" && $3 !~ /^cdrom/ && !seen++ { print $3 }')
	[ -n "$uri" ] || die "apt's sources name no Debian archive that has $1" \
		"add one, or set LBRCAP_MIRROR and LBRCAP_SECURITY_MIRROR"
	echo "$uri"
}

# archive TOOL ARGUMENT...: apt-get or apt-cache on the lists that open_archive fetched.
archive() {
	"$1" -o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::State::Lists="$PWD/apt/lists" -o Dir::State::status=/dev/null \
		-o Dir::Cache="$PWD/apt" -o APT::Sandbox::User="$(id -un)" \
		-o Acquire::Languages=none -o Acquire::Retries=3 "${@:2}"
}

# open_archive deb|deb-src SUITE...: fetches today's package lists, apart from the machine's own.
open_archive() {
	local suite uri keyring=/usr/share/keyrings/debian-archive-keyring.gpg

	mkdir -p apt/lists/partial apt/archives/partial
	for suite in "${@:2}"; do
		uri=$(mirror "$suite")
		echo "$1 [arch=amd64 signed-by=$keyring] $uri $suite main"
	done >apt/sources.list
	logged "reading the package lists of ${*:2}" archive apt-get update --error-on=any
}

# bootstrap SUITE FOLDER PACKAGE,...: a small Debian of the user's own, to enter with bwrap.
bootstrap() {
	local uri

	install_packages debootstrap bubblewrap
	uri=$(mirror "$1")
	[[ $uri != mirror+file:* ]] || uri=$(awk '/^[a-z]/ { print $1; exit }' "${uri#mirror+file:}")
	as_root rm -rf --one-file-system "$2"
	logged "fetching a small Debian $1" \
		as_root debootstrap --variant=minbase --include="$3" "$1" "$2" "$uri"
	as_root chown -R "$(id -u):$(id -g)" "$2"
}
