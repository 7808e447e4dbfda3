"""Who gets which mail in a run, and what is said when they do not."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from email.message import EmailMessage

from reportgen.batch.index import Overview
from reportgen.batch.report import Made
from reportgen.config.settings import Email, Style
from reportgen.deliver.files import write_files
from reportgen.deliver.ledger import Ledger
from reportgen.deliver.message import Letter, Section, compose, mailbox, report_letter
from reportgen.deliver.smtp import Server
from reportgen.errors import DeliveryError
from reportgen.outcome import Digest, Outcome, Progress
from reportgen.render.document import Finding
from reportgen.results import SEVERITY
from reportgen.session import Plan
from reportgen.wording import count, listed, number

_FAILURES_IN_NOTICE = 50


class Post:
    """Each sending method raises DeliveryError for those whom it did not reach, after serving all the others."""

    def __init__(self, plan: Plan, email: Email, outcome: Outcome, progress: Progress) -> None:
        self._plan, self._email, self._outcome, self._progress = plan, email, outcome, progress
        self._ledger = Ledger(plan)
        self._server = Server(email.smtp)
        if not email.preview:
            self._ledger.begun()

    def send_report(self, digest: Digest, made: Made, heading: str | None) -> None:
        email, config = self._email, self._plan.config
        to = email.to
        if isinstance(to, Mapping):
            if digest.group is None or digest.group not in to:
                raise DeliveryError("Not mailed: email.to has no recipient for this group. Add one, or [] for no mail.")
            if not (to := to[digest.group]):
                return
        title = f"{config.title} ({heading})" if heading else config.title
        contents = [studied.content for studied in made.models.values() if studied.content]
        letter = report_letter(title, digest.standing, self._plan.created, contents, made.files)
        if all(model.verdict == "error" for model in digest.models):
            self._progress.note(f"Not mailed, as no model could be fitted: {title}")
        else:
            self._send(letter, digest, to, email.cc, email.bcc)

    def send_overview(self, overview: Overview) -> None:
        title, sections = f"{self._plan.config.title} (overview)", [Section("Worst first", overview.findings)]
        letter = Letter(title, overview.tally, self._plan.created, sections, overview.files)
        self._send(letter, overview.digest, self._email.overview_to)

    def settle(self) -> None:
        """The run ended without failure."""
        self._ledger.finished()

    def close(self) -> None:
        self._server.close()
        self._ledger.close()

    def _send(
        self, letter: Letter, digest: Digest, to: Sequence[str], cc: Sequence[str] = (), bcc: Sequence[str] = ()
    ) -> None:
        addresses = _addresses([*to, *cc, *bcc])
        if not addresses or not (addresses := self._due(letter.title, digest, addresses)):
            return
        if "pdf" in self._plan.config.output.formats and not any(name.endswith(".pdf") for name in letter.files):
            raise DeliveryError("Not mailed, as its PDF was not made.")
        message = compose(letter, self._plan.config.style, self._email.sender, to, cc)
        encoded = message.as_bytes()
        if (megabytes := len(encoded) / 1e6) > self._email.max_mb:
            raise DeliveryError(
                f"Not mailed: its size is {number(megabytes)} MB, over the limit of {number(self._email.max_mb)} MB. "
                "Raise email.max_mb, or put fewer models in the report."
            )
        if self._email.preview:
            folder = self._plan.folder / digest.dir
            write_files(folder, {"preview.eml": encoded})
            self._progress.note(f"Wrote {folder / 'preview.eml'}, which would go to {listed(addresses)}")
            return
        reached: list[str] = []

        def accepted(taken: list[str]) -> None:
            self._outcome.sent += not reached
            reached.extend(taken)
            self._progress.note(f"Mailed {letter.title} to {listed(taken)}")
            self._ledger.delivered(digest.group, taken, digest.fingerprint)

        _transmit(self._server, message, addresses, accepted)

    def _due(self, title: str, digest: Digest, addresses: list[str]) -> list[str]:
        when, ledger = self._email.when, self._ledger
        if when == "changed" and not self._plan.resend:
            # The history shows a change only once, so it is owed to each recipient until they have it.
            if digest.changed:
                ledger.owe(digest.group, addresses)
            addresses = [address for address in addresses if ledger.is_owed(digest.group, address)]
        if not addresses or (when in ("warn", "fail") and SEVERITY[digest.verdict] < SEVERITY[when]):
            self._progress.note(f"Not mailed, as email.when is {when}: {title}")
            return []
        if self._plan.resend or self._email.preview:
            return addresses
        if served := [address for address in addresses if ledger.has(digest.group, address, digest.fingerprint)]:
            ledger.served(digest.group, served)
            self._progress.note(f"Already mailed {title} to {listed(served)}; --resend sends it again")
        return [address for address in addresses if address not in served]


def send_notice(plan: Plan, email: Email, failures: Sequence[str], progress: Progress) -> None:
    """Tell the owner that the run failed."""
    addresses = _addresses(email.on_failure)
    if email.preview:
        progress.note(f"A notice of the failure would go to {listed(addresses)}")
        return
    findings = [Finding("", failure) for failure in failures[:_FAILURES_IN_NOTICE]]
    if more := len(failures[_FAILURES_IN_NOTICE:]):
        findings.append(Finding("", f"The run's log has {more:,} more."))
    section = Section(f"{count(len(failures), 'failure')} in {plan.path or plan.config.title}", findings)
    letter = Letter(plan.config.title, "The run failed", plan.created, [section], {})
    message = compose(letter, Style(), email.sender, email.on_failure)  # the config's own style may be what failed
    with closing(Server(email.smtp)) as server:
        _transmit(server, message, addresses, lambda taken: progress.note(f"Mailed a notice to {listed(taken)}"))


def _addresses(mailboxes: Sequence[str]) -> list[str]:
    return list({address.lower(): address for address in (mailbox(text).addr_spec for text in mailboxes)}.values())


def _transmit(
    server: Server, message: EmailMessage, addresses: list[str], accepted: Callable[[list[str]], None]
) -> None:
    by_reason: dict[str, list[str]] = {}
    for address, reason in server.send(message, addresses, accepted).items():
        by_reason.setdefault(reason, []).append(address)
    if by_reason:
        raise DeliveryError("\n".join(f"Not mailed to {', '.join(them)}. {why}" for why, them in by_reason.items()))
