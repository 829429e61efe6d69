from . import envs
from .agents.adapters.convert import as_policy, save_policy
from .agents.adapters.language.hugging_face import LanguageModel
from .core.errors import InputError
from .envs.sb3 import CardVecEnv
from .envs.text.wrapper import TextWrapper
from .evaluations.comparing.compare import Comparison, compare
from .evaluations.comparing.under_rules import compare_under
from .evaluations.diagnosis.diagnose import diagnose
from .evaluations.diagnosis.result import Diagnosis
from .evaluations.figures.learning_curves import plot_curves
from .evaluations.figures.plots import plot_chart, plot_edge, plot_values
from .evaluations.offline.experience import Experience, collect
from .evaluations.playground.page import write_playground
from .evaluations.reports.report import write_report
from .evaluations.scoring.evaluate import evaluate
from .evaluations.scoring.result import Evaluation
from .evaluations.solving.exact_rewards import ExactRewards
from .evaluations.solving.mdp import Mdp, mdp
from .evaluations.solving.solution import Solution
from .evaluations.solving.solve import solve
from .evaluations.watching.record_regret import RecordRegret
from .evaluations.watching.summary import RegretSummary
from .games.policies.policy import Policy
from .training.run import Run
from .training.runner import resume, train
from .training.sweeps.sweep import sweep

__version__: str
__all__ = [
    "CardVecEnv",
    "Comparison",
    "Diagnosis",
    "Evaluation",
    "ExactRewards",
    "Experience",
    "InputError",
    "LanguageModel",
    "Mdp",
    "Policy",
    "RecordRegret",
    "RegretSummary",
    "Run",
    "Solution",
    "TextWrapper",
    "as_policy",
    "collect",
    "compare",
    "compare_under",
    "diagnose",
    "envs",
    "evaluate",
    "mdp",
    "plot_chart",
    "plot_curves",
    "plot_edge",
    "plot_values",
    "resume",
    "save_policy",
    "solve",
    "sweep",
    "train",
    "write_playground",
    "write_report",
]
