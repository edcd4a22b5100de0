import math
from inspect import signature

import pytest
import yaml
from datasets import ROOT
from jsonschema import Draft202012Validator

import crossbf
from crossbf import InputError
from crossbf.analyses import MODULES, kind_named
from crossbf.study.config import load_config, resolve_config, schema
from crossbf.study.yaml_text import read_config

FILE = {"data": "d.csv", "response": "y", "between": ["g"]}
TTEST = {"test": "ttest", "data": "d.csv", "response": "y", "group": "g"}


def one(**settings):
    return {"analyses": {"a": settings}}


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/**/*.yaml")), ids=lambda path: path.name)
def test_every_shipped_config_is_valid(path):
    assert load_config([path]).analyses.keys() == read_config(path)["analyses"].keys()


def test_a_config_replaces_the_demo_and_overrides_alone_change_it():
    assert list(resolve_config(one(**FILE)).analyses) == ["a"]
    changed = load_config([], ["seeds=3"])
    assert (changed.seeds, len(changed.analyses)) == (3, 3)


def test_values_are_read_as_their_place_asks(tmp_path):
    (tmp_path / "c.yaml").write_text("""
seeds: 1_000
analyses:
  no: &shared {test: ttest, data: 1e3, response: 1.10, group: 1_2, order: [007, on], mu: -010}
  null: {<<: *shared, null_interval: [-.inf, 1e-1], paired: no, scale: 2}
""")
    config = load_config([tmp_path / "c.yaml"], ["analyses={no: {sampler: {draws: 5e2}}}"])
    no, other = config.analyses["no"], config.analyses["null"]
    assert (no.source.data, no.source.response, no.group, no.order, no.options.mu) == (
        "1e3",
        "1.10",
        "1_2",
        ["007", "on"],
        -10,
    )
    assert (config.seeds, no.sampler.draws, no.sampler.chains) == (1000, 500, 4)
    keys = other.as_dict()
    assert (keys["null_interval"], keys["paired"], keys["scale"]) == ([-math.inf, 0.1], False, 2)


def declared(settings):
    """The name of each key, once for each place that declares it."""
    groups = settings.key_groups()
    for name in settings.model_fields:
        yield from declared(groups[name]) if name in groups else [name]


@pytest.mark.parametrize("test", MODULES)
def test_each_key_belongs_to_one_group(test):
    kind = kind_named(test)
    for settings in (kind.settings, *kind.published):
        assert list(declared(settings)) == list(settings.flat_keys())


def test_stored_settings_are_flat_and_open_again():
    config = resolve_config(one(**FILE, posthoc="g", where="y > 0", sampler={"draws": 50}))
    stored = config.as_dict()["analyses"]["a"]
    assert (stored["data"], stored["posthoc"], stored["where"]) == ("d.csv", ["g"], ["y > 0"])
    assert resolve_config(config.as_dict()) == config


def test_the_stored_schema_is_the_settings_own():
    stored = (ROOT / "workflow/schemas/config.schema.yaml").read_text()
    assert stored == schema(), "Its first line has the command that writes it."
    validator = Draft202012Validator(yaml.safe_load(stored))
    assert validator.is_valid(yaml.safe_load((ROOT / "config/config.yaml").read_text()))
    assert not validator.is_valid(one(**FILE, efects="random"))


@pytest.mark.parametrize(
    ("function", "test"),
    [(crossbf.anova, "anova"), (crossbf.ttest, "ttest"), (crossbf.ttest_from_t, "ttest")],
)
def test_a_function_shows_the_defaults_of_its_settings(function, test):
    fields = kind_named(test).settings.flat_keys()
    shown = {
        n: p.default for n, p in signature(function).parameters.items() if p.default is not p.empty
    }
    assert len(shared := shown.keys() & fields.keys()) >= 3
    assert all((shown[name] or None) == (fields[name].default or None) for name in shared)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (one(**FILE) | {"seed": 3}, "Unknown key 'seed' in the config. Did you mean 'seeds'"),
        ({"analysis": {"a": FILE}}, "Did you mean 'analyses'"),
        (one(data="d.csv", respons="y"), "Unknown key 'respons' in analysis 'a'"),
        (one(**FILE, sampler={"draw": 5}), "Unknown key 'draw' in sampler"),
        (one(**FILE, source={"data": "e.csv"}), "Unknown key 'source'"),
        (one(**FILE, posthoc=["g", "g"]), "The value of posthoc in analysis 'a' must be"),
        (one(test="glm", formula="y ~ g"), "In analysis 'a', give data, or else simulate"),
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
        ({"analyses": {"a": FILE, "A": FILE}}, "two analyses"),
        (one(response="y", between=["g"]), "either data or simulate"),
        (one(**FILE, routes=["savage_dickey"]), "does not apply"),
        (one(**FILE, within=["w"]), "subject must name"),
        (one(**FILE | {"between": list("abcdef")}), "one to five factors; got 6"),
        (one(**TTEST, order=[False, True]), "order in analysis 'a' must be text"),
        (one(**TTEST, sigma_scale=3), "need prior: half_normal"),
        (one(**TTEST, prior="half_normal", routes=["bayesfactor"]), "does not apply"),
        (one(test="stan", m1="m.stan"), "give either both m0 and m1"),
    ],
)
def test_one_plain_message(config, message):
    with pytest.raises(InputError, match=message):
        resolve_config(config)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("analyses:\n  a: {}\n  a: {}\n", "line 3: the key 'a' is given twice"),
        ("seeds: [1\n", "not valid YAML"),
        ("", "must hold keys"),
    ],
)
def test_a_file_that_is_no_config(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_config(tmp_path / "c.yaml")


def aliases(levels, width):
    """Each level lists the one before it `width` times."""
    lines = [f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * width)}]" for i in range(levels)]
    return "\n".join(["a0: &a0 [x]", *lines])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (aliases(10, 9), "aliases written out, it is over the limit of 2,000,000"),
        (aliases(2000, 1), "limit of 50 levels"),
        ("a: &a [*a]", "limit of 50 levels"),
        ("a: " + "[" * 2000 + "]" * 2000, "limit of 50 levels"),
        ("#" * 2_000_001, "over the limit of 2,000,000"),
    ],
    ids=["wide aliases", "deep aliases", "circle", "brackets", "long"],
)
def test_a_config_past_a_limit(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_config(tmp_path / "c.yaml")


def test_aliases_may_share_keys(tmp_path):
    (tmp_path / "c.yaml").write_text("a: &shared {data: d.csv}\nb: {<<: *shared, mu: 1}")
    assert read_config(tmp_path / "c.yaml")["b"] == {"data": "d.csv", "mu": "1"}
