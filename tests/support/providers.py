"""Loopback servers that stand in for the speech providers. Each refuses what the real one is documented to refuse.

`Provider(name)` serves one engine, and `settings` points talk at it. Each entry of `plan` spoils one request.
"""

import base64
import io
import json
import re
import select
import socket
import struct
import threading
import time
from contextlib import suppress
from email.parser import BytesParser
from email.policy import HTTP
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import numpy as np
import soundfile
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

KEY = "k3y-0f-the-Pr0vider-9z7q"
WORD_S, PITCH = 0.2, 440
HEARD = "Run the tests again."
XAI_LANGUAGES = "auto en ar-EG ar-SA ar-AE bn zh fr de hi id it ja ko pt-BR pt-PT ru es-MX es-ES tr vi"
XAI_SOUNDS = "pause|long-pause|hum-tune|laugh|chuckle|giggle|cry|tsk|tongue-click|lip-smack|breath|inhale|exhale|sigh"
XAI_STYLES = (
    "soft|whisper|loud|build-intensity|decrease-intensity|higher-pitch|lower-pitch|slow|fast|sing-song|singing"
    "|laugh-speak|emphasis"
)
# For each stand-in: the engine, the setting for its URL, the path in that, and the setting for its key.
SYNTHESIZERS = {
    "xai": ("xai", "xai_tts_url", "/v1/tts", "xai_api_key"),
    "google": ("google", "gemini_url", "/v1beta", "gemini_api_key"),
    "elevenlabs": ("elevenlabs", "elevenlabs_url", "/v1", "elevenlabs_api_key"),
    "openai": ("openai", "openai_tts_url", "/v1", "openai_tts_key"),
    "openai-realtime": ("openai", "openai_tts_url", "/v1", "openai_tts_key"),
    "qwen": ("qwen", "qwen_tts_url", "", ""),
    "qwen3-mlx": ("qwen3-mlx", "qwen3_mlx_url", "", ""),
    "supertonic": ("supertonic", "supertonic_url", "", ""),
    "chatterbox": ("chatterbox", "chatterbox_url", "", ""),
    "neutts": ("neutts", "neutts_url", "", ""),
    "inflect": ("inflect", "inflect_url", "", ""),
    "vibevoice": ("vibevoice", "vibevoice_url", "", ""),
    "vibevoice-socket": ("vibevoice", "vibevoice_url", "", ""),
    "pocket-server": ("pocket", "pocket_url", "", ""),
}
RECOGNIZERS = {
    "xai-stt": ("xai", "xai_stt_url", "/v1/stt", "xai_api_key"),
    "remote": ("remote", "stt_remote_url", "/v1/audio/transcriptions", "stt_api_key"),
    "parakeet-server": ("local", "stt_url", "/v1/audio/transcriptions", ""),
    "deepgram": ("deepgram", "deepgram_url", "/v1/listen", "deepgram_api_key"),
}
SOCKETS = ("elevenlabs", "openai-realtime", "vibevoice-socket", "deepgram")
REALTIME_MODEL = "gpt-realtime-2.1-mini"
# An ElevenLabs account has none of the voices that were once everybody's, and a free one cannot use the library's.
LIBRARY_VOICE = {"voice_id": "L" * 20, "name": "Eldrin - Crisp Baritone", "category": "professional", "is_owner": False}
OWN_VOICE = {"voice_id": "O" * 20, "name": "Mine", "is_owner": True, "labels": {"accent": "irish", "language": "en"}}
OTHER_VOICE = {"voice_id": "T" * 20, "name": "Talia - Warm, Soft", "category": "generated", "is_owner": True}


class Refusal(Exception):
    def __init__(self, status, body):
        self.status, self.body = status, body if isinstance(body, str) else json.dumps(body)


def require(condition, status, body):
    if not condition:
        raise Refusal(status, body)


def tone(text, rate):
    """A fifth of a second for each word, and for each tag that was not understood."""
    count = round(WORD_S * rate) * len(text.split())
    return (0.3 * np.cos(2 * np.pi * PITCH * np.arange(count) / rate)).astype(np.float32)


def pcm(text, rate=24_000):
    return (tone(text, rate) * 32767).astype("<i2").tobytes()


def wav(text, rate=24_000, subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, tone(text, rate), rate, subtype, format="WAV")
    return file.getvalue()


def uneven(data):
    """Cut in the middle of samples."""
    return [data[at : at + 4801] for at in range(0, len(data), 4801)]


