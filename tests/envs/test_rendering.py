"""The render modes that show a picture, with and without the render extra."""

import copy
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pygame
import pytest
import resvg_py
from pettingzoo.test import render_test

import jungle_env
from env_play import pick, play_out
from jungle_env import JungleError
from jungle_env.drawing.markup import Piece, document, text
from jungle_env.drawing.raster import to_array, to_png

GRAPHICS = ("resvg_py", "PIL", "pygame")


@pytest.fixture
def plain_install(monkeypatch):
    for module in GRAPHICS:
        monkeypatch.setitem(sys.modules, module, None)


@pytest.fixture
def windows(monkeypatch):
    opened, window = [], pygame.Window

    def open_window(*arguments, **options):
        opened.append(window(*arguments, **options))
        return opened[-1]

    monkeypatch.setattr(pygame, "Window", open_window)
    return opened


def started(mode, **arguments):
    env = jungle_env.env(render_mode=mode, **arguments)
    env.reset(seed=0)
    return env


def step(env):
    env.step(pick(np.random.default_rng(0), env.last()[0]["action_mask"]))


def test_pettingzoos_render_test_passes():
    assert jungle_env.raw_env.metadata["render_modes"] == ["ansi", "human", "rgb_array"]
    render_test(jungle_env.raw_env)


def test_a_plain_install_declares_only_modes_that_work(plain_install):
    assert jungle_env.env().metadata["render_modes"] == ["ansi", "human"]
    render_test(jungle_env.raw_env)


@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_a_missing_extra_is_reported_only_by_render(plain_install):
    env = gymnasium.make("Junglefeest-v0", render_mode="rgb_array")
    env.reset(seed=0)
    with pytest.raises(JungleError, match="install the 'render' extra"):
        env.render()


def test_making_an_env_and_drawing_it_load_no_graphics_library():
    code = (
        "import sys, jungle_env; jungle_env.env(render_mode='human').game.new_state().to_svg();"
        f"sys.exit(any(name in sys.modules for name in {GRAPHICS}))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_frames_change_but_keep_one_even_size():
    env = started("rgb_array", players=3, layout="patterns")
    first = env.render()
    play_out(env)
    last = env.render()
    assert first.shape == last.shape and (first != last).any()
    assert (first.shape[0] % 2, first.shape[1] % 2, first.shape[2]) == (0, 0, 3)


def test_a_vector_env_gives_a_frame_for_each_game():
    envs = gymnasium.make_vec("Junglefeest-v0", 2, render_mode="rgb_array")
    envs.reset(seed=0)
    first, second = envs.render()
    assert first.shape == second.shape and (first != second).any()


def test_text_shows_on_a_machine_with_no_fonts(monkeypatch):
    no_fonts = partial(resvg_py.svg_to_bytes, skip_system_fonts=True)
    monkeypatch.setattr(resvg_py, "svg_to_bytes", no_fonts)
    svg = document(Piece(text("Round 1", 0, 20, 20), 100, 30), "")
    assert to_png(svg).startswith(b"\x89PNG")
    assert (to_array(svg) < 128).all(axis=2).sum() > 100


def test_the_window_shows_the_frame_until_someone_closes_it(windows, capsys):
    env = started("human")
    (window,) = windows
    shown = pygame.surfarray.array3d(window.get_surface())
    frame = pygame.surfarray.make_surface(started("rgb_array").render().swapaxes(0, 1))
    expected = pygame.surfarray.array3d(pygame.transform.smoothscale(frame, window.size))
    assert np.abs(shown.astype(int) - expected).mean() < 10
    assert copy.deepcopy(env).position == env.position
    pygame.event.post(pygame.event.Event(pygame.WINDOWCLOSE, window=window))
    step(env)
    step(env)
    env.close()
    assert len(windows) == 1 and not capsys.readouterr().out
    with pytest.raises(pygame.error):
        window.get_surface()


def test_human_mode_prints_text_on_a_plain_install(plain_install, capsys):
    started("human")
    assert capsys.readouterr().out == started("ansi").render() + "\n\n"


def test_human_mode_prints_text_where_there_is_no_screen(monkeypatch, capsys):
    pygame.display.init()
    monkeypatch.delenv("SDL_VIDEODRIVER")
    started("human")
    assert capsys.readouterr().out == started("ansi").render() + "\n\n"


def test_human_mode_updates_one_picture_in_a_notebook(monkeypatch):
    shown = []

    def display(picture, **_):
        shown.append(picture)
        return SimpleNamespace(update=lambda picture, **_: shown[0].update(picture))

    ipython = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=object()))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    env = started("human", max_rounds=1)
    play_out(env)
    (picture,) = shown
    assert "Game cut short after round 1" in picture["image/svg+xml"]
    assert "to play" not in picture["image/svg+xml"]
