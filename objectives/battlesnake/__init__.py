from objectives.bot_game import BotGame

battlesnake = BotGame("battlesnake", version=1, players=range(2, 9))
