"""What the wire formats have in common: the bash tool, tool calls, and text in parts."""

import json
from contextlib import suppress
from typing import Any

from arena.transcript import Call, Output, Prompt

BASH = {"name": "bash", "description": "Run a bash command in /workspace, and get its output and exit code."}
BASH_ARGUMENTS = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
SHELL_TOOLS = ("bash", "shell", "shell_command", "exec_command")


def tool_call(id: str | None, name: str, given: Any) -> Call:
    """`given` holds the arguments: an object, its JSON, or whatever else the model wrote."""
    arguments = given
    with suppress(ValueError, TypeError):
        arguments = json.loads(given)
    if not isinstance(arguments, dict):
        arguments = {"input": given}
    command = arguments.get("command", arguments.get("cmd"))
    if name.lower() not in SHELL_TOOLS or not isinstance(command, str):
        command = f"{name}({json.dumps(arguments, ensure_ascii=False)})"
    return Call(id, command, tool=name, arguments=arguments)


def text_of(content: Any) -> str:
    """Content is a string or a list of parts."""
    if isinstance(content, list):
        return "\n".join(filter(None, (str(p.get("text") or p.get("refusal") or "") for p in content)))
    return str(content or "")


def prompt(role: str, content: Any) -> Prompt:
    return Prompt("user" if role == "user" else "system", text_of(content))


def tool_result(call_id: str, content: Any, exit_code: int | None = None) -> Output:
    return Output(str(call_id), "", text_of(content), exit_code)


def count(fields: Any, *path: str) -> int:
    """A count of tokens that a provider may leave out, or give as null."""
    for name in path:
        fields = (fields or {}).get(name)
    return max(int(fields or 0), 0)
