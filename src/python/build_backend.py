"""Builds the wheel with maturin, after staging the `cvar` command and the library it preloads.

CVARKIT_PROFILE names cargo's profile: `dist` by default, or `dev` for a quick, unoptimised wheel.
"""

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

    profile = os.environ.get("CVARKIT_PROFILE") or "dist"
    build = ["cargo", "build", "--locked", "--profile", profile, "--bin", "cvar"]
    subprocess.run(build, cwd=ROOT, check=True)
    shutil.copy(target / ("debug" if profile == "dev" else profile) / "cvar", STAGED / "scripts")
    subprocess.run([ROOT / "src/ffi/install.sh", STAGED / "data", "attach"], check=True)
    arguments = [*maturin.get_maturin_pep517_args(config_settings), "--profile", profile]
    settings = {**(config_settings or {}), "maturin.build-args": arguments}
    name: str = maturin.build_wheel(wheel_directory, settings, metadata_directory)
    return name
