"""The arithmetic and the verdicts of tools/bench's table, and its plot."""

import unittest
from xml.etree import ElementTree

from plot import svg_of
from rows import Row, cost, speedup, spread
from runs import fastest, take_turns


class Rows(unittest.TestCase):
    def test_a_ratio_is_taken_within_each_round(self) -> None:
        row = speedup("step", "ms", [1, 2, 10], "peer", [3, 10, 20], goal=4)
        self.assertEqual(row.cells()[3:], ["3.00x (2.00 to 5.00)", "≥ 4x", "**no**"])

    def test_a_goal_is_a_floor_for_a_speedup_and_a_ceiling_for_a_cost(self) -> None:
        self.assertEqual(speedup("a", "ms", [1], "peer", [2], goal=2).verdict(), "yes")
        self.assertEqual(cost("a", "ms", [1], "peer", [2], goal=0.8).verdict(), "yes")
        self.assertEqual(cost("a", "ms", [2], "peer", [2], goal=0.8).verdict(), "**no**")
        self.assertEqual(Row("a", "ms", [1], result=[-3], at_most=0).verdict(), "yes")

    def test_there_is_no_verdict_without_a_peer(self) -> None:
        row = speedup("step", "ms", [1234.5], "peer", [], goal=2)
        self.assertEqual(row.cells(), ["step", "1,234 ms", "", "", "≥ 2x", ""])

    def test_a_spread_has_three_figures(self) -> None:
        self.assertEqual(spread([0.21, 0.2345, 0.3]), "0.234 (0.210 to 0.300)")
        self.assertEqual(spread([0, 0]), "0")

    def test_the_plot_is_xml_with_a_label_for_each_row(self) -> None:
        svg = ElementTree.fromstring(svg_of([speedup("a < b", "ms", [2], "peer", [5])]))
        self.assertLessEqual({"a < b (peer)", "2.50x"}, set(svg.itertext()))


class Runs(unittest.TestCase):
    def test_the_sides_alternate(self) -> None:
        run = ({"at": tick} for tick in range(6)).__next__
        times = [[each["at"] for each in side] for side in take_turns(3, run, run)]
        self.assertEqual(times, [[0, 2, 4], [1, 3, 5]])

    def test_the_peer_gets_its_best_setting(self) -> None:
        candidates = {"slow": lambda: {"step_ms": 9}, "quick": lambda: {"step_ms": 2}}
        self.assertEqual(fastest(candidates)[0], "quick")


if __name__ == "__main__":
    unittest.main()
