"""Use fml in processes that `spawn` starts, as on macOS and Windows."""

import multiprocessing

import fml


def learn_and_play(game, seed):
    model = fml.TreeModel().fit(fml.collect(game, steps=600, seed=seed))
    played = fml.play(game, fml.MCTS(calls=50), model=model, seed=seed)
    compared = fml.compare(game, "random", levels=[3], episodes=2, seed=seed, workers=2)
    return played, compared.episodes.score.tolist()


if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    jobs = [(fml.load_game("keyhunt"), seed) for seed in (0, 1)]
    here = [learn_and_play(*job) for job in jobs]
    with multiprocessing.Pool(2) as pool:
        assert pool.starmap(learn_and_play, jobs) == here
    print("spawn: the same results")
