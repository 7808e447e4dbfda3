import email
import hashlib
import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import reportgen

DAY = 86_400
LOGIN = {"user": "reports", "password": "right-secret"}


def test_a_mail_has_the_verdict_the_findings_and_the_pdf(project, inbox):
    people = {"to": ["Müller, José <jose@example.org>"], "cc": ["c@example.org"], "bcc": ["hidden@example.org"]}
    done = project.run(title="Qualität <Q1>/東京", formats=["pdf"], email=inbox.settings(**people))
    [(_, message)] = inbox.mail
    assert done.sent == 1 and inbox.recipients == ["c@example.org", "hidden@example.org", "jose@example.org"]
    assert message["Subject"] == "Qualität <Q1>/東京: Firm answer" and "hidden@" not in message.as_string()
    assert [address.display_name for address in message["To"].addresses] == ["Müller, José"]
    plain, html = (message.get_body([kind]).get_content() for kind in ("plain", "html"))
    [answer] = done.to_dict()["models"][0]["answers"]
    sentence = f"On average, y is {answer['estimate']:.2f} higher for each extra unit of x"
    assert sentence in plain and sentence in html and "<Q1>" not in html
    [attached] = message.iter_attachments()
    assert attached.get_content() == (project.out / "report.pdf").read_bytes()
    assert attached.get_filename().startswith("Qualität Q1 東京 20") and attached.get_filename().endswith(".pdf")


@pytest.mark.parametrize(("attach", "kinds"), [(["xlsx", "docx"], ["docx", "xlsx"]), ([], [])])
def test_the_formats_that_are_named_are_attached_and_no_other(project, inbox, attach, kinds):
    project.run(formats=["html", "docx", "xlsx"], email=inbox.settings(attach=attach))
    [(_, message)] = inbox.mail
    attached = {part.get_filename().rpartition(".")[2]: part.get_content() for part in message.iter_attachments()}
    assert attached == {kind: next(project.out.glob(f"*.{kind}")).read_bytes() for kind in kinds}
    assert ("is attached" in message.get_body(["plain"]).get_content()) == bool(kinds)


def test_a_format_that_is_not_made_cannot_be_attached(project, inbox):
    with pytest.raises(reportgen.ConfigError, match="docx"):
        project.run(formats=["html"], email=inbox.settings(attach=["docx"]))


@pytest.mark.parametrize(("security", "option"), [("starttls", "tls_context"), ("tls", "ssl_context")])
def test_the_password_goes_only_to_a_verified_server(project, mail_server, certificate, monkeypatch, security, option):
    inbox = mail_server(**{option: certificate[0]})
    settings = inbox.settings(LOGIN | {"security": security})
    assert "not trusted" in project.run(email=settings).failures[0] and not inbox.logins
    monkeypatch.setenv("SSL_CERT_FILE", certificate[1])
    other_name = inbox.settings(LOGIN | {"security": security, "host": "localhost"})
    assert "not trusted" in project.run(email=other_name).failures[0] and not inbox.logins
    assert project.run(email=settings).sent == 1 and inbox.logins == ["right-secret"]


def test_a_fit_that_could_not_be_checked_is_never_mailed_as_sound(project, inbox):
    frame = project.shops("a").assign(y=lambda frame: 2 * frame.x)
    project.run(frame, by="shop", email=inbox.settings(overview_to=["hq@example.org"]))
    assert [mail["Subject"].rpartition(": ")[2] for _, mail in inbox.mail] == ["Could not be checked", "1 not checked"]
    assert not any("sound" in mail.get_body(["plain"]).get_content().lower() for _, mail in inbox.mail)


def test_there_is_no_downgrade(project, inbox):
    done = project.run(email=inbox.settings(LOGIN | {"security": "starttls"}))
    assert "STARTTLS" in done.failures[0] and not inbox.logins and not inbox.mail


def test_a_wrong_password_is_not_tried_for_every_group_nor_shown(project, inbox):
    settings = inbox.settings(LOGIN | {"password": "wrong-secret"})
    done = project.run(project.shops("a", "b", "c"), by="shop", email=settings)
    assert len(done.failures) == 3 and "wrong-secret" not in str(done.failures)
    assert 1 <= len(inbox.logins) <= 2  # once for each mechanism


