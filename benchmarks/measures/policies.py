"""Stable-Baselines3 checks our environments, and trains in them in processes of their own."""

import copy
from typing import Any

import gymnasium
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv

import fml
from harness.results import Row
from measures.environments import load


def learned(game: Any, steps: int) -> fml.TreeModel:
    return fml.TreeModel().fit(fml.collect(game, steps=steps, policy="random"))


def in_processes(env: Any) -> SubprocVecEnv:
    return SubprocVecEnv([lambda: env] * 2, start_method="spawn")


def train_in_model(name: str, steps: int = 20_000) -> Row:
    """Return the true return of PPO before and after it trains in an environment's model.

    First, each kind of environment must pass `check_env` and a few steps of DQN.
    """
    keyhunt, own = fml.load_game("keyhunt"), fml.to_gymnasium(learned(load(name), 5_000))
    boards = [fml.to_gymnasium(keyhunt), fml.to_gymnasium(learned(keyhunt, 2_000))]
    pixels = fml.to_gymnasium(keyhunt, observation="rgb")
    breakout = fml.to_gymnasium(learned(load("MinAtar/breakout"), 2_000))
    for env in *boards, pixels, breakout, own:
        check_env(env)
        DQN("MlpPolicy", copy.deepcopy(env), buffer_size=300, seed=0).learn(300)
    for env in boards:
        processes = in_processes(env)
        PPO("MlpPolicy", processes, n_steps=128, seed=0).learn(256)
        processes.close()

    processes, true, row = in_processes(own), gymnasium.make(name), {}
    agent = PPO("MlpPolicy", processes, n_steps=1_024, seed=0)
    for moment, count in ("before", 0), ("after", steps):
        agent.learn(count)
        true.reset(seed=0)
        mean, _ = evaluate_policy(agent, Monitor(true), 20, deterministic=False)
        row[f"return_{moment}"] = float(mean)
    processes.close()
    return row
