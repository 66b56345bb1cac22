from string import Formatter

from delegate import messages
from delegate.language import Message

MESSAGES = {name: message for name, message in vars(messages).items() if isinstance(message, Message)}


def blanks(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_both_languages_have_the_same_blanks():
    assert [name for name, message in MESSAGES.items() if blanks(message.ko) != blanks(message.en)] == []
