"""Runs tasks all at once with Inspect's bash tool and no sandbox: URL TASKS"""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash

count = int(sys.argv[2])
task = Task(
    [Sample("Count to ten.") for _ in range(count)], solver=[use_tools(bash()), generate()], sandbox="local"
)
[log] = eval(
    task,
    model="openai-api/deepseek/deepseek-chat",
    model_base_url=sys.argv[1],
    max_connections=count,
    display="none",
)
assert log.status == "success", log.error
