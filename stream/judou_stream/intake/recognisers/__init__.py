"""One adapter for each recogniser's own messages. docs/recognisers.md lists what each reads."""

from judou_stream.intake.recognisers import (
    alibaba,
    funasr,
    funasr_generate,
    funasr_realtime,
    sherpa_onnx,
    tencent,
    vosk,
    wenet,
    whisper,
)
from judou_stream.intake.recognisers.common import Adapter

ADAPTERS: dict[str, Adapter] = {
    "alibaba": Adapter(alibaba.fits, alibaba.read),
    "funasr": Adapter(funasr.fits, funasr.read),
    "funasr-online": Adapter(funasr.fits_online, funasr.read_online),
    "funasr-python": Adapter(funasr.fits_python, funasr.read_python),
    "funasr-realtime": Adapter(funasr_realtime.fits, funasr_realtime.read),
    "sensevoice": Adapter(funasr_generate.fits, funasr_generate.read),
    "sherpa-onnx": Adapter(sherpa_onnx.fits_online, sherpa_onnx.read_online, may_only_grow=True),
    "sherpa-onnx-offline": Adapter(sherpa_onnx.fits_offline, sherpa_onnx.read_offline),
    "tencent": Adapter(tencent.fits, tencent.read),
    "vosk": Adapter(vosk.fits, vosk.read),
    "wenet": Adapter(wenet.fits, wenet.read),
    "whisper": Adapter(whisper.fits, whisper.read),
}
