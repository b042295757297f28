# SPDX-License-Identifier: GPL-2.0
"""A seeded random mix of everything, for the kernel's checkers to watch.

On a kernel that has none, it still finds hangs, warnings and oopses.
LBRCAP_TORTURE_MINUTES and LBRCAP_TORTURE_SEED set its length and its seed.
"""

import collections
import concurrent.futures
import json
import os
import random
import signal
import struct
import time

import pytest

import netlink
from events import ANY, CALLCHAIN, COND, KERNEL, RETPROBE, ROUTES, TID, Event, command_line
from expect import assert_nothing_attached
from machine.trace import FATES, assert_adds_up

MINUTES = float(os.environ.get("LBRCAP_TORTURE_MINUTES", 2))
SEED = int(os.environ.get("LBRCAP_TORTURE_SEED", 1))
PATIENCE = 900
NO_LBR = 4
DEBUGFS = "/sys/kernel/debug"
FUNCTIONS = ["fixture_target", "fixture_decide", "fixture_sleep", "fixture_leaf",
             "ep_ptable_queue_proc", "kfree", "try_to_wake_up", "netlink_sendmsg",
             "perf_event_init_task"]
WORK = ["fixture walk --threads 3 --repeat 30", "fixture decide --count 20 --context irq",
        "fixture walk --count 9 --context nmi", "fixture sleep 300 --threads 5", "epoll ctl 10",
        "fixture loop 50 --context task", "for i in 1 2 3 4 5; do fixture walk & done; wait"]
OTHER_SITES = {
    "--watch fixture_word --watch jiffies_64": "fixture write 1 2 --threads 2 --count 20",
    "--watch fixture_word:rw --where 'value != 3'": "fixture write --count 9 --context irq",
    "--tracepoint 'sched_*' --tracepoint fixture_event": "fixture event --count 30",
    "--tracepoint kfree --where 'arg2 == \"x\" || arg1 & 16'": "epoll ctl 10",
    "--warn": "fixture warn --context irq; fixture complain",
    "--func fixture_sleep --slower 100ms": "fixture sleep 300 --threads 5",
}


def can_fail(guest):
    return "FAILSLAB" in guest.kernel.config


