# SPDX-License-Identifier: GPL-2.0
"""The emulated machine on which lbrcap is tested. docs/testing.md describes its use."""
