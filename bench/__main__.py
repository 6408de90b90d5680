"""Runs the named benchmarks, or all of them, each in a separate process."""

import subprocess
import sys
from pathlib import Path

NAMES = sorted(file.stem for file in Path(__file__).parent.glob("[!_]*.py"))

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark called {unknown.pop()}; choose from {', '.join(NAMES)}.")
codes = [subprocess.run([sys.executable, "-m", f"bench.{name}"]).returncode for name in sys.argv[1:] or NAMES]
sys.exit(any(codes))
