"""The manual against the code."""

import re
from pathlib import Path

from footwork.core.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *(ROOT / "docs").rglob("*.md")]


def test_the_reference_has_every_key_and_no_other():
    rows = re.findall(r"^\| `\[(\w+)\]` \|(.*?)\|", (ROOT / "docs/settings.md").read_text(), re.M)
    sections = {name: field.annotation for name, field in Settings.model_fields.items()}
    assert {name: re.findall(r"\w+", keys) for name, keys in rows} == {
        name: list(kind.model_fields)
        for name, kind in sections.items()
        if name not in ("seed", "parts")
    }


def test_every_link_leads_somewhere():
    def anchors(file):
        headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                path,
                anchor,
            )
