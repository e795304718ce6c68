import pytest
from PIL import Image

import fml


def test_a_picture_shows_the_avatar_where_it_is():
    state = fml.parse_game("BasicGame\n  SpriteSet", ["wA \nwww"]).reset()
    state.step("RIGHT")
    pixels = state.to_rgb(cell_size=10)
    assert pixels.shape == (20, 30, 3)
    assert pixels[5, 5::10].tolist() == [[86, 97, 115], [255, 255, 255], [33, 96, 224]]
    assert state._repr_png_().startswith(b"\x89PNG")


def test_a_gif_has_every_tick_and_overwrites_only_if_asked(tmp_path):
    game, path = fml.load_game("keyhunt"), tmp_path / "episode.gif"
    result = fml.play(game, "random")
    fml.save_gif(result.observations(game), path)
    with pytest.raises(fml.InputError, match="exists already"):
        fml.save_gif([game.reset().observe()], path)
    assert Image.open(path).n_frames == result.ticks + 1
    fml.save_gif([game.reset().observe()], path, overwrite=True)
    assert Image.open(path).n_frames == 1


def test_a_learned_state_renders_its_board_like_the_true_one(fitted):
    game, model = fitted("keyhunt")
    seen = game.reset().observe()
    model_state = model.start(seen)
    assert model_state.to_text().index("@") == seen.to_text().index("@")
    assert model_state.to_rgb().shape == seen.to_rgb().shape
