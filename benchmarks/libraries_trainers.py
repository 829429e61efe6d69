"""DQN and PPO as SB3, Tianshou and TorchRL each train them, with `twentyone.RecordRegret` around the environment."""

import statistics
from collections.abc import Callable

import gymnasium as gym
import libraries_shared as shared
import stable_baselines3 as sb3
import torch
from libraries_shared import Trained, make_env, trained_dqn, trained_ppo
from stable_baselines3.common.vec_env import DummyVecEnv
from tensordict.nn import TensorDictModule, TensorDictSequential
from tianshou import algorithm, data
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactoryLinear
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import MLP, Net
from tianshou.utils.torch_utils import policy_within_training_step
from torch.optim.lr_scheduler import LinearLR
from torchrl import collectors, modules, objectives
from torchrl.data import LazyTensorStorage, ReplayBuffer, SamplerWithoutReplacement
from torchrl.envs import DTypeCastTransform, EnvBase, GymWrapper

import twentyone

INPUTS, ACTIONS = make_env().observation_space.shape[0], int(make_env().action_space.n)

# Stable-Baselines3


def sb3_learn(kind: type, seed: int, **settings: object) -> tuple[torch.nn.Module, float]:
    env = twentyone.RecordRegret(DummyVecEnv([make_env] * shared.NUM_ENVS))
    model = kind(
        "MlpPolicy",
        env,
        learning_rate=lambda progress_remaining: shared.LEARNING_RATE * progress_remaining,
        batch_size=shared.BATCH_SIZE,
        gamma=shared.GAMMA,
        policy_kwargs={"net_arch": list(shared.HIDDEN), "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
        **settings,
    )
    model.learn(shared.STEPS)
    return model.policy, env.summary(last=shared.LAST_ROUNDS).regret


def sb3_dqn(seed: int) -> Trained:
    policy, watched_regret = sb3_learn(
        sb3.DQN,
        seed,
        buffer_size=shared.BUFFER_SIZE,
        learning_starts=0,
        train_freq=shared.STEPS_PER_UPDATE // shared.NUM_ENVS,
        target_update_interval=shared.UPDATES_PER_TARGET * shared.STEPS_PER_UPDATE,
        exploration_fraction=shared.EXPLORATION_STEPS / shared.STEPS,
        exploration_final_eps=shared.FINAL_EPSILON,
    )
    return trained_dqn(policy.q_net.q_net, watched_regret)


def sb3_ppo(seed: int) -> Trained:
    policy, watched_regret = sb3_learn(
        sb3.PPO,
        seed,
        n_steps=shared.ROLLOUT_STEPS // shared.NUM_ENVS,
        n_epochs=shared.EPOCHS,
        clip_range=shared.CLIP_RANGE,
        gae_lambda=shared.GAE_LAMBDA,
        ent_coef=shared.ENTROPY_COEFFICIENT,
        vf_coef=shared.VALUE_COEFFICIENT,
        max_grad_norm=shared.MAX_GRAD_NORM,
    )
    actor = torch.nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net)
    critic = torch.nn.Sequential(policy.mlp_extractor.value_net, policy.value_net)
    return trained_ppo(actor, critic, watched_regret)


# Tianshou


def tianshou_adam(steps_per_update: int) -> AdamOptimizerFactory:
    schedule = LRSchedulerFactoryLinear(1, shared.STEPS, steps_per_update)
    return AdamOptimizerFactory(shared.LEARNING_RATE).with_lr_scheduler_factory(schedule)


def tianshou_collector(learner: algorithm.Algorithm, seed: int, buffer_size: int) -> data.Collector:
    envs = DummyVectorEnv([lambda: twentyone.RecordRegret(make_env())] * shared.NUM_ENVS)
    envs.seed(seed)
    buffer = data.VectorReplayBuffer(buffer_size, shared.NUM_ENVS)
    collector = data.Collector(learner, envs, buffer, exploration_noise=True)
    collector.reset()
    return collector


