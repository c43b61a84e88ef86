from pathlib import Path

import msgspec
import pytest

from judou import JudouError
from judou_stream.settings import Settings, load_settings


def test_flags_beat_variables_which_beat_the_file(tmp_path):
    file = tmp_path / "judou.toml"
    file.write_text('broker = "file:1"\ngroup = "file"\nthreads = 2\n', "utf-8-sig")
    variables = {
        "JUDOU_BROKER": "env:1",
        "JUDOU_GROUP": "env",
        "JUDOU_DRAFTS": "true",
        "JUDOU_PROTECTED_PHRASES": "甲,乙，丙",
    }
    settings = load_settings(file, variables | {"OTHER": "x"}, {"broker": "flag:1"})
    assert (settings.broker, settings.group, settings.threads, settings.drafts) == ("flag:1", "env", 2, True)
    assert settings.protected_phrases == ("甲", "乙", "丙")


@pytest.mark.parametrize(
    ("text", "variables", "flags", "cause"),
    [
        ("brokr = 'x'", {}, {}, "judou.toml: brokr is not a setting"),
        ("broker = ", {}, {}, "judou.toml: Invalid value"),
        ("", {"JUDOU_BROKR": "x"}, {}, "JUDOU_BROKR is not a setting"),
        ("", {"JUDOU_PORT": "6066"}, {}, "JUDOU_PORT is not a setting"),
        ("", {"JUDOU_THREADS": "many"}, {}, "JUDOU_THREADS: Expected `int`"),
        ("", {"JUDOU_NUMBERS": "Digits"}, {}, "JUDOU_NUMBERS: .*choose from keep, digits"),
        ("", {"JUDOU_DRAFTS": "yes"}, {}, "JUDOU_DRAFTS: .*choose from true, false"),
        ("", {}, {"lookahead_tokens": "0"}, "--lookahead-tokens: Expected `int` >= 1"),
        ("", {}, {"marks": "，"}, "must include 。"),
        ("sentences_topic = 'asr.segments'", {}, {}, "a name of its own"),
        ("sasl_username = 'me'", {}, {}, "go together"),
    ],
)
def test_a_bad_setting_is_named_with_where_it_stood(tmp_path, text, variables, flags, cause):
    (tmp_path / "judou.toml").write_text(text)
    with pytest.raises(JudouError, match=cause):
        load_settings(tmp_path / "judou.toml", variables, flags)


@pytest.mark.parametrize("service", ["JUDOU", "JUDOU_API", "JUDOU_HTTP"])
def test_the_variables_that_kubernetes_sets_for_a_service_are_let_through(service):
    links = {
        "SERVICE_HOST": "10.0.0.11",
        "SERVICE_PORT": "6066",
        "SERVICE_PORT_HTTP": "6066",
        "PORT": "tcp://10.0.0.11:6066",
        "PORT_6066_TCP": "tcp://10.0.0.11:6066",
        "PORT_6066_TCP_PROTO": "tcp",
        "PORT_6066_TCP_PORT": "6066",
        "PORT_6066_TCP_ADDR": "10.0.0.11",
    }
    assert load_settings(None, {f"{service}_{name}": value for name, value in links.items()}, {}) == Settings()


def test_the_password_is_never_printed():
    assert "hunter2" not in repr(Settings(sasl_mechanism="PLAIN", sasl_username="me", sasl_password="hunter2"))


def test_the_sample_file_holds_the_defaults_and_the_manual_lists_every_setting():
    root = Path(__file__).parents[2]
    assert load_settings(root / "config/judou.toml", {}, {}) == Settings()
    manual = (root / "docs/settings.md").read_text("utf-8")
    assert [name for name in Settings.__struct_fields__ if f"`{name}`" not in manual] == []
    numbers = {name: value for name, value in msgspec.structs.asdict(Settings()).items() if type(value) is int}
    assert [name for name, value in numbers.items() if f"| `{name}` | `{value}` |" not in manual] == []
