"""Old import paths that a release documented, or that its pickles name, and where each leads today."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

ALIASES = {
    # In the docs, labs and scripts of a release.
    "agents.run_folder": "agents.formats.run_folder",
    "agents.tabular": "agents.tuned_learners",
    "agents.textbook": "agents.textbook_learners",
    "envs.making": "envs.common.factory",
    "envs.single": "envs.common.card_env",
    "envs.wrapped": "agents.adapters.wrappers.stack",
    "evaluations.charting": "evaluations.solving.chart_export",
    "evaluations.classes": "evaluations.grading",
    "evaluations.classes.labs": "evaluations.grading.labs",
    "evaluations.classes.marker": "evaluations.grading.marker",
    "evaluations.classes.variants": "evaluations.grading.variants",
    "evaluations.curves": "evaluations.figures.learning_curves",
    "evaluations.matches": "evaluations.solving.match_play",
    "evaluations.plots": "evaluations.figures.plots",
    "evaluations.project": "evaluations.reports.findings",
    "evaluations.project:one_table": "evaluations.reports.findings:findings_for",
    "evaluations.project:sort_into_tables": "evaluations.reports.findings:findings_by_rules",
    "evaluations.report": "evaluations.reports.report",
    "evaluations.rubric": "evaluations.grading.rubric",
    "evaluations.tables": "evaluations.text_table",
    "evaluations.tournament": "evaluations.comparing.tournament",
    # In pickles.
    "envs.alias": "envs.common.alias_method",
    "envs.alias:Transitions": "solvers.dynamics",
    "envs.card_tables": "envs.vectorized.card_engine",
    "envs.card_tables:CardTables": "envs.vectorized.card_engine:CardEngine",
    "envs.each_table": "envs.vectorized.sub_envs",
    "envs.each_table:FramesAt": "envs.vectorized.sub_envs:SubEnvRenderCollection",
    "envs.each_table:TimeLimitAt": "envs.vectorized.sub_envs:SubEnvTimeLimit",
    "envs.final_observations": "envs.vectorized.final_observations",
    "envs.infos": "envs.common.infos",
    "envs.model_tables": "envs.vectorized.model_engine",
    "envs.model_tables:ModelTable": "envs.vectorized.model_engine:ModelSubEnv",
    "envs.model_tables:ModelTables": "envs.vectorized.model_engine:ModelEngine",
    "envs.seats": "envs.common.multiagent_base",
    "envs.vector": "envs.vectorized.vector_env",
    "evaluations.comparison": "evaluations.comparing.compare",
    "evaluations.contrast": "evaluations.policy_diff.contrast",
    "evaluations.differences": "evaluations.policy_diff.differences",
    "evaluations.experience": "evaluations.offline.experience",
    "evaluations.generalisation": "evaluations.comparing.under_rules",
    "evaluations.generalisation:RulesTable": "evaluations.comparing.under_rules:ComparisonByRules",
    "evaluations.ground_truth": "evaluations.solving.mdp",
    "evaluations.mistakes": "evaluations.policy_diff.differences",
    "evaluations.result": "evaluations.scoring.result",
    "evaluations.solution": "evaluations.solving.solution",
    "evaluations.valuing": "evaluations.scoring.policy_value",
    "games.policies.baselines": "games.policies.built_in",
}
"""The new path of each old module. A `module:name` entry is for one attribute that was moved or renamed."""

_PREFIX = f"{__package__}."


def _look_up(old_module: str, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    module, _, new_name = ALIASES.get(f"{old_module}:{name}", ALIASES[old_module]).partition(":")
    return getattr(import_module(_PREFIX + module), new_name or name)


class _AliasImporter(MetaPathFinder, Loader):
    """Imports an old module as an empty one that forwards each attribute to its replacement."""

    def find_spec(self, fullname: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if fullname.startswith(_PREFIX) and fullname.removeprefix(_PREFIX) in ALIASES:
            return ModuleSpec(fullname, self, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        old_module = module.__name__.removeprefix(_PREFIX)
        vars(module)["__getattr__"] = lambda name: _look_up(old_module, name)


def install_aliases() -> None:
    """Make the old modules in `ALIASES` importable."""
    sys.meta_path.append(_AliasImporter())
