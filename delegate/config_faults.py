"""A fault in the config, in either language. Each carries its key and values from where it was found."""

# ruff: noqa: E501 (a message is easier to find and to translate on one line)

from typing import Any

from delegate.language import Message, Speaker
from resolver.config.yaml_file import ConfigError

OURS = {
    "misplaced": Message(
        ko="{name} 설정은 이 자리에서는 적용되지 않습니다. `delegate:` 아래로 들여써 주세요.",
        en="{name} has no effect here. Indent it under `delegate:`.",
    ),
    "repeated": Message(
        ko="{name!r} 항목이 두 번 적혀 있습니다. 하나로 합쳐 주세요.",
        en="{name!r} is written twice, and only this one counts. Merge them.",
    ),
    "empty": Message(
        ko="{name} 값이 비어 있습니다. 값을 적거나 그 줄을 지워 주세요.",
        en="{name} has no value. Give it one, or remove the line.",
    ),
    "users_only": Message(
        ko="프로젝트에서는 delegate.enabled만 정할 수 있습니다. {name} 설정은 {path} 파일로 옮겨 주세요.",
        en="a project may set only delegate.enabled. Move {name} to {path}.",
    ),
    "no_vendor": Message(
        ko="{name} 모델에는 `vendor` 값이 필요합니다. 다음 가운데 하나를 써 주세요: {vendors}.",
        en="{name} needs a `vendor`. Use one of: {vendors}.",
    ),
    "provider_name": Message(
        ko="제공자 이름으로 쓸 수 없습니다: {name}. 겹치지 않는 한 단어로 지어 주세요. gpt와 gemini의 주소는 `endpoints:`에서 바꿉니다.",
        en="{name} cannot name a provider. Use one word that is not taken; gpt and gemini move under `endpoints:`.",
    ),
    "provider_incomplete": Message(
        ko="{name} 항목에는 `url`과 기본 모델(`default`)이 필요합니다.",
        en="{name} needs a `url` and a `default` model.",
    ),
    "shared_key": Message(
        ko="{other} 키가 {name} 쪽으로 나가게 됩니다. `key`에 다른 변수 이름을 적어 주세요.",
        en="{name} would be sent the key of {other}. Give it a `key` variable of its own.",
    ),
    "relative_path": Message(
        ko="{name}: 모든 프로젝트가 한 예산을 쓰도록, 절대 경로나 ~로 시작하는 경로로 적어 주세요.",
        en="must be an absolute path or start with ~, so that every project shares one budget",
    ),
    "low_rate": Message(
        ko="{name}: 원/달러 환율로는 너무 낮습니다. 1400처럼 구분 기호 없이 적어 주세요.",
        en="is too low for won to the dollar. Write it with no separator, such as 1400",
    ),
    "not_a_variable": Message(
        ko="{name}: DEEPSEEK_API_KEY 같은 변수 이름을 적는 자리입니다. 키 자체는 볼트에 넣어 주세요.",
        en="must name a variable, such as DEEPSEEK_API_KEY. Put the key itself in the vault",
    ),
}

# The YAML reader and pydantic bring their own English.
_KOREAN = {
    "syntax": "YAML 문법에 맞지 않습니다. 들여쓰기는 공백으로 하고, 괄호와 따옴표를 닫았는지 확인해 주세요.",
    "encoding": "인코딩을 읽을 수 없습니다. UTF-8로 저장해 주세요.",
    "too_large": "설정 파일이 너무 크거나 복잡합니다. 내용을 줄여 주세요.",
    "unreadable_file": "읽을 수 없습니다 ({reason}). 읽을 수 있는 파일로 바꾸거나 지워 주세요.",
    "unreadable_value": "{name} 값을 읽을 수 없습니다. 따옴표로 감싸 주세요.",
    "not_a_mapping": "이 자리에는 들여쓴 `이름: 값` 줄이 와야 합니다.",
    "greater_than": "{name}: {gt}보다 커야 합니다.",
    "greater_than_equal": "{name}: {ge} 이상이어야 합니다.",
    "less_than_equal": "{name}: {le} 이하여야 합니다.",
    **dict.fromkeys(("int_parsing", "int_type"), "{name}: 정수로 적어 주세요."),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "{name}: 숫자로 적어 주세요."),
    "decimal_parsing": "{name}: 50000이나 5만원처럼 적어 주세요.",
    **dict.fromkeys(
        ("url_parsing", "url_scheme", "url_type"), "{name}: http:// 또는 https://로 시작하는 주소를 적어 주세요."
    ),
    "date_from_datetime_parsing": "{name}: 2027-06-30처럼 날짜를 적어 주세요.",
    "value_error": "{name}: true 또는 false로 적어 주세요.",  # the switches alone use the guard's validator
}
_ANY_OTHER = "{name}: 값의 형식이 맞지 않습니다."


def own_fault(place: str, key: str, **values: object) -> ConfigError:
    return ConfigError(place, OURS[key].en.format_map(values), key, **values)


def in_korean(fault: ConfigError) -> str:
    say = Speaker("ko")
    values: dict[str, Any] = {"name": "", **fault.values}
    if fault.key in ("unknown_key", "unknown_value"):
        words = say.unknown(fault.key.removeprefix("unknown_"), values["word"], list(values["choices"]))
    else:
        words = say(OURS.get(fault.key) or Message(ko=_KOREAN.get(fault.key, _ANY_OTHER), en=""), **values)
    return f"{fault.place}: {words}"
