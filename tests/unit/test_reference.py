"""The pages of the reference that are made from the code. `python -m tests.unit.test_reference` writes them again."""

from pathlib import Path

import pytest

from tests.support.reference_pages import commands_page, config_page

REFERENCE = Path(__file__).parents[2] / "docs" / "reference"
PAGES = {"commands.md": commands_page, "config.md": config_page}


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_up_to_date(name):
    assert (REFERENCE / name).read_text(encoding="utf-8") == PAGES[name](), "Run: python -m tests.unit.test_reference"


if __name__ == "__main__":
    for name, page in PAGES.items():
        (REFERENCE / name).write_bytes(page().encode())