def test_only_temporary_errors_are_tried_again(project, inbox):
    inbox.replies = {"late@example.org": ["450 later"] * 2, "no@example.org": ["550 no"]}
    done = project.run(email=inbox.settings(to=["a@example.org", "late@example.org", "no@example.org"]))
    assert inbox.recipients == ["a@example.org", "late@example.org"] and done.sent == 1
    assert done.status == 1 and "no@example.org" in done.failures[0] and "late@" not in done.failures[0]
    inbox.replies = {"team@example.org": ["452 4.2.2 full"] * 9}
    assert "452 4.2.2 full" in project.run(email=inbox.settings()).failures[0]
    assert len(inbox.replies["team@example.org"]) == 5


def test_a_server_that_hangs_up_midway_still_reaches_everyone(project, inbox):
    inbox.replies = {"b@example.org": ["421 closing"]}
    to = ["a@example.org", "b@example.org", "c@example.org"]
    assert project.run(email=inbox.settings(to=to)).status == 0 and inbox.recipients == to


def test_silence_after_the_mail_is_not_answered_with_a_second_copy(project, inbox):
    inbox.replies = {"team@example.org": [inbox.SILENCE], "DATA": [inbox.SILENCE]}  # only the first is tried again
    done = project.run(email=inbox.settings({"timeout": 2}))
    assert len(inbox.mail) == 1 and "may or may not" in done.failures[0]


@pytest.mark.parametrize("ending", ["hang up", "garbled"])
def test_a_mail_that_may_have_arrived_is_not_tried_again(project, inbox, ending):
    inbox.replies = {"team@example.org": [inbox.HANG_UP], "DATA": [ending] * 8}  # the first is before the mail
    done = project.run(email=inbox.settings(on_failure=["owner@example.org"]))
    assert inbox.recipients == ["owner@example.org", "team@example.org"] and "may or may not" in done.failures[0]


@pytest.mark.parametrize(("rest", "sent"), [(600, 0), (0, 2)])
def test_a_server_that_was_down_is_tried_again_after_a_rest(project, inbox, monkeypatch, rest, sent):
    monkeypatch.setattr("reportgen.deliver.smtp.REST", rest)
    inbox.replies = {"AUTH": ["454 not now"] * 8}  # four tries of two mechanisms
    settings = inbox.settings(LOGIN | {"max_wait": 7})
    assert project.run(project.shops("a", "b", "c"), by="shop", email=settings).sent == sent


def test_an_address_that_the_server_cannot_spell_spares_the_rest(project, mail_server):
    inbox = mail_server(enable_SMTPUTF8=False)
    done = project.run(email=inbox.settings(to=["zoë@example.org", "a@example.org"]))
    assert inbox.recipients == ["a@example.org"] and "zoë@example.org" in done.failures[0]


def test_a_rerun_sends_only_what_failed_even_on_a_later_day(project, inbox, monkeypatch):
    def run_on(day, frame=None):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(day * DAY))
        inbox.mail.clear()
        output = {"dir": "out/{date}", "formats": ["json"]}
        project.run(frame, output=output, email=inbox.settings(to=["a@example.org", "b@example.org"]))
        return [address[0] for address in inbox.recipients]

    inbox.replies = {"b@example.org": ["550 full"]}
    assert [run_on(1), run_on(2), run_on(2), run_on(9)] == [["a"], ["b"], [], ["a", "b"]]
    assert run_on(9, project.line(seed=1)) == ["a", "b"]
    assert reportgen.run(project.config).sent == 0 and reportgen.run(project.config, resend=True).sent == 1
    assert (project.out / "1970-01-10/results.json").exists()


def test_an_address_that_always_fails_holds_back_nobodys_mail(project, inbox, on_day):
    sent = []
    for day in (1, 1, 2, 3, 3, 10):
        on_day(day)
        sent.append(project.run(email=inbox.settings(to=["a@example.org", "gone@example.org"])).sent)
    assert sent == [1, 0, 1, 1, 0, 1]


