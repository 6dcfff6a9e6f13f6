"""Builds model files for tests. A GGUF file's tensor data is a sparse hole, unless it is given."""

import json
import math
import random
import struct

_TYPES = {"F32": (0, 1, 4), "F16": (1, 1, 2), "Q4_0": (2, 32, 18), "Q8_0": (8, 32, 34),
          "Q4_K": (12, 256, 144), "Q6_K": (14, 256, 210)}
_ALIGNMENT = 32


class Int32(int):
    """An integer to be stored signed; a plain one is a u32."""


def _string(s):
    return struct.pack("<Q", len(s.encode())) + s.encode()


def _value(value):
    """Return a value's type id and its bytes."""
    if isinstance(value, str):
        return 8, _string(value)
    if isinstance(value, list):
        items = [_value(item) for item in value]
        return 9, struct.pack("<iQ", items[0][0], len(items)) + b"".join(b for _, b in items)
    kind, code = {int: (4, "<I"), Int32: (5, "<i"), float: (6, "<f")}[type(value)]
    return kind, struct.pack(code, value)


def _padded(size):
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def gguf(path, architecture, tensors=None, metadata=None, fill=None):
    """Write a GGUF file. tensors maps a name to (type, *dimensions).

    fill(type, size) returns a tensor's bytes.
    """
    tensors = tensors or {"weight": ("F32", 256, 256)}
    metadata = {"general.architecture": architecture, **(metadata or {})}
    header = b"GGUF" + struct.pack("<Iqq", 3, len(tensors), len(metadata))
    for key, value in metadata.items():
        kind, data = _value(value)
        header += _string(key) + struct.pack("<i", kind) + data
    sizes = []
    for name, (kind, *shape) in tensors.items():
        number, block, size = _TYPES[kind]
        header += _string(name) + struct.pack(f"<I{len(shape)}qiQ", len(shape), *shape, number,
                                              sum(sizes))
        sizes.append(_padded(math.prod(shape) // block * size))
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        file.write(header.ljust(_padded(len(header)), b"\0"))
        for (kind, *_), size in zip(tensors.values(), sizes) if fill else ():
            file.write(fill(kind, size))
        file.truncate(_padded(len(header)) + sum(sizes))
    return path


def qwentts(directory):
    """A talker of 1 GiB with the 1.7b model's shape, and a codec of 256 MiB."""
    shape = {"block_count": 28, "attention.head_count_kv": 8, "attention.key_length": 128}
    return (gguf(directory / "talker.gguf", "qwen3-tts", {"w": ("F32", 16384, 16384)},
                 {f"qwen3-tts.talker.{key}": value for key, value in shape.items()}),
            gguf(directory / "codec.gguf", "qwen3-tts-tokenizer", {"w": ("F32", 8192, 8192)}))


def tiny_llama(path, width=64, blocks=1):
    """A model of random weights that llama-server runs. Its vocabulary is the 256 bytes."""
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    tensors = {"token_embd.weight": (width, len(tokens)), "output_norm.weight": (width,)}
    for block in range(blocks):
        layer = {"attn_norm": (width,), "ffn_norm": (width,), "ffn_gate": (width, 2 * width),
                 "ffn_up": (width, 2 * width), "ffn_down": (2 * width, width),
                 **{f"attn_{part}": (width, width) for part in ("q", "k", "v", "output")}}
        tensors.update({f"blk.{block}.{name}.weight": shape for name, shape in layer.items()})
    rng = random.Random(1)

    def noise(kind, size):
        return struct.pack(f"<{size // 4}f", *(rng.uniform(-0.1, 0.1) for _ in range(size // 4)))

    return gguf(path, "llama", {name: ("F32", *shape) for name, shape in tensors.items()}, {
        "llama.context_length": 4096, "llama.embedding_length": width, "llama.block_count": blocks,
        "llama.feed_forward_length": 2 * width, "llama.attention.head_count": 2,
        "llama.attention.head_count_kv": 2, "llama.attention.layer_norm_rms_epsilon": 1e-5,
        "tokenizer.ggml.model": "llama", "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.scores": [0.0] * len(tokens),
        "tokenizer.ggml.token_type": [Int32(kind) for kind in (2, 3, 3, *[6] * 256)],
    }, noise)


def llama(path, kind, width, blocks, hidden, vocabulary, tied=False, weights=False):
    """A language model with no tokenizer. With weights, llama-bench runs it."""
    heads = width // 128
    tensors = {"token_embd.weight": (kind, width, vocabulary), "output_norm.weight": ("F32", width),
               **({} if tied else {"output.weight": (kind, width, vocabulary)})}
    for block in range(blocks):
        layer = {"attn_norm": ("F32", width), "attn_q": (kind, width, width),
                 "attn_k": (kind, width, width // 2), "attn_v": (kind, width, width // 2),
                 "attn_output": (kind, width, width), "ffn_norm": ("F32", width),
                 "ffn_gate": (kind, width, hidden), "ffn_up": (kind, width, hidden),
                 "ffn_down": (kind, hidden, width)}
        tensors.update({f"blk.{block}.{name}.weight": shape for name, shape in layer.items()})
    # Any two of these bytes are a small normal F16 number, so they serve as every quant's scales.
    noise = bytes(random.Random(1).choices([*range(8, 16), *range(136, 144)], k=1 << 16))

    def fill(kind, size):
        unit = struct.pack("<f", 1) if kind == "F32" else noise
        return (unit * (size // len(unit) + 1))[:size]

    return gguf(path, "llama", tensors, {
        "llama.context_length": 4096, "llama.embedding_length": width, "llama.block_count": blocks,
        "llama.feed_forward_length": hidden, "llama.attention.head_count": heads,
        "llama.attention.head_count_kv": heads // 2, "llama.vocab_size": vocabulary,
        "llama.attention.layer_norm_rms_epsilon": 1e-5, "tokenizer.ggml.model": "none",
    }, fill if weights else None)


def _varint(number):
    if number <= 0x7F:
        return bytes([number])
    return bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def piper_voice(directory, name="en_US-test-medium", weights=1 << 20):
    """The top-level fields of an ONNX model around a graph of zeros, and its .onnx.json."""
    path = directory / f"{name}.onnx"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\x08\x08\x3a" + _varint(weights) + bytes(weights) + b"\x42\x02\x10\x0f")
    path.with_suffix(".onnx.json").write_text(json.dumps({
        "audio": {"sample_rate": 22050}, "espeak": {"voice": "en-us"}, "num_symbols": 256,
        "num_speakers": 1, "phoneme_id_map": {"_": [0]}}))
    return path
