import pytest

from arena.entrant import Entrant
from payouts.judging.families import check_family, families_of


@pytest.mark.parametrize(
    ("model", "families"),
    [
        ("anthropic/a-name-from-next-year", {"anthropic"}),
        ("openrouter/anthropic/claude-sonnet-4.5", {"anthropic"}),
        ("openai-compatible/us.anthropic.claude-opus-4-v1:0", {"anthropic"}),
        ("openrouter/openai/o3-mini", {"openai"}),
        ("ollama/gpt-oss:20b", {"openai"}),
        ("ollama/gemma3:27b", {"google"}),
        ("ollama/codellama", {"meta"}),
        ("ollama/devstral", {"mistral"}),
        ("openai-compatible/Qwen/Qwen2.5-Coder-32B-GPTQ-Int4", {"alibaba"}),
        ("openai-compatible/DeepSeek-R1-Distill-Llama-70B", {"deepseek", "meta"}),
        ("openrouter/z-ai/glm-4.6", {"zhipu"}),
        ("openrouter/openrouter/auto", set()),
        ("ollama/my-dolphin", set()),
        ("openai-compatible/llama.cpp", set()),
    ],
)
def test_the_models_name_gives_its_family_whoever_serves_it(model, families):
    assert families_of(Entrant(name="claude", model=model), None) == families
    assert families_of(Entrant(name="a", model=model, command="agent"), None) == families


def test_a_providers_name_says_nothing_at_another_address():
    assert (
        families_of(Entrant(name="a", model="openai/ours", base_url="http://127.0.0.1:1/v1"), None) == set()
    )


def test_a_stated_family_adds_to_the_known_one_and_is_read_as_a_name_is():
    assert families_of(Entrant(name="a", model="ollama/qwen3"), "claude") == {"alibaba", "anthropic"}
    assert families_of(Entrant(name="a", command="agent"), check_family(" Acme ")) == {"acme"}
    with pytest.raises(ValueError, match="Did you mean 'anthropic'"):
        check_family("Antropic")
