"""Users' Stan programs: files, data, fits and failures. test_priors.py has every parameter type."""

import errno
import subprocess
import tempfile

import numpy as np
import pytest
from cmdstanpy import CmdStanModel
from datasets import ROOT, SIMULATED, from_r
from scipy import integrate, stats

import crossbf
from crossbf import InputError, marginal_likelihood, marginal_likelihood_from_fit
from crossbf.backends.stan.compile import compile_program
from crossbf.backends.stan.fit import KEEP_UNCONSTRAINED
from crossbf.backends.stan.marginal import fit_model
from crossbf.backends.stan.model import Sampler, StanModel
from crossbf.backends.stan.source import PROGRAMS, source_hash
from crossbf.errors import CrossbfError

pytestmark = pytest.mark.stan

EXAMPLES = ROOT / "config/examples"
CLASSIC = {
    "n": 48,
    "y": SIMULATED.ravel(),
    "n_groups": 2,
    "group": [1] * 24 + [2] * 24,
    "prior_scale": 1,
}
# The classic programs' log marginal likelihoods on these data, by numerical integration.
# tests/engines/test_bounded.py gets the same values without Stan.
CLASSIC_M0, CLASSIC_M1 = -223.71183216, -220.97451292
ALL_TYPES = """
functions {
  #include "parts/sorted prior.stan"
}
data {
  array[3] int counts;
  real floor_of_z;
}
parameters {
  simplex[3] shares;
  ordered[3] sorted;
  cholesky_factor_corr[3] root;
  real<lower=1, upper=4> bounded;
  real z;
}
model {
  // A comment may say z ~ normal(0, 1).
  if (z < floor_of_z) reject("below the floor");
  target += dirichlet_lpdf(shares | rep_vector(1, 3)) + multinomial_lpmf(counts | shares);
  target += sorted_lpdf(sorted);
  target += lkj_corr_cholesky_lpdf(root | 2);
  target += uniform_lpdf(bounded | 1, 4) + std_normal_lpdf(z);
}
"""
SORTED = "real sorted_lpdf(vector x) { return std_normal_lpdf(x) + lgamma(rows(x) + 1.0); }\n"


@pytest.fixture
def all_types(tmp_path):
    folder = tmp_path / "my models (new)"
    (folder / "parts").mkdir(parents=True)
    (folder / "parts/sorted prior.stan").write_text(SORTED)
    (folder / "all types.stan").write_text(ALL_TYPES)
    return folder / "all types.stan"


@pytest.mark.xdist_group("all_types")
def test_an_include_and_rejected_points(all_types):
    result = marginal_likelihood(all_types, {"counts": [4, 0, 9], "floor_of_z": -2}, seed=1)
    expected = stats.dirichlet_multinomial.logpmf([4, 0, 9], [1, 1, 1], 13) + stats.norm.logsf(-2)
    assert result.log_ml == pytest.approx(expected, abs=4 * result.mcse)
    assert result.mcse < 0.01
    assert sorted(path.name for path in all_types.parent.iterdir()) == ["all types.stan", "parts"]


@pytest.mark.xdist_group("all_types")
def test_data_that_do_not_fit_give_stans_message(all_types):
    data = all_types.with_name("short.json")
    data.write_text('{"counts": [1, 2], "floor_of_z": 0}')
    with pytest.raises(
        InputError, match=r"(?s)all types.stan with .*short.json.*dimension.*counts"
    ):
        marginal_likelihood(all_types, data)
    data.write_text("{counts: 3}")
    with pytest.raises(InputError, match=r"short\.json is not valid JSON"):
        marginal_likelihood(all_types, data)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("\n#include /parts/prior.stan\n", "prior.stan"),
        (" #include parts/prior.stan\n", "prior.stan"),
        ('\n#include "parts/größe.stan"\n', "größe.stan"),
    ],
)
def test_a_change_to_an_included_file_changes_the_cache_key(tmp_path, line, name):
    (tmp_path / "parts").mkdir()
    (tmp_path / "m.stan").write_text(f"parameters {{ real x; }} model {{{line}}}")
    hashes = set()
    for sd in (1, 2):
        (tmp_path / "parts" / name).write_text(f"target += normal_lpdf(x | 0, {sd});\n")
        hashes.add(source_hash(tmp_path / "m.stan"))
    assert len(hashes) == 2


def test_a_program_that_does_not_compile_gives_stans_message(tmp_path):
    program = tmp_path / "broken.stan"
    program.write_text("parameters { real x; } model { target += y; }")
    with pytest.raises(InputError, match=r"(?s)broken.stan.*line 1.*not in scope"):
        marginal_likelihood(program)


