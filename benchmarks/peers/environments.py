"""A virtual environment for each peer, because their pins conflict with ours and with each other's."""

import sys
from pathlib import Path

from benchmarks.processes import run
from benchmarks.report import progress

REQUIREMENTS = {
    "maplib": ["maplib==0.20.26", "polars-hash==0.9.3"],
    "morph-kgc": ["morph-kgc==2.10.0"],
    "oxigraph": ["oxigraph==0.5.13"],
    "splink-spark": ["splink==5.0.0", "pyarrow==27.0.0", "pyspark==4.3.0", "pandas"],
    "splink": ["splink==5.0.0", "pyarrow==27.0.0"],
}


def programs(work: Path, peer: str) -> Path:
    """The peer's `bin` folder, installed on first use."""
    folder = work / "venvs" / peer
    stamp, wanted = folder / "installed", " ".join(REQUIREMENTS[peer])
    if not stamp.exists() or stamp.read_text() != wanted:
        progress(f"Installing {wanted}")
        run([sys.executable, "-m", "venv", folder])
        run([folder / "bin" / "python", "-m", "pip", "install", *REQUIREMENTS[peer]])
        stamp.write_text(wanted)
    return folder / "bin"