class Torturer:
    """One of several at once. Any command may fail, since the others take its modules away."""

    def __init__(self, guest, seed):
        self.guest, self.rng = guest, random.Random(seed)
        self.done = collections.Counter()

    def attempt(self, what, command):
        status = self.guest.run(command, check=False, timeout=PATIENCE).status
        self.done[what if status == 0 else f"{what} (refused)"] += 1

    def maybe(self, words):
        return words if self.rng.random() < 0.25 else ""

    def failing(self):
        """A prefix after which some of the command's allocations fail."""
        return self.maybe("echo 1 >/proc/self/make-it-fail; ") * can_fail(self.guest)

    def sites(self):
        rng = self.rng
        route = rng.choice(["auto", "auto", "kprobe", "ftrace", "breakpoint"])
        return " ".join([*(f"--func {name}" for name in rng.sample(FUNCTIONS, rng.randint(1, 3))),
                         f"--attach {route}",
                         "--return" * (route != "ftrace" and rng.random() < 0.5),
                         self.maybe("--no-lbr") or self.maybe("--branch cond")])

    def read(self):
        options = [self.sites(), "--rate 50", *map(self.maybe, ["--stack", "--args", "--count 20",
                                                                "--buffer 16K", "--depth 3"])]
        self.run_reader(f"{self.failing()}exec lbrcap-read --json {' '.join(options)}")

    def follow(self):
        """A COMMAND has keepers of its own, and its returns a breakpoint that moves."""
        rng = self.rng
        sites = " ".join(f"--func {name}" for name in rng.sample(
            [*FUNCTIONS, "fixture_dive", "__x64_sys_ioctl", "schedule"], rng.randint(1, 3)))
        work = f"{rng.choice(WORK)}; fixture dive 5 20 --threads 3"
        self.run_reader(f"{self.failing()}exec lbrcap-read --json {sites} --return --args "
                        f"--rate 50 {self.maybe('--cpu 1')} "
                        f"-- sh -c 'for i in 1 2 3; do {work}; done'", "follower")

    def step(self):
        """Every task's calls, unguarded, with budgets that some of them pass."""
        rng = self.rng
        sites = rng.choice([f"--step --func {name}" for name in FUNCTIONS[:5]] + [
            "--why --syscall ioctl,epoll_ctl,nanosleep,clone,wait4", "--step --syscall ioctl",
            "--why --syscall perf_event_open,write,finit_module,delete_module"])
        options = [f"--max-steps {rng.choice([50, 2000, 20000])}", "--rate 0", "--duration 20",
                   *map(self.maybe, ["--stack", "--tree", "--count 20", "--buffer 16K"])]
        self.run_reader(f"{self.failing()}exec lbrcap-read --json {sites} {' '.join(options)}",
                        "stepper")

    def read_other(self):
        sites, work = self.rng.choice(list(OTHER_SITES.items()))
        options = map(self.maybe, ["--stack", "--args", "--no-lbr", "--count 20", "--buffer 16K"])
        self.run_reader(
            f"{self.failing()}exec lbrcap-read --json --rate 50 {sites} {' '.join(options)}",
            sites.split()[0], work)

    def run_reader(self, command, what="reader", work=None):
        reader = self.guest.start(command)
        deadline = time.monotonic() + self.rng.choice([self.rng.random() * 8, PATIENCE, PATIENCE])
        while ("tracing" not in reader.stderr and reader.status is None
               and time.monotonic() < deadline):
            time.sleep(0.05)
        stopped = self.rng.random() < 0.3
        if stopped:
            reader.signal(signal.SIGSTOP)
        self.attempt("work", work or self.rng.choice(WORK))
        ending = self.rng.choice([signal.SIGINT, signal.SIGINT, signal.SIGKILL])
        reader.signal(ending)
        reader.signal(signal.SIGCONT)
        reader.wait(check=False, timeout=PATIENCE)

        self.done[what if "tracing" in reader.stderr else f"{what} (refused)"] += 1
        if reader.status == 0 and reader.data:
            assert_adds_up(json.loads(reader.stdout.splitlines()[-1]))

    def addresses(self, names):
        """Those of the fixture may be stale by the time that they are used."""
        known = {name: address for name, address, _ in self.guest.module_symbols("fixture")}
        return [known.get(name) or self.guest.kernel_symbols.get(name, 0) for name in names]

    def session(self, names=None):
        """As a reader would, but without its seconds of reading kallsyms."""
        rng, vary = self.rng, not names
        route = rng.choice(["auto", *ROUTES]) if vary else "auto"
        flags = netlink.RETURN * (vary and route != "ftrace" and rng.random() < 0.5)
        steps = vary and rng.random() < 0.3
        start = netlink.send(
            netlink.START,
            *(netlink.site(address, flags | netlink.RETURN * steps | netlink.OPTIONAL)
              for address in self.addresses(names or rng.sample(FUNCTIONS, rng.randint(1, 3)))),
            netlink.u32(netlink.A_ROUTE, netlink.STEP if steps else ROUTES[route]),
            netlink.u32(netlink.A_BRANCH, KERNEL | (COND if vary and rng.random() < 0.1 else ANY)),
            netlink.u32(netlink.A_FLAGS, rng.getrandbits(3 if vary else 2) | NO_LBR * steps),
            netlink.u32(netlink.A_RATE, 20), netlink.u32(netlink.A_BUFFER, 16384))
        stops = rng.random() < 0.5
        script = [start, f"run {rng.choice(WORK)}; true",
                  *[netlink.send(netlink.STOP), "read 0"] * stops]
        done = self.guest.run(f"{self.failing() * vary}exec nlsend", check=False, timeout=PATIENCE,
                              stdin="".join(f"{line}\n" for line in script))
        answers = [] if done.status else list(map(netlink.parse, done.stdout.splitlines()))
        what = "stepping session" if steps else "session"
        self.done[what if answers and not answers[0].errno else f"{what} (refused)"] += 1
        for answer in answers:
            if end := answer.messages.get(netlink.END):
                assert_adds_up(dict(zip(("hits", *FATES),
                                        struct.unpack("6Q", end[netlink.A_TOTALS]))))

    def open_events(self, functions=FUNCTIONS[:5], vary=True):
        rng = self.rng
        found = self.guest.run("cat /sys/bus/event_source/devices/lbrcap/type", check=False,
                               timeout=PATIENCE)
        if found.status:
            return
        pmu, (address,) = found.stdout, self.addresses([rng.choice(functions)])
        events = [Event(int(pmu), rng.choice([0, RETPROBE, 1 << 4, 3 << 4]) * vary, address,
                        period=rng.randint(0, 3), sample=TID | CALLCHAIN, inherit=True,
                        branch=rng.choice([0, *[ANY | KERNEL] * 8, (COND | KERNEL) * vary]))
                  for _ in range(rng.randint(1, 3))]
        options = rng.choice(["", "--cpu 0", "--all --cpu 1", "--group --cpu 0"])
        self.attempt("events", self.failing() * vary + "exec " +
                     command_line(events, f"sh -c '{rng.choice(WORK)}'", options))

    def hotplug(self):
        online = "/sys/devices/system/cpu/cpu1/online"
        self.attempt("hotplug",
                     f"echo 0 >{online}; sleep {self.rng.random():.1f}; echo 1 >{online}")

    def reload_fixture(self):
        self.attempt("fixture reload", "rmmod fixture && insmod /modules/fixture.ko")

    def reload_lbrcap(self):
        self.attempt("lbrcap reload",
                     "for i in $(seq 20); do rmmod lbrcap && break; sleep 0.2; done; "
                     f"sh -c '{self.failing()}exec insmod /modules/lbrcap.ko "
                     f"crash={self.rng.getrandbits(1)}' || "
                     "insmod /modules/lbrcap.ko")

    def check(self):
        self.attempt("self-test", self.failing() + "exec lbrcap-read --check")

    def anything(self):
        weights = {self.read: 3, self.read_other: 10, self.step: 5, self.follow: 8,
                   self.session: 12, self.open_events: 8,
                   self.hotplug: 3, self.reload_fixture: 2,
                   self.reload_lbrcap: 3, self.check: 0.2}
        self.rng.choices(list(weights), weights.values())[0]()

    def share_a_probe(self):
        """Patches no code, while others hold the probe and the keepers."""
        if (choice := self.rng.random()) < 0.45:
            self.open_events(["fixture_target"], vary=False)
        elif choice < 0.9:
            self.session(["fixture_target"])
        else:
            self.run_reader("exec lbrcap-read --json --func fixture_target --rate 0 --buffer 16K "
                            + self.maybe("--count 50"))


