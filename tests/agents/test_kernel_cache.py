"""Kernels outside the project's own folders, such as those that tune `mcts`."""

import os
import subprocess
import sys

KERNEL = """
from jungle_env.kernels.compiling import entry_point, kernel
{imports}

@{decorator}
def number():
    return {result}
"""


def run(folder, program):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-B", "-c", program]
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120
    )


def write_kernel(package, decorator, result, imports=""):
    package.mkdir(exist_ok=True)
    source = KERNEL.format(imports=imports, decorator=decorator, result=result)
    (package / "numbers.py").write_text(source)


def test_a_cached_kernel_follows_a_change_in_one_that_it_calls_through_another(tmp_path):
    write_kernel(
        tmp_path / "top", "entry_point", "inner()", "from middle.numbers import number as inner"
    )
    write_kernel(tmp_path / "middle", "kernel", "numbers.number()", "from bottom import numbers")

    def result_with(constant):
        write_kernel(tmp_path / "bottom", "kernel", constant)
        finished = run(tmp_path, "from top.numbers import number; print(number())")
        return finished.stdout.strip(), "compiling" in finished.stderr

    assert [result_with(n) for n in (1, 1, 2)] == [("1", True), ("1", False), ("2", True)]


def test_a_numba_without_the_private_option_is_refused_by_name(tmp_path):
    program = """
from numba.core import cpu
for options in cpu.CPUTargetOptions.__mro__:
    if "_nrt" in vars(options):
        del options._nrt
import jungle_env
"""
    assert "ImportError: junglefeest needs the private option _nrt" in run(tmp_path, program).stderr
