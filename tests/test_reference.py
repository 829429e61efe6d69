"""The Python reference lists the public API, describes every parameter, and has examples that print what they show."""

import doctest
import inspect
import pkgutil
import re

import pytest
from helpers import ROOT, slow

import twentyone

PAGE = (ROOT / "docs" / "reference" / "python.md").read_text(encoding="utf-8")
ENTRIES = {
    path: re.findall(r"\w+", members)
    for path, members in re.findall(r"^\.\. auto\w+:: ([\w.]+).*\n(?:   :members:((?:.+\n)+?)(?=\n|```))?", PAGE, re.M)
}
"""Each function or class of the page, with the members that it lists."""
INSTALLED = [path for path in ENTRIES if "gymnax" not in path]
FUNCTIONS = [path for path in re.findall(r"autofunction:: (.+)", PAGE) if path in INSTALLED]


def test_every_top_level_name_is_listed():
    listed = {path.removeprefix("twentyone.") for path in ENTRIES}
    assert set(twentyone.__all__) - listed == {"InputError", "envs"}
    assert "curve" in ENTRIES["twentyone.Run"]


@pytest.mark.parametrize("path", FUNCTIONS)
def test_a_function_describes_its_parameters_its_result_and_its_use(path):
    function = pkgutil.resolve_name(path)
    sections = dict(re.findall(r"^(\w+)\n-+\n(.*?)(?=^\w+\n-+$|\Z)", inspect.getdoc(function), re.M | re.S))
    assert {"Parameters", "Returns", "Examples"} <= set(sections)
    described = set(re.findall(r"\w+", " ".join(re.findall(r"^\S.*", sections["Parameters"], re.M))))
    parameters = inspect.signature(function).parameters.values()
    assert {one.name for one in parameters if one.kind is not one.VAR_KEYWORD} <= described


@pytest.mark.parametrize("path", list(map(slow, INSTALLED)))
def test_the_examples(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    thing, runner = pkgutil.resolve_name(path), doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for documented in (thing, *(getattr(thing, name, None) for name in ENTRIES[path])):
        text = inspect.getdoc(documented) or ""
        runner.run(doctest.DocTestParser().get_doctest(text, {"twentyone": twentyone}, path, None, 0))
    assert runner.failures == 0


RULES = {"hit_soft_17": True, "max_hands": 1}
WAYS_IN = {
    "evaluate": lambda **given: twentyone.evaluate("dealer", **given).policy.game,
    "compare": lambda **given: twentyone.compare(["dealer"], **given)["dealer"].policy.game,
    "compare_under": lambda **given: twentyone.compare_under(["dealer"], {"a": {}}, **given)["a"]["dealer"].policy.game,
    "solve": lambda **given: twentyone.solve(**given).policy.game,
    "collect": lambda **given: twentyone.collect("dealer", episodes=2, **given).behaviour.game,
    "write_report": lambda **given: twentyone.write_report(["dealer"], "page.html", **given)["dealer"].policy.game,
}


@pytest.mark.parametrize("name", WAYS_IN)
def test_rules_may_be_a_dict_or_keywords_but_not_both(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = WAYS_IN[name](rules=RULES)
    assert game.hit_soft_17 and game == WAYS_IN[name](rules={"max_hands": 1}, hit_soft_17=True)
    with pytest.raises(twentyone.InputError, match="max_hands is given both"):
        WAYS_IN[name](rules=RULES, max_hands=2)


@pytest.mark.parametrize("plot", [twentyone.plot_chart, twentyone.plot_values])
def test_a_plot_takes_rules(plot):
    assert "sab=False" in plot("dealer", "classic", rules={"sab": False}).get_suptitle()


def test_experience_keeps_the_released_names_of_its_masks():
    data = twentyone.collect("random", episodes=5)
    assert data.masks is data.action_mask is data.arrays()["masks"]
    assert data.next_masks is data.next_action_mask is data.arrays()["next_masks"]
