"""`./run`, in a made-up checkout whose installer only counts its calls."""

import shutil
import subprocess
import sys

import pytest

from host.daemons import PROJECT_FOLDER, bare_environment

INSTALLER = """
import pathlib, sys
root, wanted, fingerprint = pathlib.Path(sys.argv[1]), *sys.argv[2:]
(root / ".venv/bin").mkdir(parents=True, exist_ok=True)
(root / ".venv/bin/python").unlink(missing_ok=True)
(root / ".venv/bin/python").symlink_to(pathlib.Path(sys.executable).resolve())
(root / ".venv/.installed").write_text(f"{fingerprint} {wanted}")
print("installed", wanted)
"""


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "my checkout"
    files = {
        "host/bootstrap.py": INSTALLER,
        "ops/cli.py": "import os, sys; print(os.getcwd(), sys.argv[1:])",
        "pyproject.toml": "",
        "constraints.txt": "",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    shutil.copy(PROJECT_FOLDER / "run", root)
    return root


def run(script, *arguments, python=sys.executable):
    environment = bare_environment() | {"AUSLESE_PYTHON": python}
    return subprocess.run([script, *arguments], cwd="/", env=environment, capture_output=True, text=True)


def test_the_environment_is_set_up_only_when_needed(checkout):
    script = checkout / "run"
    assert [run(script, name).stderr for name in ("demo", "demo", "test", "demo")] == [
        "installed base\n",
        "",
        "installed dev\n",
        "",
    ]
    (checkout / "constraints.txt").write_text("six==1")
    assert "installed" in run(script, "demo").stderr


def test_the_callers_folder_and_arguments_arrive_unchanged_even_through_a_link(checkout, tmp_path):
    (tmp_path / "auslese").symlink_to("my checkout/run")
    assert run(tmp_path / "auslese", "extract", "a b", "$x *").stdout == "/ ['extract', 'a b', '$x *']\n"


def test_a_linked_environment_is_left_alone(checkout):
    (checkout / ".venv").symlink_to(sys.prefix)
    done = run(checkout / "run", "test")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_missing_python_gets_a_plain_message(checkout):
    done = run(checkout / "run", "demo", python="false")
    assert done.returncode == 1
    assert "needs Python 3.11 or newer" in done.stderr