@pytest.mark.parametrize(("when", "nights"), [("always", 3), ("changed", 1)])
@pytest.mark.parametrize("fault", ["no fit", "refused", "full", "no recipient", "overview"])
def test_one_groups_lasting_fault_neither_stops_nor_doubles_anothers_mail(project, inbox, on_day, fault, when, nights):
    address = {"refused": "gone@example.org", "full": "full@example.org"}.get(fault, "b@example.org")
    to = {"a": ["a@example.org"]} | ({} if fault == "no recipient" else {"b": [address]})
    settings = inbox.settings(to=to, when=when, overview_to=["gone@example.org"] if fault == "overview" else [])
    inbox.replies = {"full@example.org": ["452 full"] * 99}
    frame = project.shops("a", "b")[: 61 if fault == "no fit" else None]
    for day in (1, 2, 3):
        on_day(day)
        assert project.run(frame, by="shop", history="history", email=settings).status == 1
    assert inbox.recipients.count("a@example.org") == nights


def test_after_the_server_failed_a_later_days_rerun_mails_only_the_rest(project, inbox, on_day):
    settings = inbox.settings({"max_wait": 7}, to={name: [f"{name}@example.org"] for name in "ab"})
    inbox.replies = {"DATA": ["451 busy"] * 4}
    sent = []
    for day in (1, 2, 3):
        on_day(day)
        sent.append(project.run(project.shops("a", "b"), by="shop", email=settings).sent)
    assert sent == [1, 1, 2] and inbox.recipients == ["a@example.org"] * 2 + ["b@example.org"] * 2


def test_the_first_releases_delivery_log_is_still_read(project, inbox, on_day):
    on_day(1)
    fingerprint = project.run(project.shops("a"), by="shop").groups[0].fingerprint
    key = hashlib.sha256(b'["../config.yaml", "a", "a@example.org"]').hexdigest()
    with closing(sqlite3.connect(project.out / ".reportgen-deliveries")) as log:
        log.executescript(f"""
            CREATE TABLE sent (recipient TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, day TEXT NOT NULL);
            CREATE TABLE owed (recipient TEXT PRIMARY KEY);
            CREATE TABLE unfinished (report TEXT PRIMARY KEY);
            INSERT INTO sent VALUES ('{key}', '{fingerprint}', '1970-01-02');
            INSERT INTO unfinished VALUES ('../config.yaml');
        """)
    on_day(2)
    project.run(project.shops("a"), by="shop", email=inbox.settings(to=["a@example.org", "b@example.org"]))
    assert inbox.recipients == ["b@example.org"]


def test_a_change_is_mailed_once_and_is_not_lost_to_a_failure(project, inbox):
    def sent(slope):
        return project.run(project.line(slope), history="history", email=inbox.settings(when="changed")).sent

    assert [sent(2), sent(2.01)] == [1, 0]
    inbox.replies = {"DATA": ["554 no"]}
    assert [sent(5), sent(5), sent(5.01)] == [0, 1, 0]


def test_a_look_with_no_mail_does_not_use_up_a_change(project, inbox):
    settings = inbox.settings(when="changed")
    project.run(history="history", email=settings)
    config = project.write(project.line(5), history="history", email=settings)
    assert [reportgen.run(config, email=mail).sent for mail in (False, True, True)] == [0, 1, 0]


def test_a_preview_of_other_rows_causes_no_mail(project, inbox):
    def sent(slope, **keys):
        return project.run(project.line(slope), history="h", email=inbox.settings(when="changed", **keys)).sent

    assert [sent(2), sent(9, preview=True), sent(2.01)] == [1, 0, 0]


def test_whoever_missed_a_change_reads_it_in_their_next_mail(project, inbox, on_day):
    settings = inbox.settings(when="changed", to=["a@example.org", "b@example.org"])
    for day, slope in ((1, 2), (8, 5), (15, 5.01)):
        on_day(day)
        inbox.mail.clear()
        inbox.replies = {"b@example.org": ["550 full"] * (day == 8)}
        project.run(project.line(slope), history="history", email=settings)
    [(to, message)] = inbox.mail
    assert to == ["b@example.org"] and "The coefficient of x rose" in message.get_body(["plain"]).get_content()


def test_when_holds_back_sound_reports(project, inbox):
    settings = inbox.settings(when="fail")
    assert [project.run(project.line(curve=curve), email=settings).sent for curve in (0, 2)] == [0, 1]


