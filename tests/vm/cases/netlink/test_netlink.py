# SPDX-License-Identifier: GPL-2.0
"""The netlink family, spoken to directly: a bad request gets an error and changes nothing."""

import errno
import random
import struct

import pytest

from expect import assert_nothing_attached
from netlink import (A_ANCESTOR, A_AT, A_BUFFER, A_COMM, A_COUNT, A_CPUS, A_DEPTH, A_DURATION,
                     A_ERRNOS, A_FLAGS, A_HITS, A_INDEX, A_LBR, A_LOSSES, A_PIDS, A_RATE, A_REASON,
                     A_ROUTE, A_SELFTESTS, A_SESSIONS, A_SITE, A_SITE_NEST, A_SITE_STATES, A_TEXT,
                     A_TOTALS, END, HITS, INFO, LIMIT, MALFORMED, NESTED, OPTIONAL, PERMISSION,
                     REFUSED, RETURN, SELFTEST, START, STATE, STOP, VERSION, WRONG, attr, send,
                     site, talk, u32)


def number(answer, message, kind):
    return struct.unpack("I", answer.messages[message][kind])[0]


def reason(answer):
    assert answer.errno and list(answer.messages) == [REFUSED]
    assert len(answer.messages[REFUSED][A_TEXT]) > 10
    return number(answer, REFUSED, A_REASON), answer.errno


@pytest.mark.every_kernel
def test_a_session_from_start_to_end(guest, fixture):
    target = fixture.address("fixture_target")
    start, _, hits, _, end = talk(guest, send(START, site(target), u32(A_DEPTH, 2)),
                                  "run fixture walk 6", "read 0", send(STOP), "read 0")
    assert start.errno == 0
    assert struct.unpack("BBHI", start.messages[START][A_LBR])[2] == guest.cpu.depth
    record = hits.messages[HITS][A_HITS]
    size, header_size, index, flags = struct.unpack_from("4H", record)
    assert (size, header_size, index, flags) == (len(record), 64, 0, 0)
    branches = [branch[:2] for branch in struct.iter_unpack("QQQ", record[header_size:])]
    assert branches == fixture.path("walk", 6, until="fixture_target")[:2]
    assert struct.unpack("6Q", end.messages[END][A_TOTALS]) == (1, 1, 0, 0, 0, 0)


def test_hits_that_the_socket_rejects_are_lost(guest, fixture):
    start = send(START, site(fixture.address("fixture_target")))
    *answers, end = talk(guest, start, "filter 0 200", "run fixture walk --cpu 1 --count 3",
                         "read 0", send(STOP), "read 0")
    assert struct.unpack("6Q", end.messages[END][A_TOTALS]) == (3, 0, 0, 0, 3, 0)
    losses = [loss for answer in (*answers, end) for loss
              in struct.iter_unpack("QQII", answer.messages.get(HITS, {}).get(A_LOSSES, b""))]
    assert sum(count for _, count, cpu, _ in losses if cpu == 1) == 3


