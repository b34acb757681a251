from objectives.bot_game import BotGame

lightcycles = BotGame("lightcycles", version=1, players=range(2, 9))
