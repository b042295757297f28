# SPDX-License-Identifier: GPL-2.0
"""Raw messages of the family "lbrcap", sent by the guest program nlsend."""

import struct
from types import SimpleNamespace

# The numbers are spelled out, and not taken from the header, because they are a promise.
INFO, START, STOP, SELFTEST, REFUSED, HITS, DETACHED, END = range(1, 9)
(A_SITE, A_FLAGS, A_BRANCH, A_ROUTE, A_DEPTH, A_RATE, A_COUNT, A_BUFFER, A_MAXACTIVE, A_PIDS,
 A_TIDS, A_ANCESTOR, A_COMM, A_CPUS, A_ERRNOS, A_AT, A_RELEASE, A_SESSIONS, A_FOREIGN_CPUS, A_LBR,
 A_SITE_STATES, A_SELFTESTS, A_REASON, A_TEXT, A_INDEX, A_HITS, A_TOTALS) = range(1, 28)
A_DURATION, A_TIME, A_LOSSES = range(29, 32)
A_SITE_NEST, NESTED = 32, 0x8000
MALFORMED, VERSION, PERMISSION, LOCKDOWN, STATE, LIMIT = range(2, 8)
FORBIDDEN, NO_ROUTE, NO_BREAKPOINT = range(17, 20)
RETURN, OPTIONAL = 1, 2
STEP = 4
WRONG = 2


def attr(kind, payload):
    return struct.pack("HH", 4 + len(payload), kind) + payload + bytes(-len(payload) % 4)


def u32(kind, value):
    return attr(kind, struct.pack("I", value))


def site(addr, flags=0, exits=()):
    return attr(A_SITE, struct.pack("QII4Q", addr, flags, len(exits), *(*exits, 0, 0, 0, 0)[:4]))


def send(command, *attrs, socket=0, version=1):
    return f"send {socket} {(bytes([command, version, 0, 0]) + b''.join(attrs)).hex()}"


def parse(line):
    answer = SimpleNamespace(errno=None, messages={})
    for kind, body in (word.split(":") for word in line.split()):
        body = bytes.fromhex(body)
        if kind == "ack":
            answer.errno = -struct.unpack("i", body)[0]
            continue
        attrs, at = answer.messages.setdefault(body[0], {}), 4
        while at < len(body):
            size, number = struct.unpack_from("HH", body, at)
            attrs[number] = attrs.get(number, b"") + body[at + 4:at + size]
            at += size + -size % 4
    return answer


def talk(guest, *script, client="nlsend", **waiting):
    output = guest.run(client, stdin="".join(f"{line}\n" for line in script), **waiting).stdout
    return list(map(parse, output.splitlines()))
