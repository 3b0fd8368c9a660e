"""A small federation of invented people, to try federate on."""

from pathlib import Path

from federate.errors import ConfigError

FILES = Path(__file__).parent / "files"
_SETTINGS = "federation.toml"


def write_demo(folder: Path) -> bool:
    """Fills a new or empty folder. False if the demo is there already, in which case its edits stay."""
    if (folder / _SETTINGS).is_file() and _heading(folder) == _heading(FILES):
        return False
    # A federation reads every file in linksets/ and ontologies/, so even adding files would change one.
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise ConfigError(f"{folder} is in use. Name a new or empty folder for the demo.")
    for path in [*FILES.glob("*/*"), FILES / _SETTINGS]:
        copy = folder / path.relative_to(FILES)
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("xb") as file:
            file.write(path.read_bytes())
    return True


def _heading(folder: Path) -> list[bytes]:
    return (folder / _SETTINGS).read_bytes().splitlines()[:1]
