# SPDX-License-Identifier: GPL-2.0
import pytest

pytest.register_assert_rewrite("expect")
