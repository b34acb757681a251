"""What a task says about its image."""

import re
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from arena.files.toml import Settings, TomlFile
from arena.files.tree import Tree, read_folder
from arena.sandbox.backends.images import check_image_name
from arena.templates import render

IMAGE_KEYS = {"workdir", "env", "leave_out", "memory_mb", "disk_mb", "test_image", "artifacts"}
RULES = Path(__file__).parents[1] / "prompts" / "rules.md"
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


def _check_workdir(text: str) -> str:
    path = PurePosixPath(text)
    if path.root != "/" or len(path.parts) < 2 or ".." in path.parts or "\0" in text:
        raise ValueError("write the full path of a folder in the image, such as /app.")
    return str(path)


def _check_variables(variables: dict[str, str]) -> dict[str, str]:
    for name, value in variables.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or "\0" in value:
            raise ValueError(f"{name!r:.60} can't be a variable. Use letters, digits and _, and no NUL.")
    return variables


class ImageKeys(Settings):
    image: Annotated[str, AfterValidator(check_image_name)] | None = None
    workdir: Annotated[str, AfterValidator(_check_workdir)] | None = None
    env: Annotated[dict[str, str], AfterValidator(_check_variables)] = Field({})
    leave_out: list[str] = Field(["node_modules"])
    memory_mb: int = Field(4096, ge=256, le=2**20)
    disk_mb: int = Field(4096, ge=16, le=2**20)
    test_image: Annotated[str, AfterValidator(check_image_name)] | None = None
    artifacts: list[str] | None = None  # if given, only these paths reach the tests


def read_recipe(file: TomlFile, settings: ImageKeys) -> Tree:
    """The task's image/ folder, if it has one. It also refuses keys that don't go together."""
    folder, given = file.path.parent / "image", settings.model_fields_set
    recipe = read_folder(folder) if folder.exists() else {}
    if folder.exists() and "Dockerfile" not in recipe:
        raise file.error([], "image/ has no Dockerfile. Add one, or remove the folder.")
    if recipe and settings.image:
        raise file.error(["image"], "there is an image/ folder too. Remove one.")
    if (recipe or settings.image) and (keys := given & {"setup", "dependencies"}):
        raise file.error([min(keys)], "a task with an image has no setup. Put those steps in the image.")
    if not (recipe or settings.image) and (keys := given & IMAGE_KEYS):
        raise file.error([min(keys)], "this key goes with an image. Add `image`, or remove it.")
    if (keys := given & {"test_image", "artifacts"}) and getattr(settings, "grading", None) != "harbor":
        raise file.error([min(keys)], 'this key goes with grading = "harbor". Remove it.')
    return recipe


def with_rules(brief: str, scope: list[str], lint: list[str]) -> str:
    """An entrant is held only to what it is told."""
    return render(RULES, brief=brief, scope=scope, lint=lint).strip() if scope or lint else brief
