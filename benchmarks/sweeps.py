"""The cases of long parametrised tests that `make test` leaves out. tests/samples.toml says which.

python benchmarks/sweeps.py [PYTEST OPTIONS]
"""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    os.chdir(Path(__file__).parents[1])
    options = ["-n", "3", "--dist", "loadgroup", "--sweeps", *sys.argv[1:]]
    os.execv(sys.executable, [sys.executable, "-m", "pytest", *options])
