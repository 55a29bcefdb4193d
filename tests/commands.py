"""The command line, as users call it."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path


def otfspred(*arguments, status=0):
    command = [sys.executable, "-m", "otfspred_tools", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr if status else result.stdout


def wait_until_written(process, size):
    """Until it has that many bytes in files that have no name yet, or has ended."""
    while process.poll() is None:
        with suppress(FileNotFoundError):  # it has just closed one
            files = [path.stat() for path in Path(f"/proc/{process.pid}/fd").iterdir()]
            if sum(file.st_size for file in files if file.st_nlink == 0) >= size:
                return
        time.sleep(0.01)