def test_each_kind_of_bad_request_is_named(guest, fixture):
    target = fixture.address("fixture_target")
    good, invalid = site(target), (MALFORMED, errno.EINVAL)
    unknown = VERSION, errno.EPROTONOSUPPORT
    cases = [
        (send(START), invalid),
        (send(START, good, version=2), unknown),
        (send(START, good, u32(99, 1)), unknown),
        (send(START, good, u32(A_AT, 0)), unknown),
        (send(INFO, good), unknown),
        (send(START, good, u32(A_RATE, 1), u32(A_RATE, 1)), invalid),
        (send(START, good, attr(A_RATE, bytes(8))), invalid),
        (send(START, attr(A_SITE, bytes(8))), invalid),
        (send(START, good, attr(A_COMM, b"no end")), invalid),
        (send(START, good, attr(A_COMM, b"longer than a task's name\0")), invalid),
        (send(START, good, attr(A_CPUS, bytes(2000))), invalid),
        (send(START, good, u32(A_FLAGS, 1 << 20)), invalid),
        (send(START, good, u32(A_FLAGS, 8)), invalid),  # errors, of an entry
        (send(START, good, u32(A_ROUTE, 4)), invalid),
        (send(START, good, u32(A_DEPTH, 0)), invalid),
        (send(START, good, attr(A_DURATION, bytes(8))), invalid),
        (send(START, good, u32(A_BUFFER, 100)), invalid),
        (send(START, site(target, RETURN), u32(A_FLAGS, 8), attr(A_ERRNOS, b"\xff\xff")), invalid),
        (send(START, site(target, 1 << 9)), invalid),
        (send(START, site(target, 0, [target])), invalid),
        (send(START, site(target, RETURN, [target + 1])), invalid),
        (send(START, site(target, RETURN, [0] * 5)), invalid),
        (send(START, good, struct.pack("HH", 200, A_RATE)), invalid),
        (send(START, good, u32(A_BUFFER, 2**32 - 1)), (LIMIT, errno.ENOMEM)),
        (send(START, good * 1025), (LIMIT, errno.E2BIG)),
        (send(STOP), (STATE, errno.ENOENT)),
        (send(SELFTEST, u32(A_ROUTE, 1)), invalid),
        (send(SELFTEST, u32(A_ROUTE, 0), u32(A_AT, 0)), invalid),
    ]
    *answers, info = talk(guest, *(request for request, _ in cases), send(INFO))
    assert list(map(reason, answers)) == [expected for _, expected in cases]
    assert number(info, INFO, A_SESSIONS) == 0
    assert_nothing_attached(guest)


def test_addresses_that_arent_functions(guest, fixture):
    good = site(fixture.address("fixture_target"))
    addresses = [0, 0x400000, 2**63, 2**64 - 1, 0xffff888000001000, guest.symbol("init_task")]
    script = [send(START, good, site(addr, flags), u32(A_ROUTE, route))
              for addr in addresses for flags in (0, RETURN) for route in (0, 3)]
    for answer in talk(guest, *script):
        assert reason(answer) and number(answer, REFUSED, A_INDEX) in (0, 1)
    assert_nothing_attached(guest)


@pytest.mark.parametrize("seed", [1, 2])
def test_seeded_malformed_requests_leave_a_session_alone(guest, fixture, seed):
    rng, target = random.Random(seed), fixture.address("fixture_target")
    good = [site(target), u32(A_RATE, 5), u32(A_DEPTH, 3), attr(A_COMM, b"x\0"), u32(A_ROUTE, 1)]

    def fault():
        kind = rng.choice([A_RATE, A_DEPTH, A_ROUTE, A_FLAGS, A_COUNT, A_SITE, A_PIDS, A_ANCESTOR])
        return rng.choice([
            rng.choice(good[1:]),  # repeated
            attr(kind, rng.randbytes(rng.choice([0, 1, 3, 5, 7, 65, 3001]))),
            attr(rng.randrange(A_AT, 65536), rng.randbytes(rng.randrange(64))),
            site(rng.getrandbits(63), rng.getrandbits(1)),
            site(target, rng.getrandbits(28) << 4 | 16),
        ])

    def request():
        attrs = good + [fault() for _ in range(rng.randint(1, 3))]
        rng.shuffle(attrs)
        return send(rng.choice([START] * 8 + [INFO, STOP, SELFTEST, 0, HITS, END, 200]), *attrs,
                    socket=rng.randint(0, 1))

    _, *answers, _, hits, _, end = talk(
        guest, send(START, site(target)), *(request() for _ in range(400)),
        "run fixture walk", "read 0", send(STOP), "read 0")
    assert len(answers) == 400 and all(answer.errno for answer in answers)
    assert HITS in hits.messages
    assert struct.unpack("6Q", end.messages[END][A_TOTALS])[:2] == (1, 1)
    assert_nothing_attached(guest)


