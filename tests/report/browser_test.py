"""Opens the program's reports in headless Chromium. WARPFIT names the program."""

import csv
import datetime
import math
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import chromium

HERE = Path(__file__).resolve().parent
HOSTILE = "</title></svg><script>document.title=1</script><img src=x onerror=\"alert('&amp;')\">"
LEVEL = "<b>bold</b>"
ERROR_PLOTS = ["predicted", "errors", "residuals"]


class BrowserTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.directory = Path(directory.name)
        cls.browser = chromium.Chromium()
        cls.addClassCleanup(cls.browser.close)

    def write(self, names, rows):
        path = self.directory / "data.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([names, *rows])
        return path

    def view(self, data, *flags, width=1280):
        """The page and its plots by kind, checked for what every report must satisfy."""
        report = self.directory / "report.html"
        command = [os.environ["WARPFIT"], "fit", data, "--report", report, *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        self.assertLess(report.stat().st_size, 2_000_000)
        self.browser.open(report, width)
        page = self.browser.evaluate((HERE / "inspect.js").read_text())

        requests = self.browser.seen("Network.requestWillBeSent")
        self.assertEqual([request["request"]["url"] for request in requests], [report.as_uri()])
        self.assertEqual(self.browser.seen("Log.entryAdded"), [])
        self.assertFalse({"script", "img", "a", "link", "iframe"} & set(page["tags"]))
        self.assertFalse(page["overflows"])
        for plot in page["plots"]:
            with self.subTest(plot["kind"]):
                self.assertGreater(plot["width"], 250)
                self.assertGreater(plot["dots"] + plot["shapes"], 0)
                self.assertGreaterEqual(len(plot["axes"]), 2)
                self.assertRegex(plot["caption"], "(training|validation|test) row")
                self.assertEqual(plot["flaws"], [], "cut off or overlapping")
        return page, {plot["kind"]: plot for plot in page["plots"]}

    def test_every_plot_is_there_and_a_hostile_name_is_text(self):
        data = self.write([HOSTILE, "y"], [(i, math.sin(i / 30)) for i in range(200)])
        network = ["--model", "mlp", "--epochs", "30", "--validation-split", "0.2"]
        page, plots = self.view(data, "--target", "y", "--test-split", "0.1", *network)
        self.assertEqual(list(plots), ["fit", "loss", *ERROR_PLOTS, "pairs"])
        self.assertIn(HOSTILE, plots["fit"]["axes"])
        self.assertIn(HOSTILE, plots["pairs"]["axes"])
        self.assertIn(HOSTILE[:20], page["text"])
        self.assertEqual([plots[kind]["shapes"] for kind in ("fit", "loss", "pairs")], [1, 2, 2])
        self.assertEqual([plots[kind]["dots"] for kind in ("predicted", "residuals")], [20, 20])
        for kind in ERROR_PLOTS:
            self.assertIn("All 20 test rows", plots[kind]["caption"])

    def test_a_hostile_target_and_level_are_text(self):
        rows = [(i * i % 17, i, ["!", LEVEL][i % 2]) for i in range(40)]
        page, _ = self.view(self.write([HOSTILE, "x", "g"], rows), "--target", HOSTILE)
        self.assertIn(f"fit of {HOSTILE}", page["text"])
        self.assertIn(f"g={LEVEL}", page["text"])
        self.assertIn(f"g = {LEVEL}", page["text"])

    def test_auto_mpg_in_a_wide_and_a_narrow_window(self):
        for width in (1280, 360):
            data = HERE.parents[1] / "examples/auto-mpg.csv"
            page, plots = self.view(data, "--target", "mpg", "--ignore", "name", width=width)
            self.assertEqual(list(plots), [*ERROR_PLOTS, "pairs"])
            self.assertEqual(plots["pairs"]["dots"], 392 * 28)
            self.assertRegex(page["text"], r"horsepower\s+number\s+392\s+0\s+104\.469")

    def test_awkward_columns_have_clear_axes(self):
        names = ["y", "huge", "tiny", "offset", "day", "same", "体重千克" * 9, "W" * 90]
        start = datetime.date(2024, 1, 1)
        rows = []
        for i in range(60):
            a, b, c, d = (math.sin(k * i * i) for k in range(1, 5))
            day = start + datetime.timedelta(i)
            rows.append((a + b, a * 1e150, c * 1e-150, 1e12 + d, day, 7, i % 2, i % 7 * 1e5))
        _, plots = self.view(self.write(names, rows), "--target", "y")
        self.assertEqual(set(plots["pairs"]["axes"]), set(names))

    def test_many_rows_are_sampled(self):
        rows = [(i, 1e4 if i == 54_321 else math.sin(i)) for i in range(70_000)]
        _, plots = self.view(self.write(["x", "y"], rows), "--target", "y")
        caption = "A random 50,000 of the 70,000 training rows, and the most extreme ones"
        self.assertIn(caption, plots["residuals"]["caption"])
        self.assertIn("errors run from", plots["errors"]["caption"])
        self.assertLess(plots["fit"]["dots"], 500)


if __name__ == "__main__":
    if chromium.PROGRAM is None:
        print("skipped: Chromium is not installed")
        sys.exit(77)
    unittest.main()