def torture(guest, action, minutes):
    def one(seed):
        torturer = Torturer(guest, seed)
        while time.monotonic() < end:
            action(torturer)
        return torturer.done

    assert guest.kernel_symbols  # read once, before the threads want them
    end = time.monotonic() + 60 * minutes
    with concurrent.futures.ThreadPoolExecutor() as pool:
        done = sum(pool.map(one, range(3 * SEED, 3 * SEED + 3)), collections.Counter())
    print(f"seed {SEED}, {minutes} minutes:", dict(done))
    assert done["session"] and done["events"]


def assert_no_leak(guest):
    guest.run("echo 1 >/sys/devices/system/cpu/cpu1/online; "
              "[ -d /sys/module/fixture ] || insmod /modules/fixture.ko; "
              "[ ! -d /sys/module/lbrcap ] || rmmod lbrcap", timeout=PATIENCE)
    assert_nothing_attached(guest)
    if "DEBUG_KMEMLEAK" not in guest.kernel.config:
        return
    # An object counts as leaked once it is five seconds old, and the same in two scans.
    leaks = guest.run(f"cd {DEBUGFS}; sleep 6; echo scan >kmemleak; echo scan >kmemleak; "
                      "cat kmemleak", timeout=PATIENCE)
    assert not leaks.stdout, leaks.stdout


pytestmark = pytest.mark.slow


def test_a_random_mix(guest):
    guest.spent = guest.may_warn = True
    if can_fail(guest):
        guest.run(f"for kind in failslab fail_page_alloc; do cd {DEBUGFS}/$kind && "
                  "echo Y >task-filter && echo N >ignore-gfp-wait && echo 0 >verbose && "
                  "echo -1 >times && echo 100 >probability && echo 701 >interval || exit; done")
    torture(guest, Torturer.anything, MINUTES)
    assert_no_leak(guest)


def test_detaching_while_allocations_fail(guest):
    if not can_fail(guest):
        pytest.skip("this kernel can't make allocations fail")
    guest.spent = True
    guest.run(f"cd {DEBUGFS}/failslab && echo Y >task-filter && echo N >ignore-gfp-wait && "
              "echo 0 >verbose && echo -1 >times && echo 50 >probability")
    for _ in range(8):
        reader = guest.start("exec lbrcap-read --func fixture_target --attach ftrace --no-lbr")
        reader.wait_for(": tracing", timeout=PATIENCE)
        guest.run("for name in $(grep -l ^lbrcap /proc/[0-9]*/comm); do "  # and its sender
                  "echo 1 >${name%comm}make-it-fail; done")
        reader.signal(signal.SIGINT)
        reader.wait(check=False)
    assert_no_leak(guest)


@pytest.mark.boot(threads=True)
def test_true_concurrency(guest):
    """With a thread for each CPU the emulator may run code that was patched away, so none is."""
    pmu = int(guest.get("/sys/bus/event_source/devices/lbrcap/type"))
    holder = Event(pmu, 0, guest.symbol("fixture_target"), branch=ANY | KERNEL, inherit=True)
    held = guest.start(command_line([holder], "sh -c 'echo open >&2; exec sleep 1d'", ""))
    held.wait_for("open")
    floods = [guest.start(f"while :; do fixture walk --cpu {cpu} --repeat 300; sleep 0.05; done")
              for cpu in (0, 1)]
    torture(guest, Torturer.share_a_probe, MINUTES / 6)
    for process in (*floods, held):
        process.signal(signal.SIGKILL, group=True)
        process.wait(check=False)
    assert_no_leak(guest)


def test_200_loads(guest):
    guest.run("rmmod lbrcap; for i in $(seq 200); do "
              "insmod /modules/lbrcap.ko && rmmod lbrcap || exit; done", timeout=1800)
    assert_no_leak(guest)
