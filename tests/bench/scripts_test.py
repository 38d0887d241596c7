"""The peers' shared forms on NumPy, and the benchmark's options and output as a user meets them."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2] / "bench"
sys.path[:0] = [str(BENCH), str(BENCH / "peers"), str(BENCH / "end_to_end")]

try:
    import numpy as np
except ImportError:
    print("skipped: these tests need NumPy")
    sys.exit(77)

import contest  # noqa: E402
import forms  # noqa: E402
import main as end_to_end  # noqa: E402
import table  # noqa: E402


def bench(*arguments):
    command = [os.environ["WARPFIT_BENCH"], "--python", sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


class Forms(unittest.TestCase):
    def setUp(self):
        random = np.random.default_rng(1)
        self.x = random.random((9001, 5), np.float32) + 1
        self.y = random.random((9001, 2), np.float32)

    def test_blocks_and_chunks_cover_every_row_once_in_float64(self):
        x, y = self.x.astype(float), self.y.astype(float)
        for order in "CF":
            for products in (forms.plain, forms.Batched(7), forms.Batched(100)):
                widened = forms.Widened(products, lambda part: part.astype(float), 1)
                gram, cross = widened(self.x.copy(order), self.y.copy(order))
                np.testing.assert_allclose(gram, x.T @ x, rtol=1e-12)
                np.testing.assert_allclose(cross, x.T @ y, rtol=1e-12)

    def test_the_cuml_recipe_fits_with_an_intercept_and_leaves_its_input(self):
        x, y = self.x.astype(float), self.y.astype(float)
        want = np.linalg.lstsq(np.c_[np.ones(len(x)), x], y, rcond=None)[0][1:]
        np.testing.assert_allclose(forms.cuml_recipe(np, 7, x, y), want, atol=1e-12)
        np.testing.assert_array_equal(x, self.x)


class Program(unittest.TestCase):
    def test_numpy_is_checked_and_the_json_makes_a_table(self):
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "results.jsonl")
            run = bench("--tiny", "--shape", "1,9+2", "--peers", "numpy", "--json", path)
            self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
            results = [json.loads(line) for line in path.read_text().splitlines()[1:]]
            rows = list(table.markdown(path))
        peers = [(peer["peer"], peer["error"]) for result in results for peer in result["peers"]]
        self.assertEqual(sorted(peers), [("numpy", "")] * 16 + [("numpy(f64)", "")] * 4)
        self.assertIn("| fit, host, 210 x 9+2 | ok | ok | ok | ok |", rows)

    def test_each_installed_peer_trains_or_gives_standard_errors(self):
        for peer, cases in {"sklearn": 6, "torch": 5, "statsmodels": 1}.items():
            with self.subTest(peer):
                if not importlib.util.find_spec(peer):
                    self.skipTest(f"{peer} is not installed")
                run = bench("--tiny", "--filter", "^(mlp|gd-b|errors)", "--peers", peer)
                self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
                self.assertEqual(run.stdout.count(f"  {peer} "), cases)
                self.assertNotIn("left out", run.stdout)

    def test_each_estimators_peer_finds_our_answer(self):
        run = bench("--tiny", "--filter", "^(median|huber|lasso|two-stage)")
        if "ModuleNotFoundError" in run.stdout:
            self.skipTest("a peer is not installed")
        self.assertEqual(run.stdout.count("  statsmodels ") + run.stdout.count("  sklearn "), 4)
        self.assertNotIn("left out", run.stdout)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "torch is not installed")
    def test_torch_agrees_with_every_estimator(self):
        run = bench("--tiny", "--filter", "^(?!fit|predict|gd|mlp|errors)", "--peers", "torch")
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        self.assertEqual(run.stdout.count("  torch "), 17)
        self.assertNotIn("left out", run.stdout)

    def test_the_table_has_every_ratio_and_target(self):
        peers = [
            {"peer": "warpfit", "form": "plain fit", "ratio": 0.5, "error": ""},
            {"peer": "torch", "form": "batched", "ratio": 3, "error": ""},
            {"peer": "jax", "form": "plain", "ratio": None, "error": "why"},
        ]
        targets = [{"target": "2x peer", "met": True}, {"target": "85%", "met": False}]
        result = {"case": "hc1", "seconds": 0.002, "roofline_share": 0.4, "error": ""}
        self.assertEqual(
            table.format_comparison(result | {"peers": peers, "targets": targets}),
            "| hc1 | 2 | 40% | plain fit 0.50x, torch 3.00x, jax left out "
            "| 2x peer; **85% missed** |",
        )

    def test_numpy_finds_the_slopes_of_each_kind_of_groups(self):
        run = bench("--tiny", "--filter", "^groups", "--peers", "numpy")
        self.assertEqual(run.stdout.count("  numpy "), 3)
        self.assertNotIn("left out", run.stdout)

    def test_a_peer_that_cannot_start_loses_no_result(self):
        run = bench("--tiny", "--shape", "3", "--filter", "fit.*f64", "--peers", "cupy,numpy")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertEqual(run.stdout.count("left out"), 2)
        self.assertEqual(run.stdout.count("numpy plain"), 2)

    def test_bad_options_are_named(self):
        for arguments, words in {
            ("--shape", "10y3"): "10y3",
            ("--shape", "10x30"): "at least 131 rows",
            ("--shape", "20000"): "over 16384 columns",
            ("--shape", "3", "--memory", "pinned"): "--device cuda",
            ("--filter", "nothing"): "no case matches",
            ("--filter", "("): "not a regular expression",
            ("--device", "auto"): "cpu or cuda",
            ("--tiny", "--peers", "none", "--json", "/no/such/directory/x"): "cannot write",
        }.items():
            with self.subTest(arguments):
                run = bench(*arguments)
                self.assertEqual(run.returncode, 2)
                self.assertIn(words, run.stderr)


class WideTiming(unittest.TestCase):
    def test_a_wrong_answer_is_not_timed(self):
        case = contest.Case("wrong", lambda: contest.Contest(lambda: 1.0, {"peer": lambda: 2.0}))
        with self.assertRaises(AssertionError):
            contest.measure(case)

    def test_the_table_ranks_by_ratio_and_marks_misses(self):
        peer = {"peer": "numpy", "ratio": 0.5, "error": ""}
        record = {"case": "slow", "seconds": 0.002, "error": "", "targets": [], "peers": [peer]}
        results = [
            contest.Result("twice", 0.001, "peer", 4, {"3x": True}),
            contest.Result("twice", 0.001, "peer", 2, {"3x": False}),
            end_to_end.library_result(record),
            contest.Result("broken", error="why"),
        ]
        self.assertEqual(
            list(end_to_end.markdown(results))[2:],
            [
                "| broken | | | | | **FAILED**: why |",
                "| C++ slow | 2 | numpy | 1 | 0.50 | **1x missed** |",
                "| twice | 1 | peer | 2 | 2.00 | **3x missed** |",
                "\n3 cases: 1 failed, and 2 missed a target.",
            ],
        )


if __name__ == "__main__":
    unittest.main()