def test_self_tests_in_a_row_dont_see_each_other(guest):
    """An offset's kprobe is a jump, which the kernel removes some time after the kprobe."""
    tests = [send(SELFTEST, u32(A_ROUTE, 1), u32(A_AT, at)) for at in (1, 2)] * 4
    with guest.trace("--func fixture_target"):  # so that no keeper's start comes between them
        for answer in talk(guest, *tests):
            results = struct.iter_unpack("HBBBB", answer.messages[SELFTEST][A_SELFTESTS])
            assert WRONG not in [verdict for _, verdict, *_ in results]


def test_a_session_belongs_to_its_socket(guest, fixture):
    start = send(START, site(fixture.address("fixture_target")))
    _, again, foreign_stop, _, foreign, own = talk(
        guest, start, start, send(STOP, socket=1), "run fixture walk", "read 1", "read 0")
    assert reason(again) == (STATE, errno.EALREADY)
    assert reason(foreign_stop) == (STATE, errno.ENOENT)
    assert not foreign.messages and list(own.messages) == [HITS]


def test_the_limit_on_sessions(guest, fixture):
    request = site(fixture.address("fixture_target")), u32(A_BUFFER, 16384)
    *sixteen, refused, _, admitted = talk(
        guest, *(send(START, *request, socket=socket) for socket in range(17)),
        "close 3", send(START, *request, socket=16))
    assert [answer.errno for answer in (*sixteen, admitted)] == [0] * 17
    assert reason(refused) == (LIMIT, errno.EMFILE)


def test_an_optional_site_is_passed_over(guest, fixture):
    [start] = talk(guest, send(START, site(guest.symbol("capture_hit"), OPTIONAL),
                               site(fixture.address("fixture_target"), OPTIONAL)))
    states = struct.iter_unpack("4B", start.messages[START][A_SITE_STATES])
    assert [state[0] != 0 for state in states] == [True, False]


@pytest.mark.parametrize("client", ["su nobody -c nlsend", "nlsend --no-sys-admin",
                                    "nlsend --user-namespace"])
def test_only_the_real_administrator_is_heard(guest, fixture, client):
    guest.run("echo 100 >/proc/sys/user/max_user_namespaces", check=False)
    if guest.run(client, check=False).status == 3:
        pytest.skip("this kernel has user namespaces turned off")
    requests = [send(START, site(fixture.address("fixture_target"))), send(INFO), send(STOP),
                send(SELFTEST, u32(A_ROUTE, 1), u32(A_AT, 0))]
    with guest.trace("--func fixture_target"):
        *answers, _, overheard = talk(guest, *requests, "run fixture walk", "read 0", client=client)
    for answer in answers:
        assert reason(answer) == (PERMISSION, errno.EPERM)
        assert answer.messages[REFUSED][A_TEXT] == b"lbrcap needs CAP_SYS_ADMIN\0"
    assert not overheard.messages


def test_a_site_can_carry_attributes_of_its_own(guest, fixture):
    kprobe, ftrace = 1, 2
    first, second, third = (site(fixture.address(f"fixture_caller{n}")) for n in (1, 2, 3))

    def nest(*parts):
        return attr(A_SITE_NEST | NESTED, b"".join(parts))

    [start] = talk(guest, send(START, nest(first, u32(A_ROUTE, kprobe)), second, nest(third),
                               u32(A_ROUTE, ftrace)))
    assert list(start.messages[START][A_SITE_STATES][1::4]) == [kprobe, ftrace, ftrace]

    for bad, refused in ((nest(u32(A_ROUTE, kprobe)), (MALFORMED, errno.EINVAL)),
                         (nest(first, second), (MALFORMED, errno.EINVAL)),
                         (nest(first, u32(A_ROUTE, 99)), (MALFORMED, errno.EINVAL)),
                         (nest(first, nest(second)), (VERSION, errno.EPROTONOSUPPORT))):
        [answer] = talk(guest, send(START, third, bad))
        assert (reason(answer), number(answer, REFUSED, A_INDEX)) == (refused, 1)
