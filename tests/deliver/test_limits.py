"""Servers that limit how many mails, or recipients, they take. The clock is the tests' own, so nothing waits."""

import pytest

TOO_FAST = "421 4.4.2 Message submission rate for this client has exceeded the configured limit"


@pytest.fixture
def limited(mail_server, clock):
    """A server that takes so many mails a minute, and refuses more at one step of the conversation."""

    def start(per_minute, step="MAIL", reply=TOO_FAST):
        async def handle_DATA(server, session, envelope):
            if step == "DATA" and is_over():
                return reply
            times.append(clock.now)
            return await type(inbox).handle_DATA(inbox, server, session, envelope)

        async def handle_MAIL(server, session, envelope, address, options):
            envelope.mail_from = address
            return reply if step == "MAIL" and is_over() else "250 OK"

        async def handle_RCPT(server, session, envelope, address, options):
            if step == "RCPT" and is_over():
                return reply
            return await type(inbox).handle_RCPT(inbox, server, session, envelope, address, options)

        def is_over():
            inbox.turned_away += (over := sum(clock.now - time <= 60 for time in times) >= per_minute)
            return over

        times = []
        inbox = mail_server({hook.__name__: hook for hook in (handle_MAIL, handle_RCPT, handle_DATA)})
        inbox.turned_away = 0
        return inbox

    return start


def test_the_usual_pace_never_meets_exchanges_limit(send, limited, clock):
    inbox, notes = limited(30), []
    assert send(inbox.settings(), 70, notes.append) == [{}] * 70
    assert (len(inbox.mail), inbox.turned_away, clock.now) == (70, 0, 122)
    assert notes == ["Mail waits 61 s. email.smtp.per_minute is 30."] * 2


@pytest.mark.parametrize(
    ("step", "reply"),
    [("MAIL", TOO_FAST), ("RCPT", TOO_FAST), ("RCPT", "451 4.7.500 Server busy"), ("DATA", "454 Throttling failure")],
)
def test_a_lower_limit_is_waited_out_as_often_as_it_comes(send, limited, step, reply):
    inbox, notes = limited(2, step, reply), []
    assert send(inbox.settings(), 13, notes.append) == [{}] * 13
    assert len(inbox.mail) == 13 and reply in notes[0]


def test_every_group_and_the_notice_get_through_a_limit(project, limited):
    inbox = limited(2)
    to = {name: [f"{name}@example.org"] for name in "abcd"}
    done = project.run(project.shops(*"abcde"), by="shop", email=inbox.settings(to=to, on_failure=["it@example.org"]))
    assert inbox.recipients == [f"{name}@example.org" for name in (*"abcd", "it")]
    assert len(done.failures) == 1 and "no recipient" in done.failures[0]


@pytest.mark.parametrize("step", ["MAIL", "RCPT", "DATA"])
@pytest.mark.parametrize(("keys", "bound"), [({}, 180), ({"max_wait": 20}, 20), ({"max_wait": 0}, 0)])
def test_a_limit_that_does_not_lift_is_waited_for_once(send, limited, clock, step, keys, bound):
    refusals = send(limited(0, step).settings(keys), 5)
    assert clock.now == bound and all(TOO_FAST in refused["team@example.org"] for refused in refusals)


def test_once_the_server_is_well_again_its_limit_is_waited_for_again(send, inbox):
    inbox.replies = {"DATA": ["451 busy"] * 3 + ["250 OK", "451 busy", "451 busy"]}
    assert [len(refused) for refused in send(inbox.settings({"max_wait": 3}), 3)] == [1, 0, 0]


def test_a_full_mailbox_gets_no_long_wait(send, inbox, clock):
    inbox.replies = {"b@example.org": ["452 4.2.2 full"] * 99, "c@example.org": ["552 5.2.2 over quota"] * 99}
    [refused] = send(inbox.settings(to=[f"{name}@example.org" for name in "abcd"]))
    assert inbox.recipients == ["a@example.org", "d@example.org"] and clock.now == 7
    assert len(refused) == 2 and "full" in refused["b@example.org"] and "over quota" in refused["c@example.org"]


@pytest.mark.parametrize("reply", ["452 4.5.3 Too many recipients", "552 Too many recipients"])
@pytest.mark.parametrize("counted_by", ["envelope", "session"])
def test_any_number_of_recipients_goes_in_batches(project, mail_server, reply, counted_by):
    async def handle_RCPT(server, session, envelope, address, options):
        counter = vars(envelope if counted_by == "envelope" else session)
        counter["offered"] = counter.get("offered", 0) + 1
        if counter["offered"] > 3:
            return reply if counter["offered"] < 8 else "421 4.7.0 Too many errors"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    inbox, people = mail_server({"handle_RCPT": handle_RCPT}), [f"p{k:02}@example.org" for k in range(50)]
    done = project.run(email=inbox.settings(to=people))
    assert (done.status, done.sent, len(inbox.mail)) == (0, 1, 17) and inbox.recipients == people