class Provider:
    """`plan` takes `busy`, `quota`, `empty`, `stall`, `drop`, `hold` (after the first part) and `garbage`."""

    def __init__(self, name, first_s=0.0, between_s=0.0):
        self.name, self.first_s, self.between_s = name, first_s, between_s
        self.plan, self.requests, self.said, self.tagged = [], [], [], []
        self.tagger = lambda text: text
        self.heard, self.answers_finalize = HEARD, True
        self.account_voices = [LIBRARY_VOICE, OWN_VOICE, OTHER_VOICE]  # None if the key may not read them
        self.reads_aloud = lambda text: text  # what a Realtime model makes of a text
        self.connections = self.hang_ups = 0
        self.connected_at = self.asked_at = self.answered_at = 0.0  # for the latest request
        self.released = threading.Event()  # ends every stall
        engine, url_setting, path, self.key_setting = (SYNTHESIZERS | RECOGNIZERS)[name]
        if name in SOCKETS:
            self._server = serve(self._socket, "127.0.0.1", 0, process_request=self._upgrade, close_timeout=0.1)
            port, run = self._server.socket.getsockname()[1], self._server.serve_forever
        else:
            self._server = _Server(("127.0.0.1", 0), _Handler)
            self._server.provider, port = self, self._server.server_port
            run = lambda: self._server.serve_forever(0.005)  # noqa: E731
        threading.Thread(target=run, daemon=True).start()
        self.settings = {
            "tts" if name in SYNTHESIZERS else "stt": engine,
            url_setting: f"http://127.0.0.1:{port}{path}",
        }
        self.settings |= {self.key_setting: KEY} if self.key_setting else {}
        self.settings |= {"xai_tag": False} if name == "xai" else {}
        self.settings |= {"openai_tts_model": REALTIME_MODEL} if name == "openai-realtime" else {}

    def close(self):
        self.released.set()
        self._server.shutdown()
        if self.name not in SOCKETS:
            self._server.server_close()

    def next_fault(self, connection):
        self.connected_at, self.asked_at = connection.opened_at, time.perf_counter()
        return self.plan.pop(0) if self.plan else ""

    def paced(self, parts, fault, wait):
        """`wait` stalls until the client hangs up or is released."""
        time.sleep(self.first_s)
        for n, part in enumerate([] if fault == "empty" else parts):
            if (fault, n) in (("stall", 0), ("hold", 1)):
                wait()
            if (fault, n) == ("drop", 1):
                raise ConnectionAbortedError
            time.sleep(self.between_s if n else 0)
            self.answered_at = self.answered_at if n else time.perf_counter()
            yield part

    def stall(self, has_left):
        while not self.released.wait(0.005):
            if has_left():
                self.hang_ups += 1
                raise ConnectionAbortedError

    # HTTP

    def authorize(self, headers):
        bearer = headers.get("Authorization", "").removeprefix("Bearer ")
        quoted = f"Incorrect API key provided: {bearer[:5]}***{bearer[-4:]}."
        if self.name.startswith("xai"):
            require(bearer == KEY, 400, {"code": "invalid-argument", "error": quoted})
        elif self.name == "google":
            error = {"code": 400, "message": "API key not valid. Please pass one.", "status": "INVALID_ARGUMENT"}
            require(headers.get("x-goog-api-key") == KEY, 400, {"error": error})
        elif self.key_setting:
            require(bearer == KEY, 401, {"error": {"message": quoted, "code": "invalid_api_key"}})
        else:
            require(not bearer, 400, {"detail": "a key was sent to a server that has none"})

    def spent(self):
        if self.name.startswith("xai"):
            return Refusal(403, {"code": "permission-denied", "error": "Your team has used all available credits."})
        if self.name == "google":
            details = [{"violations": [{"quotaId": "RequestsPerDayPerModel"}]}, {"retryDelay": "1s"}]
            return Refusal(429, {"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": details}})
        return Refusal(429, {"error": {"message": "You exceeded your quota.", "code": "insufficient_quota"}})

    def answer(self, url, fields):
        """The content type, and the body in parts."""
        if self.name in RECOGNIZERS:
            return "application/json", self._transcript(url.path, fields)
        if self.name == "google":
            return "text/event-stream", self._gemini(url, fields)
        route = {"xai": "/v1/tts", "pocket-server": "/tts"}.get(self.name, "/v1/audio/speech")
        require(url.path == route, 404, {"detail": "Not Found"})
        if self.name == "openai":
            unknown = {"error": {"message": "The model does not exist.", "code": "model_not_found"}}
            require(fields.get("model") in ("tts-1", "kokoro"), 404, unknown)
        audio = getattr(self, f"_{self.name.replace('-', '_')}")(fields)
        return "audio/wav" if audio.startswith(b"RIFF") else "audio/pcm", uneven(audio)

    def _say(self, text):
        require(isinstance(text, str) and 0 < len(text) <= 4096, 400, {"detail": {"error": "invalid_input"}})
        self.said.append(" ".join(text.split()))
        return text

    def _openai(self, fields, voices="alloy ash coral marin", rate=24_000):
        known = fields.get("voice") in voices.split()
        require(known, 400, {"detail": {"error": "invalid_voice", "message": "no such voice"}})
        require(fields.get("response_format") == "pcm" and "model" in fields, 400, {"detail": "only pcm is offered"})
        require(0.25 <= fields.get("speed", 1) <= 4, 422, {"detail": [{"msg": "speed out of range"}]})
        return pcm(self._say(fields.get("input")), rate)

    def _xai(self, fields):
        require("language" in fields, 422, "missing field `language`")
        require(fields["language"] in XAI_LANGUAGES.split() and "model" not in fields, 400, {"error": "bad field"})
        require(fields.get("voice_id", "eve").lower() in ("eve", "ara", "iris"), 404, {"error": "Not found"})
        require(0.7 <= fields.get("speed", 1) <= 1.5, 400, {"error": "bad speed"})
        require(fields.get("output_format", {}).get("codec") == "pcm", 400, {"error": "only pcm is offered"})
        text, count = re.sub(rf"\[({XAI_SOUNDS})\]", " ", fields["text"]), 1
        while count:
            text, count = re.subn(rf"<({XAI_STYLES})>([^<]*)</\1>", r"\2", text)
        return pcm(self._say(text), fields["output_format"].get("sample_rate", 24_000))

    def _qwen(self, fields):
        require(fields.get("model") in ("qwen3-tts", "tts-1"), 400, {"detail": {"error": "invalid_model"}})
        require("instructions" not in fields, 400, {"detail": "it is called instruct"})
        return self._openai(fields, "vivian serena ryan")

    def _supertonic(self, fields):
        require(1 <= fields.get("total_steps", 0) <= 20 and fields.get("lang_code"), 422, {"detail": [{"msg": "bad"}]})
        return self._openai(fields, "F1 F2 F3 F4 F5 M1 M2 M3 M4 M5", 44_100)

    def _mlx(self, fields):
        require("/" in fields.get("model", ""), 404, {"detail": "Model not found"})
        streams = fields.get("stream") and fields.get("streaming_interval", 2) < 2
        require(streams and fields.get("response_format") == "pcm", 400, {"detail": "only streamed pcm is offered"})
        return pcm(self._say(fields.get("input")))

    def _qwen3_mlx(self, fields):
        require(re.fullmatch("auto|[a-z]{5,}", fields.get("lang_code", "a")), 500, "bad language")
        return self._mlx(fields)

    def _chatterbox(self, fields):
        require(len(fields.get("lang_code", "a")) == 2, 500, "bad language")
        return self._mlx(fields)

    def _neutts(self, fields):
        require(fields.get("response_format", "wav") in ("wav", "pcm"), 400, {"error": "bad format"})
        require(fields.get("model", "").startswith("neuphonic/neutts-nano-"), 400, {"error": "bad model"})
        return wav(self._say(fields.get("text")))

    def _inflect(self, fields):
        require(list(fields) == ["text"], 422, {"detail": [{"msg": "only text"}]})
        return wav(self._say(fields["text"]), 22_050)

    def _vibevoice(self, fields):
        return wav(self._say(fields.get("input")), subtype="FLOAT")

    def _pocket_server(self, fields):
        require(isinstance(fields.get("text"), list), 422, {"detail": [{"msg": "a form is needed"}]})
        voice = fields.get("voice_url", ["alba"])[0]
        require(voice in ("alba", "eve"), 400, {"detail": "voice_url must start with http://"})
        audio = wav(self._say(fields["text"][0]))
        return audio[:40] + struct.pack("<I", 2_000_000_000) + audio[44:]

    def _gemini(self, url, fields):
        def invalid(message):
            return {"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}

        model = re.fullmatch(r"/v1beta/models/(gemini-[\w.-]+):streamGenerateContent", url.path)
        require(model and url.query == "alt=sse", 404, invalid("no such model"))
        config, (part,) = fields["generationConfig"], fields["contents"][0]["parts"]
        voice = config["speechConfig"]["voiceConfig"]["prebuiltVoiceConfig"]["voiceName"]
        require(voice in ("Kore", "Sulafat"), 400, invalid(f"Voice name {voice} is not supported."))
        is_plain = config.keys() == {"responseModalities", "speechConfig"} and "systemInstruction" not in fields
        require(is_plain and config["responseModalities"] == ["AUDIO"], 400, invalid("unsupported field"))
        is_old = "3.1" in model[1]
        require(not (is_old and "speechMetadata" in part), 400, invalid("unknown field"))
        tags = r"\[[^\]]+\]" if is_old else "<(laugh|chuckle|sigh|breath|gasp|cough|whispers|(short|long) pause)>"
        kind = "audio/l16; rate=24000; channels=1"
        for data in uneven(pcm(self._say(re.sub(tags, " ", part["text"])))):
            audio = {"inlineData": {"mimeType": kind, "data": base64.b64encode(data).decode()}}
            yield f"data: {json.dumps({'candidates': [{'content': {'parts': [audio]}}]})}\r\n\r\n".encode()

    def _transcript(self, path, fields):
        def value(name):
            return fields.get(name, [""])[0]

        def refuse_unless(condition, message):
            require(condition, 400, {"error": {"message": message}})

        require(path == RECOGNIZERS[self.name][2], 404, {"detail": "Not Found"})
        refuse_unless(soundfile.info(io.BytesIO(value("file"))).frames, "empty file")
        if self.name == "xai-stt":
            refuse_unless(list(fields)[-1] == "file", "fields after the file")
            refuse_unless(value("format") != "true" or value("language"), "format needs a language")
            refuse_unless(value("filler_words") in ("", "true", "false"), "not a boolean")
            refuse_unless(all(len(term) <= 50 for term in fields.get("keyterm", [])), "term too long")
        elif self.name == "remote":
            refuse_unless(value("model") in ("gpt-transcribe", "whisper-1"), "no such model")
            wrong = "language" if value("model") == "gpt-transcribe" else "languages[]"
            refuse_unless(wrong not in fields, f"no {wrong} here")
            refuse_unless(not re.search("[<>\n]", "".join(fields.get("keywords[]", []))), "bad keyword")
        else:
            refuse_unless(value("model") == "parakeet-tdt-0.6b-v3", "unknown model")
        reply = json.dumps({"text": self.heard}).encode()
        return [reply[:5], reply[5:]]

    # WebSockets

    def _upgrade(self, connection, request):
        if self.name == "elevenlabs" and request.path.startswith("/v2/voices"):
            status, body = self._voices_page(request)
            return connection.respond(status, json.dumps(body))
        if "Upgrade" not in request.headers:
            return connection.respond(404, "")
        if self.name == "deepgram" and request.headers.get("Authorization") != f"Token {KEY}":
            return connection.respond(401, json.dumps({"err_code": "INVALID_AUTH", "err_msg": "Invalid credentials."}))
        if self.name == "deepgram" and self.plan[:1] == ["quota"]:
            return connection.respond(402, json.dumps({"err_code": "ASR_PAYMENT_REQUIRED"}))
        self.connections, connection.opened_at = self.connections + 1, time.perf_counter()
        return None

    def _voices_page(self, request):
        if request.headers.get("xi-api-key") != KEY:
            return 401, {"detail": {"status": "invalid_api_key", "message": "Invalid API key"}}
        if self.account_voices is None:
            message = "The API key you used is missing the permission voices_read to execute this operation."
            return 401, {"detail": {"status": "missing_permissions", "message": message}}
        start = int(parse_qs(urlsplit(request.path).query).get("next_page_token", ["0"])[0])
        end = start + 2
        has_more = end < len(self.account_voices)
        page = {"voices": self.account_voices[start:end], "has_more": has_more}
        return 200, page | {"next_page_token": str(end) if has_more else None}

    def _socket(self, connection):
        url = urlsplit(connection.request.path)

        def wait():
            self.stall(lambda: connection.protocol.close_code is not None)

        try:
            getattr(self, f"_{self.name.replace('-', '_')}")(connection, url.path, parse_qs(url.query), wait)
        except Refusal as refusal:
            with suppress(ConnectionClosed):
                connection.close(refusal.status, refusal.body)
        except ConnectionClosed, ConnectionAbortedError:
            with suppress(OSError):
                connection.socket.shutdown(socket.SHUT_RDWR)

    def _socket_fault(self, connection, request):
        self.requests.append(request)
        fault = self.next_fault(connection)
        require(fault != "busy", 1013 if self.name == "vibevoice-socket" else 1011, "NET-0000")
        if fault == "garbage":
            connection.send("<html>")
            raise Refusal(1000, "")
        return fault

    def _vibevoice_socket(self, connection, path, query, wait):
        require(path == "/stream", 1008, "no such route")
        fault = self._socket_fault(connection, query)
        connection.send(json.dumps({"type": "log", "event": "backend_request_received"}))
        for part in self.paced(uneven(pcm(self._say(query["text"][0]))), fault, wait):
            connection.send(part)

    def _openai_realtime(self, connection, path, query, wait):
        def tell(kind, **fields):
            connection.send(json.dumps({"type": kind, **fields}))

        def refuse_unless(condition, code, message, param=None):
            if not condition:
                tell("error", error={"type": "invalid_request_error", "code": code, "message": message, "param": param})
                raise Refusal(3000, "")

        has_key = connection.request.headers.get("Authorization") == f"Bearer {KEY}"
        refuse_unless(has_key, "invalid_api_key", "Incorrect API key provided.")
        refuse_unless((path, query.get("model")) == ("/v1/realtime", [REALTIME_MODEL]), "model_not_found", "No model.")
        tell("session.created")
        while (event := json.loads(connection.recv()))["type"] == "session.update":
            refuse_unless(event["session"].get("type") == "realtime", "missing_required_parameter", "session.type")
            output = event["session"]["audio"]["output"]
            is_known = output["voice"] in ("alloy", "marin")
            refuse_unless(is_known, "invalid_value", "Supported values are: 'alloy'.", "session.audio.output.voice")
            refuse_unless(0.25 <= output.get("speed", 1) <= 1.5, "invalid_value", "Out of range.")
            refuse_unless(output["format"] == {"type": "audio/pcm", "rate": 24_000}, "invalid_value", "Bad format.")
            tell("session.updated")
        response = event["response"]
        refuse_unless(event["type"] == "response.create" and response["conversation"] == "none", "invalid_event", "")
        fault = self._socket_fault(connection, response)
        if fault == "quota":
            error = {"type": "insufficient_quota", "code": "insufficient_quota"}
            return tell("response.done", response={"status": "failed", "status_details": {"error": error}})
        said = self._say(self.reads_aloud(json.loads(response["input"][0]["content"][0]["text"])["text"]))
        for part in self.paced(uneven(pcm(said)), fault, wait):
            tell("response.output_audio.delta", delta=base64.b64encode(part).decode())
        tell("response.output_audio_transcript.done", transcript=said)
        return tell("response.done", response={"status": "completed"})

    def _elevenlabs(self, connection, path, query, wait):
        def refuse_unless(condition, error, message=""):
            if not condition:
                message = message or error.replace("_", " ")
                connection.send(json.dumps({"message": message, "error": error, "code": 1008}))
                raise Refusal(1008, "")

        first = json.loads(connection.recv())
        refuse_unless(connection.request.headers.get("xi-api-key") == KEY, "invalid_api_key")
        voice = path.removeprefix("/v1/text-to-speech/").removesuffix("/stream-input")
        refuse_unless(voice != LIBRARY_VOICE["voice_id"], "payment_required", "Free users cannot use library voices.")
        refuse_unless(voice in (OWN_VOICE["voice_id"], OTHER_VOICE["voice_id"]), "voice_id_does_not_exist")
        refuse_unless(query.get("output_format") == ["pcm_24000"] and first["text"] == " ", "invalid_request")
        refuse_unless(0.7 <= first.get("voice_settings", {}).get("speed", 1) <= 1.2, "invalid_request")
        text = ""
        while more := json.loads(connection.recv())["text"]:
            refuse_unless(more.endswith(" "), "invalid_request")
            text += more
        fault = self._socket_fault(connection, {"text": text, "voice": voice, **query}) if text.strip() else ""
        refuse_unless(fault != "quota", "quota_exceeded")
        for word in self.paced(self._say(text).split() if text.strip() else [], fault, wait):
            times = [round(50 + 100 * n / len(word)) for n in range(len(word) + 1)]  # from the chunk's own start
            alignment = {"chars": [*word, " "], "charStartTimesMs": times, "charDurationsMs": [9] * len(times)}
            connection.send(json.dumps({"audio": base64.b64encode(pcm(word)).decode(), "alignment": alignment}))
        connection.send(json.dumps({"audio": None, "isFinal": True}))

    def _deepgram(self, connection, path, query, wait):
        is_described = (query.get("encoding"), query.get("sample_rate")) == (["linear16"], ["16000"])
        require(path == "/v1/listen" and is_described, 1008, "DATA-0000")
        request, words, fault = {"bytes": 0, "controls": [], **query}, [], None
        final_s, final_words = 0.0, 0

        def result(upto, **flags):
            best = {"transcript": " ".join(words[final_words:upto]), "confidence": 0.98}
            span = {"start": final_s, "duration": request["bytes"] / 32_000 - final_s}
            connection.send(json.dumps({"type": "Results", "channel": {"alternatives": [best]}, **span, **flags}))

        for frame in connection:
            require(frame, 1008, "DATA-0000")
            control = json.loads(frame)["type"] if isinstance(frame, str) else ""
            request["bytes"] += 0 if control else len(frame)
            request["controls"] += [control] * bool(control)
            if fault is None and request["bytes"] > 3200:
                fault, words = self._socket_fault(connection, request), self.heard.split()
                connection.send(json.dumps({"type": "SpeechStarted", "channel": [0, 1]}))
                list(self.paced([1, 2], fault, wait))
            reached = min(request["bytes"] // 8000, len(words))  # four words a second
            if not control and fault is not None and query.get("interim_results") == ["true"]:
                result(reached, is_final=False)
            elif control == "CloseStream" or (control == "Finalize" and self.answers_finalize):
                result(reached, is_final=True, from_finalize=control == "Finalize")
                final_s, final_words = request["bytes"] / 32_000, reached
            if control == "CloseStream":
                connection.send(json.dumps({"type": "Metadata"}))
                return


class _Server(ThreadingHTTPServer):
    daemon_threads, request_queue_size = True, 64

    def handle_error(self, *_):
        pass  # a client that hung up


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.provider, self.opened_at = self.server.provider, time.perf_counter()
        self.provider.connections += 1

    def log_message(self, *_):
        pass

    def _whole(self, status, body, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def _fields(self):
        body, kind = self.rfile.read(int(self.headers["Content-Length"])), self.headers["Content-Type"]
        if not kind.startswith("multipart"):
            return json.loads(body) if kind == "application/json" else parse_qs(body.decode())
        fields = {}
        for part in BytesParser(policy=HTTP).parsebytes(f"Content-Type: {kind}\r\n\r\n".encode() + body).iter_parts():
            name, value = part.get_param("name", header="content-disposition"), part.get_payload(decode=True)
            fields[name] = [*fields.pop(name, []), value if part.get_filename() else value.decode()]
        return fields

    def _wait(self):
        self.provider.stall(lambda: select.select([self.connection], [], [], 0)[0])

    def do_GET(self):
        try:
            self.provider.authorize(self.headers)
            require("Upgrade" not in self.headers, 403, "")
            self._whole(200, "{}")
        except Refusal as refusal:
            self._whole(refusal.status, refusal.body)

    def do_POST(self):
        provider, fields = self.provider, self._fields()
        try:
            provider.authorize(self.headers)
            if self.path == "/v1/chat/completions":
                provider.tagged.append(fields)
                content = provider.tagger(fields["messages"][-1]["content"])
                return self._whole(200, json.dumps({"choices": [{"message": {"content": content}}]}))
            provider.requests.append(fields)
            fault = provider.next_fault(self)
            require(fault != "busy", 503, {"detail": "not ready"})
            if fault == "quota":
                raise provider.spent()
            if fault == "garbage":
                return self._whole(200, "<html>Sign in to this network</html>", "text/html")
            kind, parts = provider.answer(urlsplit(self.path), fields)
            parts = list(parts)
        except Refusal as refusal:
            return self._whole(refusal.status, refusal.body)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Transfer-Encoding", "chunked")
        for part in provider.paced(parts, fault, self._wait):
            self._end_headers()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
        self._end_headers()
        self.wfile.write(b"0\r\n\r\n")
        return None

    def _end_headers(self):
        if self._headers_buffer:
            self.end_headers()
