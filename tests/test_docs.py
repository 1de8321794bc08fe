"""The code in the README and the manual runs, and the reference lists the whole interface."""

import re

import pytest
from notebook_tools import ROOT, execute

import bayes_helpers as bh
from bayes_helpers import plotting as bp

PAGES = [
    page
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if "```python" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page):
    namespace = {}
    blocks = re.findall(
        r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", page.read_text("utf-8"), flags=re.S
    )
    for code, shown in blocks:
        assert shown in execute(code, namespace)


def test_every_public_name_is_in_the_reference():
    reference = (ROOT / "docs/api.md").read_text("utf-8")
    assert not [
        name for name in [*bh.__all__, *bp.__all__] if not re.search(rf"[`.]{name}\b", reference)
    ]
