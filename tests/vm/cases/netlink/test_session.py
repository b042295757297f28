# SPDX-License-Identifier: GPL-2.0
"""A session's filters, accounts, limits and end."""

import json
import re
import signal
import time

import pytest

from expect import assert_nothing_attached, eventually, refusal
from machine.trace import assert_adds_up

WAIT_THEN = "read _ </tmp/go; exec"
RECORD_OF_10 = 64 + 10 * 24  # bytes of a hit with ten branches


def test_pid_and_tid(guest):
    for option in ("--pid", "--tid"):
        guest.run("rm -f go; mkfifo go")
        chosen = guest.start(f"{WAIT_THEN} fixture walk --count 3")
        with guest.trace(f"--func fixture_target {option} {chosen.pid}") as trace:
            guest.run("fixture walk --count 5; echo >go")
            chosen.wait()
        assert [hit["tid"] for hit in trace.hits] == [chosen.pid] * 3
        assert trace.totals["filtered"] == 5


def test_pid_takes_every_thread(guest):
    guest.run("mkfifo go")
    chosen = guest.start(f"{WAIT_THEN} fixture walk --threads 4")
    with guest.trace(f"--func fixture_target --pid {chosen.pid}") as trace:
        guest.run("echo >go")
        chosen.wait()
    assert len({hit["tid"] for hit in trace.hits}) == 4
    assert "no process" in refusal(guest, f"--func fixture_target --pid {chosen.pid}")


def test_comm_and_cpu(guest):
    """The kernel keeps 15 bytes of a name."""
    name = "a-name-of-more-than-15-bytes"
    guest.run(f"cp $(which fixture) {name} && cp {name} {name[:14]}")
    with guest.trace(f"--func fixture_target --comm {name} --cpu 1") as trace:
        guest.run(f"./{name} walk --cpu 1; ./{name} walk --cpu 0; ./{name[:14]} walk --cpu 1")
    assert [(hit["comm"], hit["cpu"]) for hit in trace.hits] == [(name[:15], 1)]
    assert trace.totals["filtered"] == 2


def test_a_command_takes_its_descendants_and_nobody_else(guest):
    bystander = guest.start("while :; do fixture walk 1; done")
    trace = guest.capture("--func fixture_target --args -- sh -c "
                          "'fixture walk 2; (sleep 0.3 && fixture walk 3 && echo >done &); "
                          "until [ -e done ]; do sleep 0.1; done'")
    bystander.signal(signal.SIGKILL, group=True)
    assert [int(hit["args"][0], 16) for hit in trace.hits] == [2, 3]
    assert trace.totals["filtered"] > 0


def test_hits_of_all_cpus_come_in_time_order(guest):
    with guest.trace("--func fixture_target --depth 1 --rate 0") as trace:
        guest.run("fixture walk --cpu 0 --count 1500 & fixture walk --cpu 1 --count 1500; wait")
    times = [hit["time_ns"] for hit in trace.hits]
    assert len(times) == 3000 and times == sorted(times)


def test_count_is_exact(guest):
    trace = guest.capture("--func fixture_target --count 7 -- fixture walk --threads 4 --repeat 50")
    assert len(trace.hits) == 7 and trace.totals["filtered"] == trace.totals["hits"] - 7


