"""The part of Harbor's task.toml that bears on a run here, as of its schema 1.4."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field

from arena.files.toml import Settings

MEGABYTES = {"G": 1024, "M": 1, "K": 1 / 1024}


def _megabytes(size: object) -> object:
    """Older tasks write "2G"."""
    if isinstance(size, str) and (unit := MEGABYTES.get(size.strip()[-1:].upper())):
        return float(size.strip()[:-1]) * unit // 1
    return size


Size = Annotated[int | None, BeforeValidator(_megabytes)]


class Section(Settings):
    model_config = ConfigDict(extra="ignore", strict=False)  # as Harbor reads it


class Package(Section):
    name: str


class Environment(Section):
    docker_image: str | None = None
    workdir: str | None = None
    env: dict[str, str] = Field({})
    memory_mb: Size = Field(None, validation_alias=AliasChoices("memory_mb", "memory"))
    storage_mb: Size = Field(None, validation_alias=AliasChoices("storage_mb", "storage"))
    os: str = "linux"
    gpus: int | None = None
    tpu: Any = None
    mcp_servers: Any = None
    healthcheck: Any = None


class Solution(Section):
    env: dict[str, str] = Field({})


class Verifier(Solution):
    timeout_sec: float = Field(600.0, gt=0)
    environment_mode: Literal["shared", "separate"] | None = None
    environment: Environment | None = None
    collect: Any = None


class Artifact(Section):
    source: str


class Config(Section):
    task: Package | None = None
    metadata: dict[str, Any] = Field({})
    environment: Environment = Environment()
    verifier: Verifier = Verifier()
    solution: Solution = Solution()
    artifacts: list[str | Artifact] = Field([])
    steps: Any = None

    @property
    def separate(self) -> bool:
        """Whether the tests get only the artifacts."""
        mode = self.verifier.environment_mode
        return mode == "separate" if mode else self.verifier.environment is not None

    @property
    def test_image(self) -> str | None:
        return self.verifier.environment.docker_image if self.separate and self.verifier.environment else None

    @property
    def artifact_paths(self) -> list[str]:
        return [each if isinstance(each, str) else each.source for each in self.artifacts]

    @property
    def unsupported(self) -> str | None:
        environment = self.environment
        needs = {
            "having several steps": self.steps,
            "needing Windows": environment.os.lower() != "linux",
            "needing an accelerator": environment.gpus or environment.tpu,
            "needing running services": environment.mcp_servers
            or environment.healthcheck
            or self.verifier.collect,
        }
        return next((cause for cause, needed in needs.items() if needed), None)
