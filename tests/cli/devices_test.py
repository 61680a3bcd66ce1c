"""How `muster plan` shows the devices that it chose."""

import json
from pathlib import Path

from tests.cli.case import CommandTest

EXAMPLE = str(Path("docs/devices/pairs.yaml").resolve())


class DevicesTest(CommandTest):
    def test_the_manual_shows_the_examples_plan(self):
        lines = self.muster("plan", "-f", EXAMPLE).stdout.partition("\n\n")[0]
        self.assertIn("with gpu-0 gpu-2 nic-1", lines)
        self.assertIn(lines, Path("docs/devices.md").read_text())

    def test_json_has_the_devices_and_the_levels_inside_the_node(self):
        gang = json.loads(self.muster("plan", "-f", EXAMPLE, "-o", "json").stdout)["gangs"][0]
        self.assertEqual(gang["pods"][0]["devices"], ["gpu-0", "gpu-2", "nic-1"])
        self.assertEqual(gang["span"],
                         {"within": "nvlink", "domains": {"nvlink": 1, "pcie": 1, "node": 1}})
