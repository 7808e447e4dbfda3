"""A run's mails: whom each is for, what it says, and which files go with it."""

from collections.abc import Mapping, Sequence

from reportgen.config.settings import Config, Email, Style
from reportgen.core.errors import DeliveryError
from reportgen.core.wording import listed
from reportgen.deliver.ledger import Ledger
from reportgen.deliver.message import Attachment, Message, Recipients
from reportgen.deliver.post import Post, send_notice
from reportgen.formats.mail import mail_html, mail_text
from reportgen.formats.writer import writers
from reportgen.report.letter import Letter, failure_letter, overview_letter, report_letter
from reportgen.report.overview import Overview
from reportgen.results.digest import Digest
from reportgen.runner.invocation import Invocation
from reportgen.runner.outcome import Outcome, Progress
from reportgen.runner.report_job import ReportOutput


def open_post(invocation: Invocation, email: Email, outcome: Outcome) -> Post:
    folder = invocation.lasting_folder
    ledger = Ledger(folder, invocation.name_within(folder), invocation.created.date(), invocation.rerun_since)
    return Post(email, ledger, outcome.progress.note, outcome.count_mail, resend=invocation.resend)


def mail_report(post: Post, invocation: Invocation, digest: Digest, output: ReportOutput, progress: Progress) -> None:
    to = post.email.to
    if isinstance(to, Mapping):
        if digest.group is None or digest.group not in to:
            raise DeliveryError("Not mailed: email.to has no recipient for this group. Add one, or [] for no mail.")
        if not (to := to[digest.group]):
            return
    letter = report_letter(output.document, digest.ruling)
    if all(model.verdict == "error" for model in digest.models):
        progress.note(f"Not mailed, as no model could be fitted: {letter.title}")
    else:
        _mail(post, invocation, letter, digest, Recipients(to, post.email.cc, post.email.bcc), output.files)


def mail_overview(post: Post, invocation: Invocation, overview: Overview, files: Mapping[str, bytes]) -> None:
    digest = Digest.of(overview.title, overview.verdict, overview.groups)
    _mail(post, invocation, overview_letter(overview), digest, Recipients(post.email.overview_to), files)


def mail_failures(invocation: Invocation, email: Email, failures: Sequence[str], progress: Progress) -> None:
    if email.preview:
        progress.note(f"A notice of the failure would go to {listed(Recipients(email.on_failure).addresses)}")
        return
    title = invocation.config.title
    letter = failure_letter(title, invocation.created, str(invocation.path or title), failures)
    send_notice(email, _message(letter, Style(), []), progress.note)  # the config's own style may be what failed


def _mail(
    post: Post, invocation: Invocation, letter: Letter, digest: Digest, to: Recipients, files: Mapping[str, bytes]
) -> None:
    def content() -> Message:
        return _message(
            letter, invocation.config.style, _attachments(letter, files, invocation.config, overview=not digest.models)
        )

    post.send(letter.title, digest, to, content, invocation.folder / digest.dir)


def _message(letter: Letter, style: Style, attachments: Sequence[Attachment]) -> Message:
    text, html = mail_text(letter, attached=bool(attachments)), mail_html(letter, style, attached=bool(attachments))
    return Message(f"{letter.title}: {letter.verdict}", text, html, attachments)


def _attachments(letter: Letter, files: Mapping[str, bytes], config: Config, *, overview: bool) -> list[Attachment]:
    """A format that is chosen holds the mail back if it was not made."""
    asked = config.email.attach if config.email else None
    offered = [writer for writer in writers(config.output.formats) if not overview or writer.in_overview != "never"]
    chosen = [
        writer for writer in offered if (writer.attached == "always" if asked is None else writer in writers(asked))
    ]
    attachments = []
    for writer in chosen or [writer for writer in writers() if writer.attached == "if no other" and asked != ()]:
        made = [content for name, content in files.items() if name.endswith(writer.suffix)]
        if chosen and not made:
            raise DeliveryError(f"Not mailed, as its {writer.suffix[1:].upper()} was not made.")
        ending = f" {letter.created:%Y-%m-%d}{writer.suffix}"
        attachments += [Attachment(letter.title, ending, writer.media_type, content) for content in made]
    return attachments
