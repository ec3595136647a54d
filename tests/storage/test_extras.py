"""The command for a missing extra fits the way that Walkon was installed."""

import json
import shlex
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from storage.extras import advice, needs

PYTHON = "/opt/my bots/bin/python"
PACKAGES = '"procrastinate<4,>=3" "psycopg[binary,pool]<4"'


def installed(environment, installer="pip"):
    info = environment / "walkon-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(
        "Name: walkon\nVersion: 1\nRequires-Dist: httpx\nRequires-Dist: rapidocr; extra == 'ocr'\n"
        "Requires-Dist: procrastinate<4,>=3; extra == 'postgres'\n"
        'Requires-Dist: psycopg[binary,pool]<4 ; extra == "postgres"\n'
    )
    (info / "INSTALLER").write_text(f"{installer}\n")
    (info / "direct_url.json").write_text(json.dumps({"url": "https://ann:sesame@example.com/walkon.git"}))
    return metadata.Distribution.at(info)


@pytest.mark.parametrize(
    ("installer", "marker", "command"),
    [
        ("pip", "pyvenv.cfg", f"'{PYTHON}' -m pip install {PACKAGES}"),
        ("pip", "pipx_metadata.json", f"pipx runpip walkon install {PACKAGES}"),
        ("uv", "pyvenv.cfg", f"uv pip install --python '{PYTHON}' {PACKAGES}"),
        ("pip", "docker-image", "add `postgres` to EXTRAS, and build the image again"),
    ],
)
def test_the_advice_fits_the_installer_and_holds_no_address(tmp_path, installer, marker, command):
    environment = tmp_path / "walkon"
    walkon = installed(environment, installer)
    (environment / marker).touch()

    assert advice("postgres", walkon, environment, PYTHON) == command


def test_a_checkout_that_is_not_installed_is_told_to_install_itself(tmp_path):
    assert (
        advice("ocr", None, tmp_path, "python") == "in Walkon's checkout, run python -m pip install '.[ocr]'"
    )


@pytest.mark.parametrize("extra", ["postgres", "formats", "ocr", "mcp"])
def test_the_real_advice_names_all_packages_of_the_extra(extra):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    words = shlex.split(needs(extra, "It").partition("extra: ")[2])

    named = [each for each in words if "<" in each or ">" in each]

    assert {Requirement(each).name for each in named} == {
        Requirement(each).name for each in project["optional-dependencies"][extra]
    }
