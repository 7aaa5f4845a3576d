"""What the benchmark scripts share: where results go, and how a part of a script is chosen."""

import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
TASKS = list(range(1, 21))
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def machine() -> str:
    """The processor and the versions that the figures come from."""
    from importlib.metadata import version

    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else [platform.processor()]
    return f"{names[0]}, {os.cpu_count()} cores, Python {platform.python_version()}, torch {version('torch')}"


def commit() -> str:
    """The commit of the code that is measured, with a mark if the package or the scripts have changed since."""

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=HERE.parent, capture_output=True, text=True).stdout.strip()

    changed = git("status", "--porcelain", "memnet_nb", "benchmarks/*.py")
    return (git("rev-parse", "--short", "HEAD") or "unknown") + "+" * bool(changed)


def in_fresh_process(*arguments: object) -> Any:
    """Run a Python script on one thread, and return the JSON that it prints last."""
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, *map(str, arguments)], env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def peak_megabytes() -> int:
    """The most memory that this process has had resident, on Linux."""
    return round(int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6)


def main(*parts: Callable[[], Any]) -> None:
    """Run the parts named on the command line, or else all, and write each to results/NAME.json."""
    known = {part.__name__: part for part in parts}
    if wrong := set(sys.argv[1:]) - known.keys():
        sys.exit(f"There is no part {min(wrong)!r}; choose from {', '.join(known)}.")
    measured = json.dumps({"machine": machine(), "commit": commit()})[1:-1]
    for name in sys.argv[1:] or known:
        figures = json.loads(json.dumps(known[name]()), parse_float=lambda text: float(f"{float(text):.5g}"))
        rows = ",\n".join(f"  {json.dumps(row)}" for row in figures)
        (HERE / "results" / f"{name}.json").write_text(f'{{{measured}, "rows": [\n{rows}\n]}}\n')
        print(f"wrote results/{name}.json", flush=True)
