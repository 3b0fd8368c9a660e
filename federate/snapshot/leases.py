"""Keeps a build on disk while some process has it open, since a few of its files are read on first use.

A lease is a shared lock on the folder, which the system frees when a process dies.
"""

import os
import shutil
import sys
import weakref
from contextlib import suppress
from pathlib import Path

if sys.platform == "win32":  # which deletes no file that is open

    def lease(folder: Path, holder: object) -> None:
        pass

    def delete_unless_leased(folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)

else:
    import fcntl

    def lease(folder: Path, holder: object) -> None:
        """For as long as `holder` lives."""
        descriptor = os.open(folder, os.O_RDONLY)
        weakref.finalize(holder, os.close, descriptor)
        with suppress(OSError):  # a file system without locks
            fcntl.flock(descriptor, fcntl.LOCK_SH)

    def delete_unless_leased(folder: Path) -> None:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            except OSError:  # a file system without locks
                shutil.rmtree(folder, ignore_errors=True)
            else:
                shutil.rmtree(folder, ignore_errors=True)
            finally:
                os.close(descriptor)
