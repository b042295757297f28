# SPDX-License-Identifier: GPL-2.0
"""From a SPEC to its sites, with and without debug information."""

import json
import re
import shutil
import subprocess

import pytest
from machine import build
from machine.host import TOP, tool

DEBUG = "--debug-dir /modules"
CALLERS = "sh -c 'for n in 1 2 3; do fixture caller$n --count $n; done'"


def sites(guest, options, **limits):
    done = guest.run(f"lbrcap-read --list --json {options}", **limits)
    return [json.loads(line) for line in done.stdout.splitlines()]


def functions(found):
    return sorted(site["sym"].partition("+")[0] for site in found)


def line_of(text):
    lines = (TOP / "tests/fixture/paths.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.mark.slow
def test_each_form_of_spec_means_the_same_site(guest, fixture):
    address = fixture.address("fixture_target")
    for spec in ("fixture_target", "fixture:fixture_target", "fixture_t[a]rge?", hex(address),
                 "fixture_target+0x0"):
        site, = sites(guest, f"--func '{spec}' --func '{spec}'")
        assert (int(site["ip"], 16), site["sym"], site["at"], site["module"]) == (
            address, "fixture_target+0x0", "entry", "fixture")


def test_a_name_means_every_static_function(guest):
    totals = guest.capture("--func fixture_twin -- fixture twins --count 3").totals
    assert [site["delivered"] for site in totals["sites"]] == [3, 3]


@pytest.mark.slow
def test_cold_parts_and_padding_are_no_entries(guest):
    assert functions(sites(guest, "--func '*fixture_split*'")) == ["fixture_split"]


def test_a_glob_skips_and_counts_what_cant_be_probed(guest):
    trace = guest.capture("--func 'notify_di?' --func 'fixture_t*' -- fixture target")
    assert "skipping 1 function that can't be probed" in trace.reader.stderr
    assert (len(trace.hits), trace.totals["skipped_sites"]) == (1, 1)


@pytest.mark.slow
def test_a_thousand_sites_fit_in_a_request(guest):
    addresses = [site["ip"] for site in sites(guest, "--func 'acpi_*'")[:1024]]
    assert len(addresses) == 1024
    guest.put("/tmp/options", " ".join(f"--func {address}" for address in addresses))
    assert len(guest.capture("$(cat options) -- true", timeout=900).totals["sites"]) == 1024


@pytest.mark.slow
def test_perf_events(guest, fixture):
    def event(options):
        return guest.run(f"lbrcap-read --perf-event --func fixture_decide {options}").stdout

    start = fixture.address("fixture_decide")
    base = f"lbrcap/addr={start:#x}"
    assert event("") == f"{base}/\n"
    assert event("--return") == f"{base},retprobe=1/\n"
    assert event("--errno --attach kprobe") == f"{base},retprobe=1,errors=1,route=1/\n"
    assert event("--errno=EPERM,22") == f"{base},retprobe=1,errno=1/,{base},retprobe=1,errno=22/\n"
    packed = int(re.search(r"exits=(\w+)", event("--return --attach breakpoint"))[1], 16)
    assert {start + (packed >> shift & 0xffff) - 1 for shift in (0, 16, 32)} >= {
        fixture.exit("decide", value) for value in (0, 1 << 40, 1 << 41)}


def test_each_inlined_copy_is_a_site_and_each_call_one_hit(guest):
    trace = guest.capture(f"--func fixture_inlined {DEBUG} -- {CALLERS}")
    assert sorted((site["sym"].partition("+")[0], site["at"], site["hits"])
                  for site in trace.totals["sites"]) == [
        (f"fixture_caller{n}", "inline", n) for n in (1, 2, 3)]
    assert [hit["at"] for hit in trace.hits] == ["inline"] * 6


def test_a_source_line_has_a_site_in_each_copy(guest):
    spec = f"fixture/paths.c:{line_of('fixture_inlined(u64 input)') + 2}"
    assert functions(sites(guest, f"--func {spec} {DEBUG}")) == [
        f"fixture_caller{n}" for n in (1, 2, 3)]
    assert len(guest.capture(f"--func {spec} {DEBUG} -- {CALLERS}").hits) == 6


@pytest.mark.slow
def test_a_line_without_code_leads_to_the_next(guest):
    comment = line_of("Three checks, each on its own line")
    done = guest.run(f"lbrcap-read --list --func paths.c:{comment} {DEBUG}", check=False)
    assert done.status == 1
    assert comment < int(re.search(r"next line that has is paths.c:(\d+)", done.stderr)[1]) \
        <= comment + 3


@pytest.mark.slow
def test_inlined_copies_have_no_return(guest):
    trace = guest.capture(f"--return --func fixture_inlined --func fixture_caller2 {DEBUG} "
                          f"-- {CALLERS}")
    assert "skipping 3 inlined" in trace.reader.stderr
    assert [hit["retval"] for hit in trace.hits] == [2, 2]


@pytest.mark.slow
def test_the_results_type_comes_from_the_debug_information(guest):
    def result(name, options):
        hit, = guest.capture(f"--func fixture_{name} --return {options} "
                             f"-- fixture {name} 0xffffffea").hits
        return hit["retval"], hit.get("errno")

    assert result("long", "") == result("int", DEBUG) == (-22, "EINVAL")
    assert result("long", DEBUG) == (0xffffffea, None)


@pytest.mark.slow
@pytest.mark.parametrize("program, suffix", [("xz", "xz"), ("zstd", "zst"), ("gzip", "gz")])
def test_a_compressed_module_is_read(guest, program, suffix):
    packed = subprocess.run([program, "-1c", build.modules(guest.kernel)["fixture"]],
                            check=True, stdout=subprocess.PIPE).stdout
    guest.put(f"/tmp/debug/kernel/drivers/fixture.ko.{suffix}", packed)
    assert len(sites(guest, "--func fixture_inlined --debug-dir debug")) == 3


def build_id(guest):
    notes = tool("eu-readelf", "-n", build.modules(guest.kernel)["fixture"])
    return re.search(r"Build ID: (\w+)", notes)[1]


@pytest.mark.slow
def test_the_usual_folders_are_searched(guest):
    known = build_id(guest)
    for path in (f"/usr/lib/debug/.build-id/{known[:2]}/{known[2:]}.debug",
                 f"/usr/lib/debug/lib/modules/{guest.kernel.release}/extra/fixture.ko.debug"):
        guest.put(path, build.modules(guest.kernel)["fixture"])
        try:
            assert len(sites(guest, "--func fixture_inlined")) == 3
        finally:
            guest.run("rm -r /usr/lib/debug")


@pytest.mark.slow
def test_debuginfod_is_asked_if_it_is_configured(guest, reader, tmp_path):
    served = tmp_path / "server/buildid" / build_id(guest)
    served.mkdir(parents=True)
    shutil.copy(build.modules(guest.kernel)["fixture"], served / "debuginfo")
    recording = guest.run("lbrcap-read --func fixture_target --write - -- fixture walk").data
    for servers in ("", f"file://{tmp_path}/server"):
        shown = subprocess.run([reader, "--read", "-"], input=recording, check=True,
                               stdout=subprocess.PIPE,
                               env={"DEBUGINFOD_URLS": servers,
                                    "DEBUGINFOD_CACHE_PATH": tmp_path / "cache"}).stdout
        assert (b"paths.c:" in shown) == bool(servers)


@pytest.mark.slow
def test_another_builds_module_is_ignored(guest):
    guest.run("mkdir debug && cp /modules/lbrcap.ko debug/fixture.ko")
    done = guest.run("lbrcap-read --list --func fixture_inlined --debug-dir debug", check=False)
    assert done.status == 1
    assert "ignoring debug/fixture.ko: it is from another build" in done.stderr


@pytest.mark.slow
@pytest.mark.kernels("cloud")
@pytest.mark.boot(memory=3072)
def test_a_real_inlined_function_has_the_sites_that_perf_finds(guest):
    vmlinux = guest.kernel.vmlinux
    guest.put("/tmp/vmlinux", vmlinux)
    names = ("ep_insert", "ep_pm_stay_awake", "file_can_poll")
    found = sites(guest, "--vmlinux vmlinux" + "".join(f" --func {name}" for name in names),
                  timeout=1800)
    symbols = {name: int(address, 16)
               for address, name in re.findall(r"^(\w+) [tT] (\S+)$", tool("nm", vmlinux), re.M)}
    slide = guest.symbol("_stext") - symbols["_stext"]
    for name in names:
        probes = tool("perf", "probe", "-k", vmlinux, "--definition", name)
        expected = {symbols[base] + int(offset) + slide
                    for base, offset in re.findall(r"^p:\S+ (\S+)\+(\d+)", probes, re.M)}
        assert expected
        assert {int(site["ip"], 16) for site in found if site["probe"] == name} == expected

    # gcc has three duplicates of this copy, of which perf finds one. Five calls in six reach it.
    trace = guest.capture("--vmlinux vmlinux --func ep_find -- epoll ctl 10", timeout=1800)
    assert len(trace.hits) == 50
