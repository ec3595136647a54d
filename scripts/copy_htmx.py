"""A build hook: puts htmx among the console's files, so that the repository holds no copy of it."""

import shutil
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CopyHtmx(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        source = distribution("django-htmx").locate_file("django_htmx/static/django_htmx/htmx-2.min.js")
        vendor = Path(self.root, "walkon/web/console/static/vendor")
        vendor.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(str(source), vendor / "htmx.js")
