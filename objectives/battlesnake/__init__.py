from objectives.bot_game import BotGame

battlesnake = BotGame("battlesnake", version=1)
