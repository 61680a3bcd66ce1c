"""Holds the manual's text to the program, and to itself. It needs no cluster."""

import functools
import re
import subprocess
from pathlib import Path

from tests.cli.case import CommandTest
from tests.docs.pages import (FENCE, OURS, PAGES, Step, blocks, flags_in, is_as_shown, prose, spans,
                              steps)
from tools.controlplane.muster import PROGRAM

TEXTS = {page: page.read_text() for page in PAGES}
CLUSTER = Path("examples/cluster.yaml").resolve()


@functools.cache
def help_of(*words):
    return subprocess.run([PROGRAM, *words, "--help"], capture_output=True, text=True).stdout


def commands():
    return re.findall(r"(?m)^  ([a-z]+(?: [a-z]+)?) ", help_of())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class TextTest(CommandTest):
    def test_every_link_leads_somewhere(self):
        broken = []
        for page, text in TEXTS.items():
            for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(text)):
                file, _, anchor = link.partition("#")
                target = page.parent / file if file else page
                if not target.exists() or (anchor and anchor not in anchors(target)):
                    broken.append(f"{page}: {link}")
        self.assertEqual(broken, [])

    def test_every_path_that_is_named_exists(self):
        named = r"(?:src|tests|tools|docs|examples|deploy|monitoring|bench)/[\w./-]*"
        in_source = r"[a-z]+/[\w/]+\.[ch]"
        self.assertEqual([
            f"{page}: {span}" for page, text in TEXTS.items() for span in spans(text)
            if (re.fullmatch(named, span) and not Path(span).exists())
            or (re.fullmatch(in_source, span) and not any(
                (Path(folder) / span).exists() for folder in (".", "src", "src/engine")))], [])

    def test_the_readme_lists_every_page(self):
        self.assertEqual([page for page in PAGES[1:] if f"| [{page}" not in re.sub(
            r"\[[^]]*\]\(", "[", TEXTS[PAGES[0]])], [])

    def test_every_reason_has_its_remedy_in_order(self):
        reasons = re.findall(r'\] = "(\w+)"', Path("src/model/reason.c").read_text())
        rows = re.findall(r"(?m)^\| `(\w+)`[ *]* \| .+ \| .+ \|$",
                          TEXTS[Path("docs/troubleshooting.md")])
        self.assertIn("NeverFits", reasons)
        self.assertEqual(rows, reasons)

    def test_commands_stand_only_in_blocks_that_are_run(self):
        for page, text in TEXTS.items():
            for _, language, body in FENCE.findall(text):
                if language == "console":
                    self.assertRegex(body, r"^ *\$ ", page)
                elif language != "sh":
                    self.assertNotRegex(body, OURS, page)

    def test_commands_and_flags_in_running_text_exist(self):
        for page, text in TEXTS.items():
            for span in spans(text):
                for typed in re.findall(r"(?:^|\()muster ([a-z][^|)]*)", span):
                    with self.subTest(page=page, span=span):
                        name = max((one for one in commands() if f"{typed} ".startswith(f"{one} ")),
                                   key=len, default=None)
                        self.assertIsNotNone(name)
                        self.assertLessEqual(flags_in(typed), flags_in(help_of(*name.split())))

    def test_every_flag_is_in_the_manual(self):
        written = flags_in("".join(TEXTS.values())) | {"-h"}
        for name in commands():
            lines = re.findall(r"(?m)^ +((?:-\w, )?--[a-z-]+)", help_of(*name.split()))
            self.assertEqual([one for one in lines if not flags_in(one) & written], [], name)

    def test_every_annotation_and_config_key_is_in_the_reference(self):
        keys = re.findall(r'{NOTE_PREFIX "([a-z-]+)"', Path("src/api/gangs/notes.c").read_text())
        reference = "".join(TEXTS[Path(f"docs/{name}.md")]
                            for name in ("manifests", "guards", "checkpoints"))
        self.assertIn("time-limit", keys)
        self.assertEqual([key for key in keys if f"`{key}" not in reference], [])
        keys = set(re.findall(r'"([a-z]+[A-Z]\w+)"', Path("src/api/config.c").read_text()))
        self.assertIn("permitTimeout", keys)
        self.assertEqual([key for key in keys - {"apiVersion"}
                          if key not in TEXTS[Path("docs/config.md")]], [])

    def test_every_make_target_exists(self):
        makefiles = "".join(one.read_text() for one in (Path("Makefile"), *Path("mk").iterdir()))
        for page, text in TEXTS.items():
            for shown in (*spans(text), *(step.command for step in steps(text))):
                for target in re.findall(r"\bmake ([a-z0-9]+)(?!\S)", shown):
                    self.assertIn(target, re.findall(r"(?m)^([a-z0-9]+):", makefiles), page)

    def test_every_yaml_block_is_a_manifest_or_a_config_that_muster_takes(self):
        for page, text in TEXTS.items():
            for block in blocks(text, "yaml"):
                with self.subTest(page=page, block=block[:80]):
                    flag = "-f" if "apiVersion:" in block else "--config"
                    done = self.muster("plan", "-f", CLUSTER, flag, self.write("block.yaml", block))
                    self.assertNotIn("Invalid", done.stdout)
                    self.assertEqual(done.stderr, "")


class ReadingTest(CommandTest):
    def test_finds_each_command_of_a_page(self):
        page = ("```sh\na |\n  b  # why\nc \\\n  d\n```\n```yaml\nno: no\n```\n"
                "1. Then:\n   ```console\n   $ e\n   out\n   $ f\n   ```\n")
        self.assertEqual(steps(page), [Step("a | b", None), Step("c  d", None),
                                       Step("e", "out\n"), Step("f", "")])

    def test_output_may_differ_only_in_spacing_times_and_what_is_left_out(self):
        self.assertTrue(is_as_shown("a  in 1h\n...\nz", "a in 59m\nb\nc\nz\n"))
        self.assertFalse(is_as_shown("4 gangs start.", "5 gangs start."))
        self.assertFalse(is_as_shown("a", "a\nb"))
