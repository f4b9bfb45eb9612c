"""The cache of machine code, tried on small kernels of its own."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from jungle_env.compiler.decorators import entry_point, kernel
{imports}

@{decorator}
def number():
    return {result}
"""


def run(folder, program, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")} | variables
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


PRINT_NUMBER = "from top.numbers import number; print(number())"


@pytest.fixture
def warm(tmp_path):
    write_kernel(tmp_path / "top", "entry_point", 7)
    assert "compiling" in run(tmp_path, PRINT_NUMBER).stderr
    return tmp_path


def outcome(finished):
    return finished.stdout, "compiling" in finished.stderr


def with_a_hole(data):
    middle = len(data) // 2
    return data[:middle] + b"\x01" * 64 + data[middle + 64 :]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [("*.nbi", lambda _: b""), ("*.nbc", lambda data: data[:99]), ("*.nbc", with_a_hole)],
)
def test_a_damaged_cache_file_is_compiled_again_and_mended(warm, pattern, damage):
    (file,) = (warm / "cache").rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert [outcome(run(warm, PRINT_NUMBER)) for _ in range(2)] == [("7\n", True), ("7\n", False)]


def test_a_full_quota_costs_one_line_and_leaves_no_broken_file(tmp_path):
    write_kernel(tmp_path / "top", "entry_point", 7)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900)); "
    finished = run(tmp_path, limit + PRINT_NUMBER)
    assert finished.stdout == "7\n"
    assert "not kept" in finished.stderr and "File too large" in finished.stderr
    assert outcome(run(tmp_path, PRINT_NUMBER)) == ("7\n", True)


def test_a_read_only_cache_is_used_and_what_it_lacks_is_kept_elsewhere(warm):
    # Permissions do not stop root, so the answer about them is changed.
    read_only = "import os; os.access = lambda path, mode: 'spare' in str(path); " + PRINT_NUMBER
    before, spare = sorted((warm / "cache").rglob("*.nb?")), {"XDG_CACHE_HOME": f"{warm}/spare"}
    assert outcome(run(warm, read_only, **spare)) == ("7\n", False)
    other_node = [run(warm, read_only, NUMBA_CPU_NAME="generic", **spare) for _ in range(2)]
    assert list(map(outcome, other_node)) == [("7\n", True), ("7\n", False)]
    assert sorted((warm / "cache").rglob("*.nb?")) == before


@pytest.mark.parametrize("setting", [{"NUMBA_CPU_NAME": "generic"}, {"NUMBA_OPT": "0"}])
def test_another_processor_or_setting_shares_no_file(warm, setting):
    before = {file: file.read_bytes() for file in (warm / "cache").rglob("*.nb?")}
    assert outcome(run(warm, PRINT_NUMBER, **setting)) == ("7\n", True)
    assert {file: file.read_bytes() for file in before} == before


def test_switching_the_compiler_off_is_refused_by_name(tmp_path):
    program = "from jungle_cli.commands.tournament import main; main(['random', 'greedy'])"
    finished = run(tmp_path, program, NUMBA_DISABLE_JIT="1")
    assert finished.returncode == 2
    assert finished.stderr.startswith("error: ") and "NUMBA_DISABLE_JIT" in finished.stderr
