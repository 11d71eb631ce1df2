"""An MCP server whose `speak` plays kokoro-onnx's stream: `kokoro_onnx_server.py [GRAPH]`.

It takes the voice from KOKORO_VOICE, as talk does. `create_stream` yields nothing until it has voiced 510 phonemes or
the whole text, so it is given a clause at a time, which is its quickest way to the first sound.
"""

import asyncio
import os
import re
import sys
from pathlib import Path

import numpy as np
import sounddevice
from huggingface_hub import hf_hub_download
from kokoro_onnx import Kokoro
from mcp.server.mcpserver import MCPServer

REPO = "onnx-community/Kokoro-82M-v1.0-ONNX"
RATE = 24_000

graph = hf_hub_download(REPO, sys.argv[1] if sys.argv[1:] else "onnx/model.onnx")
voice = os.environ.get("KOKORO_VOICE", "af_heart")
voice_file = voice if voice.endswith(".bin") else hf_hub_download(REPO, f"voices/{voice}.bin")
styles = np.fromfile(voice_file, "<f4").reshape(-1, 1, 256)
voices_file = Path(sys.prefix, "voices.npz")
np.savez(voices_file, chosen=styles)
kokoro = Kokoro(graph, str(voices_file))
speaker = sounddevice.OutputStream(RATE, channels=1, latency="low")
speaker.start()
server = MCPServer("kokoro-onnx")


@server.tool()
async def speak(text: str) -> str:
    """Says the text. Each clause is made while the one before it plays."""
    playing = asyncio.create_task(asyncio.sleep(0))
    for clause in re.split(r"(?<=[,;:.!?]) ", text):
        async for samples, _ in kokoro.create_stream(clause, "chosen"):
            await playing
            playing = asyncio.create_task(asyncio.to_thread(speaker.write, samples))
    await playing
    return "said"


server.run()
