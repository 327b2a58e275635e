"""The notebooks and example suites that ship with the package."""

from pathlib import Path


def bundled(relative: str) -> Path:
    """A path under `notebooks/` or `suites/`: inside a wheel, or beside a checkout's package."""
    package = Path(__file__).resolve().parents[1]
    packed = package / "_bundled"
    return (packed if packed.is_dir() else package.parent) / relative