def tianshou_watched_regret(collector: data.Collector) -> float:
    """Each single environment is watched apart, so average their summaries."""
    watched = [worker.env for worker in collector.env.workers]  # `get_env_attr` would look beneath the wrappers
    return statistics.mean(env.summary(last=shared.LAST_ROUNDS // shared.NUM_ENVS).regret for env in watched)


def tianshou_dqn(seed: int) -> Trained:
    network = Net(state_shape=INPUTS, action_shape=ACTIONS, hidden_sizes=shared.HIDDEN)
    policy = DiscreteQLearningPolicy(model=network, action_space=make_env().action_space)
    learner = algorithm.DQN(
        policy=policy,
        optim=tianshou_adam(shared.STEPS_PER_UPDATE),
        gamma=shared.GAMMA,
        target_update_freq=shared.UPDATES_PER_TARGET,
        is_double=False,
    )
    collector = tianshou_collector(learner, seed, shared.BUFFER_SIZE)
    # Tianshou's trainer copies the whole buffer after every collection to look for NaN, which is slow if it is large.
    with policy_within_training_step(policy):
        for steps in range(0, shared.STEPS, shared.STEPS_PER_UPDATE):
            policy.set_eps_training(1 - (1 - shared.FINAL_EPSILON) * min(steps / shared.EXPLORATION_STEPS, 1))
            collector.collect(n_step=shared.STEPS_PER_UPDATE)
            learner.update(collector.buffer, shared.BATCH_SIZE)
    return trained_dqn(network.model, tianshou_watched_regret(collector))


def tianshou_ppo(seed: int) -> Trained:
    actor = Net(state_shape=INPUTS, action_shape=ACTIONS, hidden_sizes=shared.HIDDEN)
    critic = MLP(input_dim=INPUTS, output_dim=1, hidden_sizes=shared.HIDDEN)
    learner = algorithm.PPO(
        policy=DiscreteActorPolicy(actor=actor, action_space=make_env().action_space),
        critic=critic,
        optim=tianshou_adam(shared.ROLLOUT_STEPS),
        gamma=shared.GAMMA,
        eps_clip=shared.CLIP_RANGE,
        gae_lambda=shared.GAE_LAMBDA,
        ent_coef=shared.ENTROPY_COEFFICIENT,
        vf_coef=shared.VALUE_COEFFICIENT,
        max_grad_norm=shared.MAX_GRAD_NORM,
    )
    collector = tianshou_collector(learner, seed, shared.ROLLOUT_STEPS)
    params = OnPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=shared.STEPS,
        collection_step_num_env_steps=shared.ROLLOUT_STEPS,
        update_step_num_repetitions=shared.EPOCHS,
        batch_size=shared.BATCH_SIZE,
        verbose=False,
        show_progress=False,
    )
    learner.run_training(params)
    return trained_ppo(actor.model, critic, tianshou_watched_regret(collector))


# TorchRL


def torchrl_env(seed: int) -> tuple[EnvBase, gym.vector.VectorEnv]:
    """Return TorchRL's environment, and the watched Gymnasium vector inside it."""
    vector = gym.make_vec(shared.ENV_ID, shared.NUM_ENVS, autoreset_mode="Disabled")
    watched = twentyone.RecordRegret(gym.wrappers.vector.FlattenObservation(vector))
    env = GymWrapper(watched, categorical_action_encoding=True)
    env = env.append_transform(DTypeCastTransform(torch.int32, torch.float32, in_keys=["observation"]))
    env.set_seed(seed)
    return env, watched


def torchrl_collector(env: EnvBase, policy: torch.nn.Module, steps_per_update: int) -> collectors.Collector:
    return collectors.Collector(
        env, policy, frames_per_batch=steps_per_update, total_frames=shared.STEPS, auto_register_policy_transforms=False
    )


def torchrl_network(outputs: int) -> torch.nn.Module:
    return modules.MLP(INPUTS, outputs, num_cells=list(shared.HIDDEN), activation_class=torch.nn.ReLU)


def torchrl_adam(loss: torch.nn.Module, steps_per_update: int) -> tuple[torch.optim.Adam, LinearLR]:
    optimizer = torch.optim.Adam(loss.parameters(), shared.LEARNING_RATE)
    return optimizer, LinearLR(optimizer, 1.0, 0.0, shared.STEPS // steps_per_update)


def torchrl_dqn(seed: int) -> Trained:
    env, watched = torchrl_env(seed)
    network = torchrl_network(ACTIONS)
    greedy = modules.QValueActor(network, in_keys=["observation"], spec=env.action_spec_unbatched)
    explore = modules.EGreedyModule(
        env.action_spec, 1.0, shared.FINAL_EPSILON, shared.EXPLORATION_STEPS // shared.STEPS_PER_UPDATE
    )
    loss = objectives.DQNLoss(greedy, action_space="categorical")
    loss.make_value_estimator(gamma=shared.GAMMA)
    target = objectives.HardUpdate(loss, value_network_update_interval=shared.UPDATES_PER_TARGET)
    optimizer, schedule = torchrl_adam(loss, shared.STEPS_PER_UPDATE)
    buffer = ReplayBuffer(storage=LazyTensorStorage(shared.BUFFER_SIZE), batch_size=shared.BATCH_SIZE)
    policy = TensorDictSequential(greedy, explore)
    for steps in torchrl_collector(env, policy, shared.STEPS_PER_UPDATE):
        buffer.extend(steps.reshape(-1))
        optimizer.zero_grad()
        loss(buffer.sample())["loss"].backward()
        optimizer.step()
        for part in schedule, target, explore:
            part.step()
    return trained_dqn(network, watched.summary(last=shared.LAST_ROUNDS).regret)


def torchrl_ppo(seed: int) -> Trained:
    env, watched = torchrl_env(seed)
    actor, critic = torchrl_network(ACTIONS), torchrl_network(1)
    policy = modules.ProbabilisticActor(
        TensorDictModule(actor, ["observation"], ["logits"]),
        in_keys=["logits"],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )
    value = modules.ValueOperator(critic, ["observation"])
    advantage = objectives.value.GAE(gamma=shared.GAMMA, lmbda=shared.GAE_LAMBDA, value_network=value)
    loss = objectives.ClipPPOLoss(
        policy,
        value,
        clip_epsilon=shared.CLIP_RANGE,
        entropy_coeff=shared.ENTROPY_COEFFICIENT,
        critic_coeff=shared.VALUE_COEFFICIENT,
        loss_critic_type="l2",  # the default is Huber, which does not learn the mean return
        normalize_advantage=True,
    )
    optimizer, schedule = torchrl_adam(loss, shared.ROLLOUT_STEPS)
    storage = LazyTensorStorage(shared.ROLLOUT_STEPS)
    buffer = ReplayBuffer(storage=storage, sampler=SamplerWithoutReplacement(), batch_size=shared.BATCH_SIZE)
    for steps in torchrl_collector(env, policy, shared.ROLLOUT_STEPS):
        buffer.extend(advantage(steps).reshape(-1))
        for _ in range(shared.EPOCHS):
            for batch in buffer:
                losses = loss(batch)
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                torch.nn.utils.clip_grad_norm_(loss.parameters(), shared.MAX_GRAD_NORM)
                optimizer.step()
        schedule.step()
    return trained_ppo(actor, critic, watched.summary(last=shared.LAST_ROUNDS).regret)


TRAINERS: dict[tuple[str, str], Callable[[int], Trained]] = {
    ("SB3", "DQN"): sb3_dqn,
    ("Tianshou", "DQN"): tianshou_dqn,
    ("TorchRL", "DQN"): torchrl_dqn,
    ("SB3", "PPO"): sb3_ppo,
    ("Tianshou", "PPO"): tianshou_ppo,
    ("TorchRL", "PPO"): torchrl_ppo,
}
