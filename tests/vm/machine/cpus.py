# SPDX-License-Identifier: GPL-2.0
"""The CPU models that the emulator offers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cpu:
    name: str
    qemu: str
    lbr: str | None = None
    depth: int = 0
    cycles: bool = False
    recent: bool = False  # Linux 5.10 has no driver for its LBR
    has_own_lbr: bool = True  # or else that of a model before it

    @property
    def vendor(self) -> str:
        return "amd" if self.qemu.startswith("EPYC") else "intel"


CPUS = {cpu.name: cpu for cpu in (
    Cpu("silvermont", "Westmere,model=55,pmu=on", "intel-format-1", 8),
    Cpu("sandybridge", "SandyBridge,pmu=on", "intel-format-3", 16),
    Cpu("haswell", "Haswell-noTSX,pmu=on", "intel-format-4", 16),
    Cpu("skylake", "Skylake-Server,pmu=on", "intel-format-5", 32, cycles=True),
    Cpu("icelake", "Skylake-Server,model=106,pmu=on", "intel-format-5", 32, cycles=True,
        has_own_lbr=False),
    Cpu("goldmont", "Haswell-noTSX,model=92,pmu=on", "intel-format-6", 32, cycles=True),
    Cpu("tremont", "Haswell-noTSX,model=134,pmu=on", "intel-format-7", 32, cycles=True,
        recent=True),
    Cpu("sapphirerapids", "Skylake-Server,model=143,pmu=on", "intel-arch", 32, cycles=True,
        recent=True),
    Cpu("alderlake", "Skylake-Server,model=151,pmu=on", "intel-arch", 32, cycles=True,
        recent=True),
    Cpu("zen4", "EPYC-Milan,model=17,pmu=on", "amd-v2", 16, recent=True),
    Cpu("zen3", "EPYC-Milan,pmu=on"),
    Cpu("no-lbr", "Skylake-Server,model=200,pmu=on"),
    Cpu("no-pmu", "Skylake-Server"),
)}

DEFAULT_CPU = "skylake"
CPUS_WITH_LBR = tuple(name for name, cpu in CPUS.items() if cpu.lbr and cpu.has_own_lbr)
