"""Reads the manual: its pages, their fenced blocks, and the commands that those show."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

PAGES = [Path("README.md"), Path("CONTRIBUTING.md"), *sorted(Path("docs").glob("*.md"))]
FENCE = re.compile(r"(?ms)^( *)```(\w*)\n(.*?)^\1```$")
OURS = re.compile(r"(?m)(?:^|[|;&(]|\$ )\s*(?:\S*/)?(?:muster|kubectl) (?!\s)")
# What differs from run to run: times, and spans of time such as `1h30m`.
VOLATILE = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z|\b(?:\d+[dhms])+\b")


class Step(NamedTuple):
    command: str
    output: str | None  # What the page says that it prints, if it does.


def blocks(text, *languages):
    return [textwrap.dedent(body) for _, language, body in FENCE.findall(text)
            if language in languages]


def prose(text):
    return FENCE.sub("", text)


def spans(text):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(text))]


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][a-z-]*", text))


def steps(text):
    """The commands of a page in order: each line of an `sh` block, and each that follows a `$` in
    a `console` block. A line that ends in a backslash, a pipe or `&&` goes on in the next."""
    found = []
    for _, language, body in FENCE.findall(text):
        body = re.sub(r"(?:\\|(?<=\|)|(?<=&&))\n *", " ", textwrap.dedent(body))
        if language == "sh":
            found += [Step(line, None) for line in body.splitlines() if line.strip()]
        elif language == "console":
            found += [Step(*one.split("\n", 1)) for one in re.split(r"(?m)^\$ ", body)[1:]]
    return [step._replace(command=re.sub(r"\s+# .*", "", step.command)) for step in found]


def is_as_shown(shown, printed):
    """Whether output is what a page shows, but for spacing and times. `...` stands for anything."""
    def plain(text):
        return " ".join(VOLATILE.sub("TIME", text).split())

    pattern = ".*".join(re.escape(plain(part)) for part in shown.split("..."))
    return re.fullmatch(pattern, plain(printed)) is not None
