#!/usr/bin/env bash
# Install the room and the peers into a folder (default: $TMPDIR/talk-peers), and write these commands into its bin/:
#   measure TEST [options] -- COMMAND...   the room
#   pipecat CHAT_URL [--greedy]            Pipecat's loop on whisper-base and Piper
#   faster-whisper base|small AUDIO        the transcript of a file
#   voicemode-server                       the same models for VoiceMode; start it first, in the background
#   voicemode ARGS...                      VoiceMode, pointed at that server
#   kokoro-onnx [GRAPH]                    an MCP server that speaks with kokoro-onnx
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:-${TMPDIR:-/tmp}/talk-peers}" && cd "${1:-${TMPDIR:-/tmp}/talk-peers}"
version=$(cat "$here/../../.python-version")
[ -e "ready-$version" ] || {
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq pulseaudio pulseaudio-utils libasound2-plugins libportaudio2 portaudio19-dev ffmpeg
  python=$(PATH="$here/../../.venv/bin:$PATH" command -v "python$version")
  "$python" -m venv --clear pc
  "$python" -m venv --clear vm
  pc/bin/pip install -q torch==2.16.0  # only to convert Whisper
  pc/bin/pip install -q 'pipecat-ai[local,whisper,piper,openai]==1.15.0' transformers soundfile soxr
  vm/bin/pip install -q voice-mode==9.0.1
  pc/bin/ct2-transformers-converter --force --model openai/whisper-base --output_dir whisper --quantization int8 \
    --copy_files tokenizer.json preprocessor_config.json
  pc/bin/python -c "
import shutil, huggingface_hub as hub
for name in ('en_US-ljspeech-medium.onnx', 'en_US-ljspeech-medium.onnx.json'):
    shutil.copy(hub.hf_hub_download('rhasspy/piper-voices', 'en/en_US/ljspeech/medium/' + name), name)"
  touch "ready-$version"
} >&2

[ -e whisper-small/model.bin ] ||
  pc/bin/ct2-transformers-converter --force --model openai/whisper-small --output_dir whisper-small --quantization int8 \
    --copy_files tokenizer.json preprocessor_config.json >&2
ln -sfn whisper whisper-base

# kokoro-onnx declares that it needs a Python before 3.14, but runs on later ones.
[ -e "ko/ready-$version" ] || {
  pc/bin/python -m venv --clear ko
  ko/bin/pip install -q --ignore-requires-python kokoro-onnx==0.6.1 huggingface_hub mcp sounddevice
  touch "ko/ready-$version"
} >&2

mkdir -p bin
command_() { printf '#!/bin/sh\nexport PYTHONDONTWRITEBYTECODE=1\nexec %s\n' "$2" >"bin/$1" && chmod +x "bin/$1"; }
models="$PWD/whisper $PWD/en_US-ljspeech-medium.onnx"
url=http://127.0.0.1:18880/v1
command_ measure "env PYTHONPATH=$here/../.. $PWD/pc/bin/python $here/../measure.py \"\$@\""
command_ pipecat "$PWD/pc/bin/python $here/pipecat_loop.py $models \"\$@\""
command_ faster-whisper "$PWD/pc/bin/python $here/faster_whisper_file.py $PWD/whisper-\$1 \"\$2\""
command_ voicemode-server "$PWD/pc/bin/python $here/voicemode_server.py 18880 $models"
command_ voicemode "env HOME=$PWD VOICEMODE_TTS_BASE_URLS=$url VOICEMODE_STT_BASE_URLS=$url $PWD/vm/bin/voicemode \"\$@\""
command_ kokoro-onnx "$PWD/ko/bin/python $here/kokoro_onnx_server.py \"\$@\""
echo "$PWD/bin"
