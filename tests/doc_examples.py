"""The examples in the README and in docs/."""

import re
from dataclasses import dataclass

from program import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The tests of the packages do these, on a build that is already there.
BUILDING = ("./dev ", "pip ", "micromamba ", "cmake ", "export ", "build/")


@dataclass(frozen=True)
class Block:
    language: str
    text: str

    def commands(self):
        lines = self.text.replace("\\\n", "").replace("./dev run ", "decant ").splitlines()
        return [line for line in lines if not line.startswith(BUILDING)]


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text())
    return [Block(language, text) for language, text in found if language in languages]
