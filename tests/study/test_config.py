import pytest
from datasets import ROOT

from crossbf import InputError
from crossbf.study.config import read_config, resolve_config

FILE = {"data": "d.csv", "response": "y", "between": ["g"]}
TTEST = {"test": "ttest", "data": "d.csv", "response": "y", "group": "g"}


def one(**settings):
    return {"analyses": {"a": settings}}


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/**/*.yaml")), ids=lambda path: path.name)
def test_every_shipped_config_is_valid(path):
    assert (
        resolve_config(read_config(path))["analyses"].keys() == read_config(path)["analyses"].keys()
    )


def test_a_config_replaces_the_demo_and_overrides_alone_change_it():
    assert list(resolve_config(one(**FILE))["analyses"]) == ["a"]
    changed = resolve_config({"seeds": 3})
    assert (changed["seeds"], len(changed["analyses"])) == (3, 3)


def test_values_are_read_as_their_place_asks():
    given = one(
        **FILE | {"between": 2, "scale": "1e-2", "slopes": "false", "sampler": {"draws": "500"}}
    )
    settings = resolve_config(given)["analyses"]["a"]
    assert (settings["between"], settings["scale"], settings["slopes"]) == (["2"], 0.01, False)
    assert (settings["sampler"]["draws"], settings["sampler"]["chains"]) == (500, 4)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (one(**FILE) | {"seed": 3}, "Unknown key 'seed' in the config. Did you mean 'seeds'"),
        ({"analysis": {"a": FILE}}, "Did you mean 'analyses'"),
        (one(data="d.csv", respons="y"), "Unknown key 'respons' in analysis 'a'"),
        (one(**FILE, sampler={"draw": 5}), "Unknown key 'draw' in sampler"),
        (one(**FILE, group="g"), "Unknown key 'group'"),
        (one(**FILE, effects="randm"), "Did you mean 'random'"),
        (one(**FILE, test="anovaa"), "Did you mean 'anova'"),
        (one(**FILE) | {"seeds": 100_001}, "seeds in the config must be at most 100,000"),
        (one(**FILE) | {"seeds": [1, 1]}, "without repeats"),
        (one(**FILE) | {"seeds": 2.5}, "whole number"),
        ({"analyses": {}}, "at least 1"),
        ({"analyses": {"a": None}}, "got nothing"),
        ({"analyses": {"../up": FILE}}, "cannot name a folder"),
        ({"analyses": {"/etc": FILE}}, "cannot name a folder"),
        ({"analyses": {"summary.csv": FILE}}, "cannot name a folder"),
        ({"analyses": {"a": FILE, "A": FILE}}, "Two analyses"),
        (one(response="y", between=["g"]), "either data or simulate"),
        (one(**FILE, routes=["savage_dickey"]), "does not apply"),
        (one(**FILE, within=["w"]), "subject must name"),
        (one(**FILE | {"between": list("abcdef")}), "one to five factors; got 6"),
        (one(**TTEST, order=[False, True]), "in quotes"),
        (one(**TTEST, sigma_scale=3), "need prior: half_normal"),
        (one(**TTEST, prior="half_normal", routes=["bayesfactor"]), "does not apply"),
        (one(test="stan", m1="m.stan"), "'m0' is missing"),
    ],
)
def test_one_plain_message(config, message):
    with pytest.raises(InputError, match=message):
        resolve_config(config)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("analyses:\n  a: {}\n  a: {}\n", "line 3: the key 'a' is given twice"),
        ("order: [007, 8]\n", "put 007 in quotes"),
        ("seeds: [1\n", "not valid YAML"),
        ("", "must hold keys"),
    ],
)
def test_what_yaml_would_silently_change_is_refused(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_config(tmp_path / "c.yaml")