def test_a_model_without_parameters_compiled_in_an_awkward_place(tmp_path, monkeypatch):
    def no_flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    (tmp_path / "my temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "my temp"))
    monkeypatch.setenv("CROSSBF_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setattr("fcntl.flock", no_flock)
    program = tmp_path / "fair.stan"
    program.write_text("model { target += binomial_lpmf(3 | 10, 0.5); }")
    assert marginal_likelihood(program).log_ml == pytest.approx(stats.binom.logpmf(3, 10, 0.5))


@pytest.mark.parametrize(
    "program", [PROGRAMS / "classic_m1.stan", EXAMPLES / "classic_m1_raw.stan"]
)
def test_both_versions_of_the_classic_m1_give_its_exact_value(program):
    result = marginal_likelihood(program, CLASSIC, seed=1, draws=5000)
    assert result.reliable
    assert result.log_ml == pytest.approx(CLASSIC_M1, abs=4 * result.mcse)


@pytest.mark.r
def test_turtles():
    turtles = from_r("turtles", "bridgesampling")
    data = {"n": len(turtles), "survived": turtles.y, "weight": turtles.x, "clutch": turtles.clutch}
    m1, m0 = (marginal_likelihood(EXAMPLES / f"turtles_m{i}.stan", data, seed=1) for i in (1, 0))
    factor = crossbf.bayes_factor(m1, m0)
    assert factor.reliable
    # The published value for these two models. ?turtles in R's bridgesampling names the sources.
    assert factor.bf01 == pytest.approx(1.273, rel=0.02)
    assert (factor.model, factor.against) == ("turtles_m1.stan", "turtles_m0.stan")


@pytest.mark.parametrize("latent", [True, False])
def test_an_existing_fit(latent):
    source = PROGRAMS / "classic_m0.stan"
    model = CmdStanModel(exe_file=compile_program(source).executable)
    fit = model.sample(
        CLASSIC, seed=3, save_warmup=True, show_progress=False, **{KEEP_UNCONSTRAINED: latent}
    )
    result = marginal_likelihood_from_fit(fit, source, CLASSIC, seed=1)
    assert result.reliable
    assert result.log_ml == pytest.approx(CLASSIC_M0, abs=4 * result.mcse)

    other = CLASSIC | {"y": 2 * CLASSIC["y"]}
    if latent:
        with pytest.raises(InputError, match="do not give the densities"):
            marginal_likelihood_from_fit(fit, source, other)
    else:
        assert "rerun disagree" in marginal_likelihood_from_fit(fit, source, other).note


R_BRIDGE = """
y <- scan("y.txt", quiet = TRUE)
draws <- as.matrix(read.csv("draws.csv"))
bounds <- mean(y) + c(-6, 6) * sd(y)
density <- function(p, data) {
  -log(diff(bounds)) - log(p[["sigma"]]) + sum(dnorm(y, p[["mu"]], p[["sigma"]], log = TRUE))
}
set.seed(1)
fit <- bridgesampling::bridge_sampler(
  draws, log_posterior = density, data = NULL, silent = TRUE,
  lb = c(mu = bounds[1], sigma = 0), ub = c(mu = bounds[2], sigma = Inf))
cat(format(fit$logml, digits = 12), sqrt(bridgesampling::error_measures(fit)$re2))
"""


@pytest.mark.r
def test_the_normal_proposal_agrees_with_bridgesampling_on_the_same_draws(tmp_path):
    rng = np.random.default_rng(1)
    model = StanModel(PROGRAMS / "classic_m0.stan", CLASSIC)
    fitted = fit_model(model, Sampler(4, 500, 4000, 0.8, 10), rng, tmp_path)
    ours, variables = fitted.bridge(rng, "normal"), fitted.variables()
    columns = np.column_stack([variables["mu"].ravel(), variables["sigma"].ravel()])
    np.savetxt(tmp_path / "draws.csv", columns, delimiter=",", header="mu,sigma", comments="")
    np.savetxt(tmp_path / "y.txt", CLASSIC["y"])
    done = subprocess.run(
        ["Rscript", "-e", R_BRIDGE], cwd=tmp_path, capture_output=True, check=True
    )
    theirs, their_error = map(float, done.stdout.split())
    assert abs(ours.log_ml - theirs) < 4 * np.hypot(ours.mcse, their_error) < 0.01


def test_divergences_make_a_fit_unreliable(tmp_path):
    rng = np.random.default_rng(1)
    model = StanModel(PROGRAMS / "classic_m1.stan", CLASSIC)
    result = fit_model(model, Sampler(4, 300, 500, 0.1, 10), rng, tmp_path).bridge(rng, "fitted")
    assert result.divergences > 20
    assert "higher adapt_delta" in result.note


SLEEP = EXAMPLES / "calibration"


def test_an_existing_fit_of_a_program_with_tildes_gets_its_constants_back():
    source, data = SLEEP / "null.stan", {"N": 3, "y": [1.0, -2.0, 0.5]}
    model = CmdStanModel(exe_file=compile_program(source).executable)
    fit = model.sample(data, seed=1, show_progress=False, **{KEEP_UNCONSTRAINED: True})
    result = marginal_likelihood_from_fit(fit, source, data, seed=1)
    exact = integrate.quad(
        lambda s: stats.halfnorm.pdf(s, 0, 2) * stats.norm.pdf(data["y"], 0, s).prod(), 0, 20
    )
    assert result.log_ml == pytest.approx(np.log(exact[0]), abs=4 * result.mcse)
    assert "sigma (null.stan, line 9) had its prior normalised" in result.note

    fit = model.sample(data, fixed_param=True, adapt_engaged=False, show_progress=False)
    with pytest.raises(InputError, match="run with fixed_param"):
        marginal_likelihood_from_fit(fit, source, data)


def test_no_bayes_factor_rests_on_an_improper_prior_of_one_model():
    flat = marginal_likelihood(PROGRAMS / "classic_m0.stan", CLASSIC, seed=1)
    proper = marginal_likelihood(SLEEP / "null.stan", SLEEP / "data.json", seed=1)
    for compare in (crossbf.bayes_factor, crossbf.posterior_probabilities):
        with pytest.raises(InputError, match=r"classic_m0\.stan, line 15: the prior of sigma"):
            compare(flat, proper)


def test_an_old_cmdstan_is_named(monkeypatch):
    monkeypatch.setattr("crossbf.backends.tools.cmdstan_version", lambda: (2, 33))
    with pytest.raises(CrossbfError, match=r"is version 2\.33, and crossbf needs 2\.\d+ or later"):
        marginal_likelihood(SLEEP / "null.stan", SLEEP / "data.json")
