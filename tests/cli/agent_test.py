"""The groups that the agent finds, on a stand-in for NVIDIA's library."""

from tests.cli.case import CommandTest
from tests.stand_in.machines import (BRIDGED_PAIRS, CUBE_MESH, NVSWITCH, RACK_SCALE, build_library,
                                     numbers)

ALL = [list(range(8))]
PAIRS = [[0, 1], [2, 3], [4, 5], [6, 7]]


class AgentTest(CommandTest):
    def look(self, machine, status=0):
        return self.muster("agent", "--dry-run", status=status, LD_LIBRARY_PATH=str(self.folder),
                           STAND_IN_MACHINE=self.write("machine", "\n".join(machine)))

    def test_finds_the_groups_of_each_machine(self):
        build_library(self.folder)
        for name, machine, want in [
            ("NVSwitch", NVSWITCH, ALL),
            ("switches outside the machine", RACK_SCALE, [[0, 1, 2, 3]]),
            ("bridged pairs", BRIDGED_PAIRS, PAIRS),
            ("a cube mesh", CUBE_MESH, ALL),
            ("no NVLink", ["plain"] * 2, [[0], [1]]),
            ("no bridge fitted", ["ok - - -"] * 2, [[0], [1]]),
            ("some links down", ["ok - s", "ok s -", "ok - -"], [[0, 1], [2]]),
            ("MIG", ["ok s", "mig s", "ok s"], [[0, 2], [1]]),
            ("links to the processor", ["ok p 1", "ok p 0", "ok p"], [[0, 1], [2]]),
        ]:
            with self.subTest(name):
                done = self.look(machine)
                self.assertEqual((numbers(done.stdout), done.stderr), (want, ""))

    def test_a_failing_gpu_costs_only_its_own_links(self):
        build_library(self.folder)
        done = self.look(["lost", *BRIDGED_PAIRS[1:3], "failing 2", *BRIDGED_PAIRS[4:]])
        self.assertEqual(numbers(done.stdout), [[1], [2], [3], [4, 5], [6, 7]])
        self.assertIn("GPU 0: GPU is lost; GPU 3: GPU is lost", done.stderr)
        self.assertEqual(numbers(self.look(["ok 1", "lost", "ok 1"]).stdout), [[0], [2]])
        self.assertIn("no GPU answers", self.look(["lost"], status=1).stderr)

    def test_an_old_driver_shows_switches_by_their_addresses(self):
        build_library(self.folder, "-DOLD_DRIVER")
        for machine, want in [(NVSWITCH, ALL), (BRIDGED_PAIRS, PAIRS), (CUBE_MESH, ALL)]:
            self.assertEqual(numbers(self.look(machine).stdout), want)

    def test_says_what_is_wrong_with_the_driver(self):
        for library, words in [("./absent.so", "cannot open shared object file"),
                               ("libm.so.6", "has no nvmlErrorString"),
                               (build_library(self.folder), "Driver Not Loaded")]:
            done = self.muster("agent", "--dry-run", f"--library={library}", status=1)
            self.assertIn("no working NVIDIA driver", done.stderr)
            self.assertIn(words, done.stderr)

    def test_refuses_bad_flags(self):
        self.assert_refused(["agent"], "--node", "NODE_NAME")
        self.assert_refused(["agent", "--node=a", "--interval=0"], "--interval")

    def test_install_names_a_runtime_class_only_if_asked(self):
        self.assertNotIn("runtimeClassName", self.muster("install").stdout)
        self.assertIn('\n      runtimeClassName: "nvidia"\n',
                      self.muster("install", "--agent-runtime-class=nvidia").stdout)
