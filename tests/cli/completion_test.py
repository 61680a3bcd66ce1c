"""The man page as groff sets it, and the completions as real shells offer them."""

import os
import re
import subprocess

from tests.cli.case import CommandTest

# What is typed before the tab, and what the line then holds.
COMPLETIONS = [
    ("pl", "plan"),
    ("plan --chec", "plan --check"),
    ("plan --kubec", "plan --kubeconfig"),
    ("plan --check -o j", "plan --check -o json"),
    ("plan --output=j", "plan --output=json"),
    ("plan -f clu", "plan -f cluster.yaml"),
    ("plan --now clu", "plan --now clu"),
    ("topology im", "topology import"),
    ("topology import -o y", "topology import -o yaml"),
    ("topology import --node n clu", "topology import --node n cluster.yaml"),
    ("completion z", "completion zsh"),
]


class CompletionTest(CommandTest):
    def check_shell(self, shell, setup):
        """Types at an interactive shell, in which `muster` only notes its arguments."""
        self.write("cluster.yaml", "")
        self.write("setup", f'{setup}\nmuster() {{ echo "$*" >> typed; }}\n')
        keys = "".join(f"muster {typed}\t\n" for typed, _ in COMPLETIONS)
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        process = subprocess.Popen(
            shell, cwd=self.folder, stdin=terminal, stdout=terminal, stderr=terminal,
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), "TERM": "xterm"},
            start_new_session=True)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        os.close(terminal)
        os.write(keyboard, f"source ./setup\n{keys}exit\n".encode())
        screen = b""
        try:
            while shown := os.read(keyboard, 4096):
                screen += shown
        except OSError:  # That is how a terminal says that its program has ended.
            pass
        typed = (self.folder / "typed").read_text().splitlines()
        self.assertEqual([line.rstrip("=") for line in typed], [want for _, want in COMPLETIONS],
                         screen.decode(errors="replace"))

    def test_bash(self):
        self.write("muster.bash", self.muster("completion", "bash").stdout)
        subprocess.run(["shellcheck", "--shell=bash", self.folder / "muster.bash"], check=True)
        self.check_shell(["bash", "--norc", "-i"], "source ./muster.bash")

    def test_zsh_from_its_path_and_sourced(self):
        self.write("_muster", self.muster("completion", "zsh").stdout)
        start = "autoload compinit; compinit -u -D"
        for setup in f"fpath+=($PWD); {start}", f"{start}; source ./_muster":
            self.write("typed", "")
            self.check_shell(["zsh", "-f", "-i"], setup)

    def test_another_shell_is_refused(self):
        self.assert_refused(["completion", "fish"], "fish", "bash and zsh")

    def test_the_man_page_has_every_flag_of_every_command(self):
        done = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=500n"],
                              input=self.muster("manual").stdout, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        page = " ".join(done.stdout.split())
        commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", self.muster("help").stdout, re.MULTILINE)
        self.assertIn("topology import", commands)
        for command in set(commands) - {"version"}:
            summary, usage, flags = self.muster(*command.split(), "--help").stdout.split("\n\n")
            heading = usage.removeprefix("Usage: ").removesuffix(" [FLAGS]")
            self.assertIn(" ".join(f"{heading} {summary} {flags.split('-h, --help')[0]}".split()),
                          page)
