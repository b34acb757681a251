from engine.executor import Executor
from engine.jsonio import format_rows
from engine.parser import parse


def answers(tables: dict[str, dict[str, list]], texts: list[str]):
    """Yields each query's rows, as JSON."""
    queries = [parse(text) for text in texts]
    executor, general = Executor(tables, queries), None
    for query in queries:
        try:
            yield format_rows(executor.run(query))
        except Exception:  # usually Unsupported, but a slow answer also beats a crash
            from engine.general import GeneralEngine

            general = general or GeneralEngine(tables)
            yield general.answer(query)
