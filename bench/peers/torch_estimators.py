"""Each estimator in float64 PyTorch, on a table [1 x y] that is built before the timer starts."""

from collections.abc import Callable
from functools import partial

import torch
from forms import Array, split
from libraries import Torch
from synthetic import generate_clusters, generate_weights

LAG_COUNT = 8
FOLD_COUNT = 5
MAX_ITERATIONS = 1000
# These synchronize with the host, so a CUDA graph cannot capture them.
SYNCHRONIZING = ("aliased", "lasso-cv", "huber", "median")


def solve_cholesky(factor: Array, right: Array) -> Array:
    half = torch.linalg.solve_triangular(factor, right, upper=False)
    return torch.linalg.solve_triangular(factor.T, half, upper=True)


def solve_normal_equations(gram: Array) -> Array:
    """`gram` is that of [design y]. Unlike cholesky, cholesky_ex does not synchronize."""
    return solve_cholesky(torch.linalg.cholesky_ex(gram[:-1, :-1]).L, gram[:-1, -1:])[:, 0]


class Estimators:
    """Each `fit_` method returns the intercept and coefficients, or their standard errors."""

    def __init__(self, library: Torch, table: Array, batch_count: int) -> None:
        self.table = table
        self.batch_count = batch_count
        self.weights = generate_weights(table)[:, None]
        self.clusters = generate_clusters(library, len(table))
        self.cluster_count = int(self.clusters.max()) + 1
        self.identity = torch.eye(table.shape[1], dtype=torch.float64, device=table.device)

    def multiply_transposed(self, left: Array, right: Array) -> Array:
        """left' right, as a batched product over blocks of rows if `batch_count` is above 1."""
        if self.batch_count == 1 or len(left) < 16 * self.batch_count:
            return left.T @ right
        left_blocks, left_rest = split(left, self.batch_count)
        right_blocks, right_rest = split(right, self.batch_count)
        return (left_blocks.mT @ right_blocks).sum(0) + left_rest.T @ right_rest

    def compute_gram(self, table: Array) -> Array:
        table = table.double()
        return self.multiply_transposed(table, table)

    def compute_residuals(self, coefficients: Array) -> Array:
        return self.table @ torch.cat([-coefficients, self.identity[0, :1]])

    def fit_plain(self) -> Array:
        return solve_normal_equations(self.compute_gram(self.table))

    def fit_weighted(self) -> Array:
        weighted = self.table * self.weights
        return solve_normal_equations(self.multiply_transposed(weighted, self.table))

    def fit_dropped(self) -> Array:
        missing = self.table.sum(1, keepdim=True).isnan()
        return solve_normal_equations(self.compute_gram(self.table.masked_fill(missing, 0)))

    def fit_powers(self) -> Array:
        ones, x, y = self.table.tensor_split([1, -1], 1)
        solution = solve_normal_equations(self.compute_gram(torch.cat([ones, x, x * x, y], 1)))
        return torch.cat([solution[:1], solution[1:].view(2, -1).T.flatten()])

    def fit_aliased(self) -> Array:
        """The minimum-norm solution."""
        gram = self.compute_gram(self.table).cpu()
        return torch.linalg.pinv(gram[:-1, :-1], rtol=1e-11, hermitian=True) @ gram[:-1, -1]

    def fit_ridge(self) -> Array:
        gram = self.compute_gram(self.table)
        gram.diagonal()[1:].add_(1)
        return solve_normal_equations(gram)

    def fit_errors(self, covariance: str = "classical") -> Array:
        row_count, term_count = len(self.table), self.table.shape[1] - 1
        gram = self.compute_gram(self.table)
        factor = torch.linalg.cholesky_ex(gram[:-1, :-1]).L
        # A last row and column of zeros let every product use the contiguous table.
        bread = torch.nn.functional.pad(solve_cholesky(factor, self.identity[1:, 1:]), (0, 1, 0, 1))
        coefficients = (bread @ gram[-1])[:-1]
        if covariance == "classical":
            variance = (gram[-1, -1] - gram[-1, :-1] @ coefficients) / (row_count - term_count)
            return (bread.diagonal()[:-1] * variance).sqrt()
        residuals = self.compute_residuals(coefficients)
        if covariance == "hc3":
            residuals /= 1 - (self.table @ bread).mul_(self.table).sum(1)
        meat = self.compute_meat(self.table * residuals[:, None], covariance)
        return (bread @ meat @ bread).diagonal()[:-1].sqrt()

    def compute_meat(self, scores: Array, covariance: str) -> Array:
        row_count, term_count = len(scores), scores.shape[1] - 1
        if covariance == "cluster":
            count = self.cluster_count
            sums = scores.new_zeros(count, term_count + 1).index_add_(0, self.clusters, scores)
            correction = count / (count - 1) * (row_count - 1) / (row_count - term_count)
            return sums.T @ sums * correction
        if covariance == "hac":
            # Bartlett's kernel is a box filter convolved with itself.
            padded = torch.nn.functional.pad(scores, (0, 0, LAG_COUNT, LAG_COUNT))
            return self.compute_gram(padded.unfold(0, LAG_COUNT + 1, 1).sum(2)) / (LAG_COUNT + 1)
        correction = row_count / (row_count - term_count) if covariance == "hc1" else 1
        return self.compute_gram(scores) * correction

    def fit_two_stage(self) -> Array:
        """The first feature is endogenous, and the last two columns of x are its instruments."""
        gram = self.compute_gram(self.table)
        rows = torch.cat([gram[:1], gram[2:-1]])
        factor = torch.linalg.cholesky_ex(torch.cat([rows[:, :1], rows[:, 2:-1]], 1)).L
        cross = torch.cat([rows[:, :-3], rows[:, -1:]], 1)
        projected = torch.linalg.solve_triangular(factor, cross, upper=False)
        return solve_normal_equations(projected.T @ projected)

    def fit_lasso_cv(self) -> Array:
        """Proximal gradient descent on the host, batched over the folds and 100 alphas."""
        folds = torch.stack([self.compute_gram(f) for f in self.table.tensor_split(FOLD_COUNT)])
        folds = folds.cpu()
        total = folds.sum(0, keepdim=True)
        grams = torch.cat([total - folds, total])
        grams = grams / grams[:, :1, :1]
        means = grams[:, 1:, :1]
        centred = grams[:, 1:, 1:] - means * means.mT
        hessians, cross = centred[:, :-1, :-1], centred[:, :-1, -1:]
        alphas = cross[-1].abs().max() * torch.logspace(0, -3, 100, dtype=torch.float64)
        step = 1 / torch.linalg.eigvalsh(hessians).max()
        path = cross.new_zeros(*cross.shape[:2], len(alphas))
        for _ in range(MAX_ITERATIONS):
            previous, moved = path, path + step * (cross - hessians @ path)
            path = moved - moved.clamp(-step * alphas, step * alphas)
            if (path - previous).abs().max() < 1e-10:
                break
        models = torch.cat([means[:, -1:] - means[:, :-1].mT @ path, path], 1)
        signed = torch.nn.functional.pad(models[:-1], (0, 0, 0, 1), value=-1)
        return models[-1, :, (signed * (folds @ signed)).sum((0, 1)).argmin()]

    def fit_huber(self) -> Array:
        """Iteratively reweighted least squares, with the scale from the median residual."""
        coefficients = self.fit_plain()
        for _ in range(MAX_ITERATIONS):
            magnitudes = self.compute_residuals(coefficients).abs_()
            scale = magnitudes.median() / 0.6744897501960817
            weighted = self.table * (1.345 * scale / magnitudes).clamp_(max=1)[:, None]
            previous = coefficients
            coefficients = solve_normal_equations(self.multiply_transposed(weighted, self.table))
            if (coefficients - previous).abs().max() < 1e-10 * scale:
                break
        return coefficients

    def fit_median(self) -> Array:
        """Frisch-Newton with Mehrotra's corrector, to a relative duality gap of 1e-9.

        The dual variable `a` and its slack `s = 1 - a` have the multipliers `z` and `w`, the
        negative and positive parts of the residuals.
        """
        coefficients = self.fit_plain()
        residuals = self.compute_residuals(coefficients)
        margin = 0.1 * residuals.abs().mean()
        z, w = margin - residuals.clamp(max=0), margin + residuals.clamp(min=0)
        a, s = torch.full_like(z, 0.5), torch.full_like(z, 0.5)
        for _ in range(MAX_ITERATIONS):
            gap = a @ z + s @ w
            if not gap > 0.5e-9 * (z + w).sum():
                break
            q = 1 / (z / a + w / s)
            gram = self.multiply_transposed(self.table * q[:, None], self.table)
            factor = torch.linalg.cholesky_ex(gram[:-1, :-1]).L
            z_target = w_target = gap.new_zeros(())
            for is_predictor in (True, False):
                right = q * (z - z_target - w + w_target)
                step = solve_cholesky(factor, (right @ self.table)[:-1, None])[:, 0]
                da = q * (self.table[:, :-1] @ step) - right
                dz, dw = z_target - z - z * da / a, w_target - w + w * da / s
                primal = 0.99995 / torch.maximum(-da / a, da / s).max().clamp(min=0.99995)
                dual = 0.99995 / torch.maximum(-dz / z, -dw / w).max().clamp(min=0.99995)
                moved = (a + primal * da, s - primal * da, z + dual * dz, w + dual * dw)
                if is_predictor:
                    ratio = (moved[0] @ moved[2] + moved[1] @ moved[3]) / gap
                    barrier = gap * ratio**3 / (2 * len(a))
                    z_target, w_target = (barrier - da * dz) / a, (barrier + da * dw) / s
            a, s, z, w = moved
            coefficients = coefficients - dual * step
        return coefficients

    def get_fit(self, name: str) -> Callable[[], Array]:
        if name in ("hc1", "hc3", "cluster", "hac"):
            return partial(self.fit_errors, name)
        fit: Callable[[], Array] = getattr(self, f"fit_{name.replace('-', '_')}")
        return fit


def make_forms(library: Torch, name: str, table: Array) -> dict[str, Callable[[], Array]]:
    """The forms of estimator `name`. Each returns a NumPy array."""
    fits = {"plain": Estimators(library, table, 1).get_fit(name)}
    if table.nbytes >= 1e7:
        batch_count = max(min(2**24 // table.shape[1] ** 2, len(table) // 512, 2048), 2)
        fits["batched"] = Estimators(library, table, batch_count).get_fit(name)
    elif library.on_gpu and name not in SYNCHRONIZING:
        fits["graph"] = library.capture_graph(fits["plain"])
    return {form: partial(lambda f: library.to_host(f()), fit) for form, fit in fits.items()}
