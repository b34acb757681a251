from objectives.bot_game import BotGame

gomoku = BotGame("gomoku", version=1)
