"""Run `python -m benchmarks` for every benchmark, or name some: `python -m benchmarks rma`."""

import importlib
import sys
from pathlib import Path

modules = Path(__file__).parent.glob("*.py")
available = sorted(path.stem for path in modules if "\ndef run(" in path.read_text())
for name in sys.argv[1:] or available:
    if name not in available:
        sys.exit(f"There is no benchmark '{name}'. Choose from: {', '.join(available)}.")
    print(f"\n{name}\n\n| Measure | Value |\n|---|---|", flush=True)
    for row in importlib.import_module(f"benchmarks.{name}").run():
        value = f"{row.value:,.0f}" if abs(row.value) >= 1000 else f"{row.value:.3g}"
        print(f"| {row.what} | {value} {row.unit} |", flush=True)
