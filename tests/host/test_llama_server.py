"""The built-in server, with a tiny model of random weights."""

import gguf
import httpx2
import numpy
import pytest

from host import local_model
from host.errors import HostError
from host.home import Home
from host.supervisor import Supervisor

WIDTH = 32
TURNS = "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}assistant: "
TOOLS = (
    "{% for tool in tools or [] %}{{ tool.function.name }}{{ tool.function.parameters | tojson }}{% endfor %}"
)


def tiny_model(path, template):
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    kinds = gguf.TokenType
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(local_model.CONTEXT_TOKENS)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.UNKNOWN, kinds.CONTROL, kinds.CONTROL, *[kinds.BYTE] * 256])
    writer.add_chat_template(template)
    matrices = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
    shapes = {f"blk.0.{name}": (WIDTH, WIDTH) for name in matrices} | {"token_embd": (len(tokens), WIDTH)}
    shapes |= dict.fromkeys(["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"], (WIDTH,))
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", numpy.random.default_rng(1).random(shape, dtype="float32"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return str(path)


@pytest.fixture
def supervisor(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("LLAMA_ARG_THREADS", "1")
    with Supervisor(Home(tmp_path / "home")) as supervisor:
        yield supervisor


@pytest.mark.parametrize(("template", "tools"), [(TURNS, "0"), (TOOLS + TURNS, "1")], ids=["plain", "tools"])
def test_it_answers_only_with_its_key_and_knows_whether_the_model_has_tools(
    supervisor, tmp_path, template, tools
):
    server = local_model.start(supervisor, tiny_model(tmp_path / "tiny.gguf", template))

    def ask(key):
        body = {"messages": [{"role": "user", "content": "Hi"}], "grammar": 'root ::= "Hello"'}
        address = f"{server['OPENAI_BASE_URL']}/chat/completions"
        return httpx2.post(
            address, json=body, headers={"Authorization": f"Bearer {key}"}, trust_env=False, timeout=60
        )

    assert ask(server["OPENAI_API_KEY"]).json()["choices"][0]["message"]["content"] == "Hello"
    assert ask("another").status_code == 401
    assert (server["AUSLESE_MODEL_TOOLS"], server["AUSLESE_MODEL_SMALL"]) == (tools, "1")


def test_a_processor_without_avx2_is_named_before_any_download(supervisor, monkeypatch, tmp_path):
    if local_model.os.uname().machine != "x86_64" or not local_model.CPU_INFO.exists():
        pytest.skip("Only Linux on x86 is checked.")
    (tmp_path / "cpuinfo").write_text("flags: sse sse2 avx")
    monkeypatch.setattr(local_model, "CPU_INFO", tmp_path / "cpuinfo")
    with pytest.raises(HostError, match="needs a processor with AVX2"):
        local_model.start(supervisor, str(tmp_path / "missing.gguf"))
