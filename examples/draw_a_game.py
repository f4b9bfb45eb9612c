"""Print the manual's picture: python examples/draw_a_game.py > docs/images/game.svg"""

from jungle_env import Game

first = ["flower:0:0", "flower:0:1", "flower:1:3", "banana:1:0", "banana:1:1", "banana:3:0"]
first += ["fountain:green:0", "fountain:pink:0", "coconut:0", "coconut:1", "coconut:2"]
second = ["fountain:green:0", "fountain:blue:0", "fountain:pink:0", "fountain:purple:0"]
second += ["fountain:blue:1", "flower:2:1", "banana:0:0", "banana:2:1", "coconut:0", "coconut:1"]

state = Game().position(
    sheets=[first, second],
    table=["butterfly:red", "flower:hibiscus", "coconut:left", "elephant", "joker"],
    round=7,
)
state.apply("color:green")
state.apply("joker:flower:hibiscus")
print(state.to_svg())
