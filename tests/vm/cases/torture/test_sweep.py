# SPDX-License-Identifier: GPL-2.0
"""Probes on thousands of the kernel's functions, under load."""

import json
import random
import re
import signal

import pytest

from machine.trace import assert_adds_up

BATCH = 250
DELICATE = {
    "scheduler": r"sched|^(en|de)queue_task|pick_next|_wake_up|^ttwu|switch|update_curr",
    "locks": r"^_raw_(spin|read|write)|^queued_|mutex_(un)?lock|^(down|up)_(read|write)"
             r"|^__rcu_read",
    "allocator": r"^_*k(malloc|free|mem_cache_(alloc|free))|alloc_pages|free_.*pages?$|vmalloc",
    "netlink": r"^_*(netlink|genl|nla)_|^sock_(queue|def|rfree)|^skb_(put|queue|release)",
    "interrupts": r"irq_work|^irq_(enter|exit)|smp_call_function|apic|^tick_|^hrtimer_|^ktime_get",
    "nmi and perf": r"nmi|^intel_pmu_|^x86_pmu_|^perf_(event|output|prepare|callchain)|unwind",
    "idle": r"idle|^rcu_",
    "probes": r"k(ret)?probe|ftrace|breakpoint|notif(y|ier)_(die|call)|debug|int3|^mem(cpy|set)",
}
LOAD = """while :; do
    epoll ctl 5; epoll sleep 3; fixture walk --context nmi; fixture walk --context irq
    sample_branches 0 200000 8 ls /proc >/dev/null; sleep 0.2
done"""


def functions(guest):
    listing = guest.get("/proc/kallsyms").decode()
    start, end = guest.symbol("_stext"), guest.symbol("_etext")
    symbols = re.findall(r"^(\w+) [tT] (\w+)$", listing, re.M)
    padding = {address for address, name in symbols if name.startswith("__pfx_")}
    return sorted({name for address, name in symbols
                   if start <= int(address, 16) < end and address not in padding})


def is_lbrcaps_own_work(hit):
    """An interrupt may land on its tasks. A stack that was cut may have had one."""
    frames = [frame.get("sym", "") for frame in hit["stack"]]
    return (hit["comm"].startswith(("lbrcap-read", "lbrcap/"))
            and not any(re.search("irq|interrupt|sysvec|nmi|apic", name) for name in frames)
            and any(re.search("^kthread|^do_syscall|^system_call", name) for name in frames))


def sweep(guest, names, options):
    """Returns how many sites were attached. A glob lets the reader skip what is refused."""
    guest.put("/tmp/sites", " ".join(f"--func {name[:-1]}[{name[-1]}]" for name in names))
    load = guest.start(LOAD)
    reader = guest.run(f"lbrcap-read --func fixture_target $(cat sites) {options} --stack "
                       "--depth 4 --rate 100 --duration 3 --json --output out; "
                       "status=$?; cat out; rm -f out; exit $status", check=False, timeout=1800)
    load.signal(signal.SIGKILL, group=True)
    load.wait(check=False)

    assert reader.status == 0 or "quarter of a CPU" in reader.stderr, reader
    _, *records, totals = map(json.loads, reader.stdout.splitlines())
    assert_adds_up(totals)
    own = [hit for hit in records if hit["type"] == "hit" and is_lbrcaps_own_work(hit)]
    assert not own, [frame.get("sym") for frame in own[0]["stack"]]
    reasons = re.findall(r"skipping (\d+) functions? that can't be probed: \w", reader.stderr)
    assert sum(map(int, reasons)) == totals.get("skipped_sites", 0)
    print(f"{len(totals['sites']) - 1} attached, {totals.get('skipped_sites', 0)} refused, "
          f"{totals['hits']} hits, {reader.stderr.count('quarter of a CPU')} shed by the guard")
    return len(totals["sites"]) - 1


def batches(names):
    return [names[at:at + BATCH] for at in range(0, len(names), BATCH)]


@pytest.mark.slow
def test_entries(guest):
    names, rng = functions(guest), random.Random(1)
    chosen = [name for name in names if re.search("|".join(DELICATE.values()), name)]
    chosen += rng.sample(names, max(300, 2700 - len(chosen)))
    attached = sum(sweep(guest, batch, "") for batch in batches(sorted(set(chosen))))
    print("attached:", attached, "of", len(set(chosen)))
    assert attached >= 2000


@pytest.mark.slow
@pytest.mark.parametrize("area", DELICATE)
def test_returns(guest, area):
    names = [name for name in functions(guest) if re.search(DELICATE[area], name)]
    assert sweep(guest, random.Random(2).sample(names, min(len(names), 60)), "--return")


def test_a_name_that_lbrcap_shares_means_the_kernels_function(guest):
    own = {name: address for name, address, _ in guest.module_symbols("lbrcap")}
    shared = own.keys() & functions(guest)
    if not shared:
        pytest.skip("no function of this kernel has the name of one of lbrcap's")
    sites = guest.run(f"lbrcap-read --func {min(shared)} --list --json").stdout.splitlines()
    assert sites and own[min(shared)] not in [int(json.loads(site)["ip"], 16) for site in sites]


@pytest.mark.every_kernel
@pytest.mark.parametrize("tests", [0, 8])
def test_lbrcaps_own_functions_are_refused(guest, tests):
    """With a condition for each, the request is larger than the socket that gets the refusal."""
    where = " || ".join(f"arg1 == {value}" for value in range(tests))
    reader = guest.run("lbrcap-read --func 'lbrcap:*' --duration 1"
                       + f" --where '{where}'" * bool(tests), check=False, timeout=40)
    assert reader.status == 1 and "itself" in reader.stderr