def test_each_group_goes_to_its_own_people_and_the_overview_to_head_office(project, inbox):
    frame = pd.concat([project.shops("acme", "zenith", "orphan", "quiet"), project.line(rows=1).assign(shop="tiny")])
    to = {"acme": ["one@example.org"], "zenith": ["two@example.org"], "tiny": ["three@example.org"], "quiet": []}
    settings = inbox.settings(to=to, cc=["cc@example.org"], overview_to=["hq@example.org"])
    done = project.run(frame, by="shop", formats=["html", "json"], email=settings)
    mail = {to[0]: message for to, message in inbox.mail}
    assert sorted(mail) == ["hq@example.org", "one@example.org", "two@example.org"] and done.sent == 3
    assert len(done.failures) == 2 and any(
        "orphan" in failure and "no recipient" in failure for failure in done.failures
    )
    text = "".join(str(part.get_content()) for part in mail["one@example.org"].walk() if not part.is_multipart())
    assert "acme" in text and not any(word in text for word in ("zenith", "orphan", "two@example.org"))
    overview = mail["hq@example.org"].get_body(["plain"]).get_content()
    assert "× tiny: Verdict Failed." in overview and "5 groups: 1 failed, 4 firm." in overview
    assert re.search("orphan: .* Verdict Firm. Its mail did not reach", overview)
    assert not any(b"example.org" in path.read_bytes() for path in project.out.rglob("*") if path.is_file())


def test_a_stopped_batch_is_taken_up_with_no_mail_doubled(project, inbox):
    names = ["a", "b", "c"]
    to = {name: [f"{name}@example.org"] for name in names}
    with project.midway(inbox, frame=project.shops(*names), email={"to": to}) as run:
        run.terminate()  # the server has the first mail, and has not yet said so
        inbox.speak.set()
        run.wait()
    assert len(inbox.mail) == 1 and reportgen.run(project.config).status == 0
    assert inbox.recipients == sorted(f"{name}@example.org" for name in names)


def test_no_password_reaches_a_file_a_log_or_a_notice(project, inbox):
    inbox.replies = {"team@example.org": ["550 right-secret may not send"]}
    settings = inbox.settings(LOGIN, on_failure=["owner@example.org"])
    unreadable = {"url": "nodriver://reports:right-secret@localhost/shop", "sql": "select 1"}
    logs = [
        project.command("run", project.write(formats=["html", "json"], history="out", email=settings, **keys))
        for keys in ({}, {"data": unreadable})
    ]
    assert [log.returncode for log in logs] == [1, 2] and inbox.recipients == ["owner@example.org"] * 2
    said = [log.stdout + log.stderr for log in logs] + [mail.get_body().get_content() for _, mail in inbox.mail]
    assert not any("right-secret" in text for text in said)
    assert not any(b"right-secret" in path.read_bytes() for path in project.out.rglob("*") if path.is_file())


def test_a_mail_over_the_limit_is_refused_by_size(project, inbox):
    done = project.run(email=inbox.settings(max_mb=0.001))
    assert not inbox.mail and "email.max_mb" in done.failures[0] and (project.out / "results.json").exists()


def test_no_old_preview_stays_when_nothing_would_be_sent(project, inbox):
    project.run(email=inbox.settings(preview=True))
    assert (project.out / "preview.eml").exists()
    project.run(email=inbox.settings(preview=True, when="fail"))
    assert not (project.out / "preview.eml").exists()


def test_a_preview_sends_nothing_and_does_not_count_as_sent(project, inbox):
    assert project.run(email=inbox.settings(preview=True)).sent == 0 and not inbox.mail
    assert email.message_from_bytes((project.out / "preview.eml").read_bytes())["To"] == "team@example.org"
    assert project.run(email=inbox.settings()).sent == 1


def test_the_owner_hears_of_a_failure(project, inbox):
    settings = inbox.settings(on_failure=["owner@example.org"])
    project.run(email=settings)
    assert inbox.recipients == ["team@example.org"]
    with pytest.raises(reportgen.DataError):
        project.run(data={"path": "data.csv", "expect": {"min_rows": 500}}, email=settings)
    project.run(email=settings | {"to": ["gone@example.org"]})
    notices = [message.get_body(["plain"]).get_content() for to, message in inbox.mail if to == ["owner@example.org"]]
    assert len(notices) == 2 and "500" in notices[0] and "gone@example.org" in notices[1]
