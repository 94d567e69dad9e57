"""Makes a checkout's .venv for `./run`. It runs before anything is installed, so it imports none of it."""

import fcntl
import os
import shutil
import subprocess
import sys
import time
import tomllib
import venv
from pathlib import Path


def set_up(root: Path, wanted: str, fingerprint: str) -> None:
    folder = root / ".venv"
    python, stamp = folder / "bin" / "python", folder / ".installed"
    with (root / "pyproject.toml").open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # If two commands start at once, only one installs.
        installed = stamp.read_text() if stamp.exists() and python.exists() else ""
        if installed in (f"{fingerprint} dev", f"{fingerprint} {wanted}"):
            return
        project = tomllib.load(file)["project"]
        wanted = "dev" if installed.endswith(" dev") else wanted
        requirements = project["dependencies"]
        requirements += project["optional-dependencies"]["dev"] if wanted == "dev" else []
        started = time.monotonic()
        print(f"Setting up {folder} (only after a change of dependencies) ...", flush=True)
        stamp.unlink(missing_ok=True)
        if not python.exists():
            venv.create(folder, symlinks=True, clear=True)
        _install(python, ["--constraint", "constraints.txt", *requirements], root)
        # Compile now: if Python cannot write bytecode later, every command would recompile the project.
        packages = [path.parent for path in root.glob("*/__init__.py")]
        subprocess.run([python, "-m", "compileall", "-qq", *packages], check=False)
        stamp.write_text(f"{fingerprint} {wanted}")
        print(f"  done in {time.monotonic() - started:.0f} s", flush=True)


def _install(python: Path, arguments: list[str], root: Path) -> None:
    """Installs with uv, which is several times faster, or with pip if uv fails or pip is configured."""

    def succeeds(*command: str | Path, quietly: bool = False) -> bool:
        return subprocess.run(command, cwd=root, capture_output=quietly, check=False).returncode == 0

    has_pip = succeeds(python, "-I", "-c", "import pip", quietly=True)
    has_pip = has_pip or succeeds(python, "-I", "-m", "ensurepip", quietly=True)
    # Debian's Python may come without ensurepip, but with a pip that can fill another environment.
    pip: list[str | Path]
    pip = [python, "-I", "-m", "pip"] if has_pip else [sys.executable, "-I", "-m", "pip", "--python", python]
    uv = shutil.which("uv", path=f"{python.parent}{os.pathsep}{os.environ.get('PATH', '')}")
    if not has_pip and not uv and not succeeds(*pip, "--version", quietly=True):
        sys.exit("This Python has no pip. Install it (on Debian or Ubuntu: apt install python3-venv).")
    install: list[str | Path] = [*pip, "install", "--disable-pip-version-check"]
    settings = subprocess.run([*pip, "config", "list"], capture_output=True, text=True, check=False).stdout
    # uv ignores pip's settings, so it would bypass a package index that the user configured there.
    if ".index-url=" not in settings and ".no-index=" not in settings:
        if not uv and succeeds(*install, "--quiet", "--constraint", "constraints.txt", "uv"):
            uv = str(python.parent / "uv")
        options = ("--quiet", "--system-certs", "--compile-bytecode", "--python", python)
        if uv and succeeds(uv, "pip", "install", *options, *arguments):
            return
    if not succeeds(*install, *arguments):
        sys.exit(
            "Could not install the Python packages; the cause is printed above. Check the network "
            "connection (a proxy goes in HTTPS_PROXY) and the free disk space, then run the command again."
        )


if __name__ == "__main__":
    try:
        set_up(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
    except OSError as error:
        sys.exit(f"Could not set up .venv: {error}. Run the command in a checkout that you can write to.")
    except KeyboardInterrupt:
        sys.exit(130)
