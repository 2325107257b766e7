import os
import subprocess
import textwrap
from pathlib import Path

import pytest

import cvarkit

ROOT = Path(__file__).resolve().parents[2]
# The environment that holds the wheel, and nothing else.
VENV = ROOT / "target/python/venv"


def installed(name):
    path = ROOT / "target/libraries" / name
    assert path.exists(), f"{path} is missing; run .ci/libraries"
    return path


class Desk:
    """An empty folder to run in, with an environment that has only the wheel's programs."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def shell(self, line, status=0, **env):
        ours = {
            "PATH": f"{VENV}/bin:{os.environ['PATH']}",
            "HOME": str(self.folder),
            "CVAR_SOCKET_DIR": "sockets",
        }
        ran = subprocess.run(
            ["timeout", "--kill-after=5", "120", "bash", "-c", line],
            cwd=self.folder,
            env={**ours, **{name: str(text) for name, text in env.items()}},
            capture_output=True,
            text=True,
        )
        assert ran.returncode == status, ran.stdout + ran.stderr
        return ran

    def python(self, program, status=0, **env):
        self.write("program.py", program)
        return self.shell("python program.py", status, **env)

    def with_torch(self, line="{python} program.py", status=0, **env):
        """That is another release of Python than the one that built the wheel."""
        packages = next(VENV.glob("lib/*/site-packages"))
        line = line.format(python=installed("torch/bin/python"))
        return self.shell(line, status, PYTHONPATH=packages, **env)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def registry():
    return cvarkit.Registry(env={"HOME": "/home/u"})
