"""Stable-Baselines3 checks our environments, and trains in them in processes of their own.

    pip install stable-baselines3
    python benchmarks/stable_baselines.py

Each environment passes `check_env` and a few steps of DQN. PPO then trains in a `SubprocVecEnv` of
CartPole's learned model, and its policy plays the true game, sampling its actions.
"""

import argparse
import copy
import warnings
from typing import Any

import gymnasium
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv

import fml
from own_worlds import load


def learned(game: Any, steps: int) -> fml.TreeModel:
    return fml.TreeModel().fit(fml.collect(game, steps=steps, policy="random"))


def in_processes(env: Any) -> SubprocVecEnv:
    return SubprocVecEnv([lambda: env] * 2, start_method="spawn")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=20_000, help="of PPO")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", ".*(is an image|minimal resolution|never seen in training)")
    keyhunt = fml.load_game("keyhunt")
    envs = {
        "keyhunt": fml.to_gymnasium(keyhunt),
        "keyhunt, pixels": fml.to_gymnasium(keyhunt, observation="rgb"),
        "keyhunt, learned": fml.to_gymnasium(learned(keyhunt, 2_000)),
        "breakout, learned": fml.to_gymnasium(learned(load("MinAtar/breakout"), 2_000)),
        "CartPole, learned": fml.to_gymnasium(learned(load("CartPole-v1"), 5_000)),
    }
    for name, env in envs.items():
        check_env(env)
        DQN("MlpPolicy", copy.deepcopy(env), buffer_size=300, seed=0).learn(300)
        print(f"{name}: passes check_env, and DQN runs", flush=True)
    for name in "keyhunt", "keyhunt, learned":
        processes = in_processes(envs[name])
        PPO("MlpPolicy", processes, n_steps=128, seed=0).learn(256)
        processes.close()
        print(f"{name}: PPO runs in a SubprocVecEnv", flush=True)

    processes, true = in_processes(envs["CartPole, learned"]), gymnasium.make("CartPole-v1")
    agent = PPO("MlpPolicy", processes, n_steps=1_024, seed=0)
    for steps in 0, args.steps:
        agent.learn(steps)
        true.reset(seed=0)
        mean, deviation = evaluate_policy(agent, Monitor(true), 20, deterministic=False)
        print(f"true CartPole after {steps:,} steps in the model: {mean:.0f}, sd {deviation:.0f}")
    processes.close()


if __name__ == "__main__":
    main()
