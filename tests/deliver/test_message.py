import email
import email.policy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.core.errors import DeliveryError
from reportgen.deliver.message import Attachment, Message, Recipients, compose

WORDS = ["=?utf-8?q?a=0D=0AReply-To:_b@example.org=0A?=", "=?utf-8?b?CkJjYzogYg==?=", "=", "?", "?=", "utf-8?q?=0AX:"]
MARKS = ["\r", "\n", "\0", "\x1b", "\x85", "\u2028", "\u202e", " ", '"', "\\", ";", ",", "é", "東", "x" * 90]
TEXTS = st.lists(st.sampled_from(WORDS + MARKS), max_size=12).map("".join)


def received(title="Sales", name="Team", address="a@example.org"):
    content = Message(
        f"{title}: Sound", "text", "html", [Attachment(title, " 2026-01-05.pdf", "application/pdf", b"%PDF")]
    )
    mailbox = f"{name} <{address}>"
    raw = compose(content, mailbox, Recipients([mailbox], [mailbox])).as_bytes()
    return email.message_from_bytes(raw, policy=email.policy.default)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS, TEXTS)
def test_no_text_adds_a_header_or_a_part(title, name):
    message = received(title, name)
    assert [part.keys() for part in message.walk()] == [part.keys() for part in received().walk()]
    [attached] = message.iter_attachments()
    assert message["Subject"].isprintable() and message["Subject"].endswith("Sound")
    assert attached.get_filename().isprintable() and attached.get_filename().endswith("2026-01-05.pdf")
    for header in ("From", "To", "Cc"):
        assert [one.addr_spec for one in message[header].addresses] == ["a@example.org"]


@pytest.mark.parametrize("address", ["=?utf-8?q?a=0AX=3A?=@example.org", "a@=?utf-8?q?a=0AX=3A?=", "a\0@example.org"])
def test_an_address_that_holds_an_encoded_word_is_refused(address):
    with pytest.raises(DeliveryError, match="header"):
        received(address=address)