def test_rate_limits_each_cpu(guest):
    with guest.trace("--func fixture_target --rate 10") as trace:
        guest.run("fixture walk --cpu 0 --repeat 200; fixture walk --cpu 1 --repeat 200")
    assert trace.totals["hits"] == 400 and trace.totals["throttled"] == 400 - len(trace.hits)
    for cpu in (0, 1):
        times = [hit["time_ns"] for hit in trace.hits if hit["cpu"] == cpu]
        assert 10 <= len(times) <= 10 * (1 + (times[-1] - times[0]) // 10**9)


def test_a_stopped_reader_resumes_and_the_totals_add_up(guest):
    with guest.trace("--func fixture_target --rate 0 --buffer 16K --depth 1") as trace:
        trace.reader.signal(signal.SIGSTOP)
        guest.run("fixture target 1 --repeat 30000")
        trace.reader.signal(signal.SIGCONT)
        eventually(lambda: trace.reader.data.count(b"\n") > 100)
        time.sleep(0.5)
        guest.run("cp $(which fixture) later && ./later target")
    assert trace.totals["hits"] == 30001 and trace.totals["lost"] > 0
    assert trace.hits[-1]["comm"] == "later"


def kernel_memory(guest):
    """In KiB. Socket buffers are slabs; rings and the rest come off the free memory."""
    text = guest.run("cat /proc/meminfo /proc/zoneinfo").stdout
    fields = dict(re.findall(r"(\w+): +(\d+) kB", text))
    # MemFree leaves out the free pages that each CPU keeps at hand, which can be megabytes.
    at_hand = 4 * sum(map(int, re.findall(r"count: +(\d+)", text)))
    return int(fields["MemTotal"]) - at_hand - sum(int(fields[name]) for name in
                                                   ("MemFree", "Cached", "AnonPages"))


def flood(guest, options, meanwhile):
    reader = guest.start(f"exec lbrcap-read --func fixture_target --rate 0 {options} "
                         "--json --summary")
    reader.wait_for("tracing")
    meanwhile(reader)
    reader.signal(signal.SIGINT)
    return assert_adds_up(json.loads(reader.wait(timeout=300).stdout.splitlines()[-1]))


@pytest.mark.parametrize("hits", [30000, pytest.param(1000000, marks=pytest.mark.slow)])
def test_a_flood_takes_no_more_memory_than_the_buffers(guest, hits):
    def while_stopped(reader):
        before = kernel_memory(guest)
        reader.signal(signal.SIGSTOP)
        guest.run(f"fixture walk --cpu 0 --repeat {hits}", timeout=900)
        print("KiB more:", grown := kernel_memory(guest) - before)
        # KASAN's quarantine keeps what was freed.
        assert grown < 2048 or "KASAN" in guest.kernel.config
        reader.signal(signal.SIGCONT)

    totals = flood(guest, "--buffer 256K --depth 10", while_stopped)
    # The ring and the socket's queue are full, and no larger than they should be.
    assert totals["hits"] == hits and 256 << 10 < totals["delivered"] * RECORD_OF_10 < 512 << 10


@pytest.mark.slow
def test_a_reader_that_keeps_up_loses_none_of_a_million(guest):
    def paced(reader):
        # The emulator runs one CPU at a time, so only those on the workload's can keep up.
        sender = guest.run(f"grep -lx lbrcap/{reader.pid} /proc/[0-9]*/comm").stdout.split("/")[2]
        guest.run("sysctl kernel.sched_autogroup_enabled=0", check=False)  # or nice has no effect
        for pid in (reader.pid, sender):
            guest.run(f"taskset -p 1 {pid} && renice -n -20 -p {pid}")
        guest.run("renice -n 19 -p $$ && fixture walk --cpu 0 --count 1000 --repeat 1000",
                  timeout=900)

    totals = flood(guest, "", paced)
    assert totals["hits"] == totals["delivered"] == 1000000


def test_rmmod_works_straight_after_kill(guest):
    guest.run("lbrcap-read --func fixture_target --func fixture_decide >/dev/null 2>log & "
              "until grep -q tracing log; do sleep 0.1; done; "
              "! rmmod lbrcap && fixture walk --repeat 100 && kill -9 $! && ! wait $! && "
              "rmmod lbrcap")
    assert_nothing_attached(guest)


def test_readers_share_a_site_and_end_alone(guest):
    with guest.trace("--func fixture_target") as first:
        with guest.trace("--func fixture_target") as second:
            guest.run("fixture walk --count 3")
        guest.run("fixture walk --count 4")
    assert (len(first.hits), len(second.hits)) == (7, 3)
    assert [hit["branches"] for hit in first.hits[:3]] == [hit["branches"] for hit in second.hits]


def test_a_buffer_past_the_limit_is_refused(guest):
    assert "limit" in refusal(guest, "--func fixture_target --buffer 512M")
    assert "limit" in refusal(guest, "--func 'fixture_caller?' --return --maxactive 100000")
    assert_nothing_attached(guest)


def test_the_guard_detaches_the_hot_probe_alone(guest):
    with guest.trace("--func fixture_leaf --func fixture_long --rate 5") as trace:
        started = time.monotonic()
        load = guest.start("exec fixture loop 500 --context task --repeat 100000000")
        eventually(lambda: "quarter of a CPU" in trace.reader.stderr, seconds=60)
        assert time.monotonic() - started > 2
        load.signal(signal.SIGKILL)
        load.wait(check=False)
        guest.run("sleep 1; fixture long; fixture loop 1")
    assert trace.hits[-1]["probe"] == "fixture_long"


@pytest.mark.slow
def test_rate_0_turns_the_guard_off(guest):
    with guest.trace("--func fixture_leaf --rate 0 --comm other") as trace:
        guest.run("cp $(which fixture) other; "
                  "timeout 4 fixture loop 500 --context task --repeat 100000000; ./other loop 1")
    assert len(trace.hits) == 1


@pytest.mark.slow
def test_probes_on_the_delivery_path_dont_feed_on_themselves(guest):
    path = ["sock_def_readable", "netlink_recvmsg", "skb_queue_tail", "__alloc_skb", "vfs_write",
            "irq_work_queue", "wake_up_process", "kfree_skb", "consume_skb", "mutex_lock"]
    sites = " ".join(f"--func {name}" for name in path if name in guest.kernel_symbols)
    # Both write to files: the agent's own work on their output would be a real feedback.
    readers = [guest.start(f"exec lbrcap-read {sites} --func fixture_target --buffer 16K "
                           f"--json --output {name}") for name in "ab"]
    for reader in readers:
        reader.wait_for("tracing")
    guest.run("fixture walk --count 40; sleep 2")
    for reader, name in zip(readers, "ab"):
        reader.signal(signal.SIGINT)
        reader.wait()
    for name in "ab":
        *records, totals = map(json.loads, guest.get(name).splitlines())
        hits = [record for record in records if record["type"] == "hit"]
        assert totals["filtered"] > 0 and totals["delivered"] < 2000
        assert not [hit for hit in hits if hit["pid"] in [reader.pid for reader in readers]
                    and hit["probe"] in ("netlink_recvmsg", "vfs_write")][2:]
        assert not [hit for hit in hits if hit["comm"].startswith("lbrcap/")
                    and hit["probe"] in ("sock_def_readable", "__alloc_skb")]


def test_the_birth_of_the_sender_is_no_hit(guest):
    """A thread's first act is to call schedule_tail(). The kernel may start workers meanwhile."""
    with guest.trace("--func schedule_tail --no-lbr") as trace:
        sender = guest.run(f"grep -lx lbrcap/{trace.reader.pid} /proc/[0-9]*/comm").stdout
    assert trace.hits and int(sender.split("/")[2]) not in {hit["pid"] for hit in trace.hits}
