"""Muster as a stranger gets it: cloned from a URL, built by the Containerfile's own steps, and
installed elsewhere. The clone is gone before any test runs."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.e2e.case import ClusterTest
from tools.controlplane import muster
from tools.controlplane.objects import job, rack

STEPS = re.findall(r"^([A-Z]+) (.*)", Path("Containerfile").read_text().replace("\\\n", ""),
                   re.MULTILINE)


def steps(instruction):
    return [text for name, text in STEPS if name == instruction]


def run(*command, **options):
    # Nothing of the make that runs the tests may reach this build, which need not be optimised.
    environment = {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin", "CFLAGS": "-O0"}
    done = subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          env=environment | options.pop("env", {}), **options)
    if done.returncode != 0:
        raise AssertionError(f"{command} ended with {done.returncode}:\n{done.stdout[-4000:]}")
    return done.stdout


def publish(repository):
    """Commits the working tree there, so that it is today's code that is cloned."""
    git = ("git", f"--git-dir={repository}", "--work-tree=.", "-c", "user.name=test",
           "-c", "user.email=test@localhost")
    run("git", "init", "--bare", repository)
    run(*git, "add", "--all")
    run(*git, "commit", "--message=Test")
    return repository.as_uri()


class PackageTest(ClusterTest):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.folder.chmod(0o755)
        clone = cls.folder / "muster"
        run("git", "clone", publish(cls.folder / "muster.git"), clone)
        run("sh", "-c", steps("RUN")[0], cwd=clone)
        run("make", "install", f"PREFIX={cls.folder}/a prefix", cwd=clone)
        [package] = cls.folder.glob(steps("COPY")[1].split()[1].removeprefix("/"))
        cls.package = Path(shutil.move(package, cls.folder))
        shutil.rmtree(clone)

        cls.root = cls.folder / "root"
        (cls.root / "var/lib/dpkg").mkdir(parents=True)
        run("dpkg", f"--root={cls.root}", f"--log={cls.folder}/dpkg.log", "--force-not-root",
            "--force-depends", "--path-include=*", "--install", cls.package)

    def check_installed(self, prefix, *files):
        program = prefix / "bin/muster"
        self.assertEqual(run(program, "install", "--image=i"),
                         run(muster.PROGRAM, "install", "--image=i"))
        for file in ("bash-completion/completions/muster", "doc/muster/docs/installing.md",
                     "muster/chart/files/none.yaml", *files):
            self.assertGreater((prefix / "share" / file).stat().st_size, 0, file)
        self.assertIn("Usage: kubectl muster plan",
                      run(self.plane.programs / "kubectl", "muster", "plan", "--help",
                          env={"PATH": str(program.parent), "HOME": str(self.folder)}))
        self.start(program=program)
        self.create(*rack("r", 2), job("train", 2))
        self.until_bound("train", 2)

    def test_a_build_from_a_git_url_schedules_a_gang(self):
        self.check_installed(self.folder / "a prefix", "man/man1/kubectl-muster.1",
                             "zsh/site-functions/_muster")

    def test_the_package_schedules_a_gang(self):
        version = run(muster.PROGRAM, "version").split()[1]
        architecture = run("dpkg", "--print-architecture").strip()
        self.assertEqual(self.package.name, f"muster_{version}_{architecture}.deb")
        self.check_installed(self.root / "usr", "man/man1/kubectl-muster.1.gz",
                             "zsh/vendor-completions/_muster")

    def test_the_steps_of_the_image(self):
        self.assertIn("libcurl", run("dpkg-deb", "--field", self.package, "Depends"))
        run("apt-get", "install", "--simulate", "--no-install-recommends", self.package)
        user, group = steps("USER")[0].split(":")
        self.assertIn(f"runAsUser: {user}\n        runAsGroup: {group}\n", muster.manifests())
        as_user = ("setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups")
        [program] = json.loads(steps("ENTRYPOINT")[0])
        self.assertIn("Usage: muster run", run(*(as_user if os.getuid() == 0 else ()),
                                               f"{self.root}{program}", "run", "--help"))
