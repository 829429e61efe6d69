from . import envs
from .agents.loading import as_policy, save_policy
from .core.errors import InputError
from .envs.sb3 import CardVecEnv
from .evaluations.comparison import Comparison, compare
from .evaluations.experience import Experience, collect
from .evaluations.generalisation import compare_under
from .evaluations.ground_truth import Mdp, mdp
from .evaluations.result import Evaluation
from .evaluations.scoring import evaluate
from .evaluations.solution import Solution
from .evaluations.solving import solve
from .games.policies.policy import Policy
from .training.run import Run
from .training.runner import resume, train
from .training.sweep import sweep

__version__: str
__all__ = [
    "CardVecEnv",
    "Comparison",
    "Evaluation",
    "Experience",
    "InputError",
    "Mdp",
    "Policy",
    "Run",
    "Solution",
    "as_policy",
    "collect",
    "compare",
    "compare_under",
    "envs",
    "evaluate",
    "mdp",
    "resume",
    "save_policy",
    "solve",
    "sweep",
    "train",
]
