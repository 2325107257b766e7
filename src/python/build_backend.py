"""Builds the wheel with maturin, after staging the `cvar` command and the library it preloads."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import maturin  # type: ignore[import-untyped]

ROOT = Path(__file__).resolve().parents[2]
# pyproject.toml names this folder too.
STAGED = ROOT / "target" / "wheel-data"


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    if not shutil.which("cargo"):
        raise SystemExit("building cvarkit needs Rust's cargo on PATH; a built wheel does not")
    target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
    os.environ["CARGO_TARGET_DIR"] = str(target)
    shutil.rmtree(STAGED, ignore_errors=True)
    (STAGED / "scripts").mkdir(parents=True)

    build = ["cargo", "build", "--locked", "--profile", "dist", "--bin", "cvar"]
    subprocess.run(build, cwd=ROOT, check=True)
    shutil.copy(target / "dist" / "cvar", STAGED / "scripts")
    subprocess.run([ROOT / "src/ffi/install.sh", STAGED / "data", "attach"], check=True)
    name: str = maturin.build_wheel(wheel_directory, config_settings, metadata_directory)
    return name
