import pytest

from host.model_sizes import is_named_small

SMALL = "SmolLM2-1.7B-Instruct llama3.2:1b qwen2.5:0.5b-instruct-q4_K_M gemma-3-270m-it stablelm-2-1_6b"
OTHERS = "gpt-5-mini llama3.2:3b Qwen3-30B-A3B mixtral:8x7b Qwen2.5-7B-Instruct-1M llama-3.1-70b deploy-4f1b"


@pytest.mark.parametrize("name", [*SMALL.split(), *OTHERS.split()])
def test_a_model_is_small_if_its_name_gives_fewer_than_three_billion_parameters(name):
    assert is_named_small(name) == (name in SMALL.split())
