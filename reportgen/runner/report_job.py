"""One report, from its models' rows to the bytes of its files. Nothing here touches the disk.

The same steps run spread over the workers for a single report, and within one worker for a group.
"""

import gc
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from reportgen.formats.png import draw
from reportgen.formats.writer import Writer
from reportgen.report.document import Document
from reportgen.report.picture import Picture, font_advice
from reportgen.results.checks import worst
from reportgen.results.comparison import Comparison
from reportgen.results.digest import Digest
from reportgen.results.model import ModelResult
from reportgen.runner.groups import Group, folder_names
from reportgen.runner.jobs import explain
from reportgen.runner.model_job import ModelJob, ModelOutput, ReportOptions, failed_model, run_model
from reportgen.runner.outcome import Progress
from reportgen.runner.pool import Pool
from reportgen.runner.tuning import one_blas_thread

if TYPE_CHECKING:
    from reportgen.history.store import RunRecord


@dataclass(frozen=True)
class ReportJob:
    models: tuple[ModelJob, ...]
    group: Group | None = None


@dataclass
class ReportOutput:
    digest: Digest
    document: Document  # with blanks for its pictures
    records: dict[str, "RunRecord"]  # by the model's name
    results: list[ModelResult]  # if they are to be kept
    failures: list[str]
    warnings: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)


def make_group_report(job: ReportJob) -> ReportOutput:
    gc.collect(1)  # the last group's pages, which the collector's slow pace would let pile up
    here = Pool()
    return make_report(job, here, here, here, Progress())


def make_report(job: ReportJob, fitters: Pool, drawers: Pool, printer: Pool, progress: Progress) -> ReportOutput:
    options = job.models[0].options
    models = _run_models(job.models, fitters, progress)
    stems = dict(zip(models, folder_names(list(models)), strict=True))
    output = _gathered(options, models, job.group)
    if options.drawn:
        progress.stage("Drawing and laying out")
    for writer in options.writers:
        if writer.needs_printer:
            printer.submit(writer.lay_out, output.document)  # if this fails, so does `write`, which reports it
    pictures = _drawn(models, options.style.color, drawers, output)
    extracts = {stems[name]: model.extracts for name, model in models.items()}
    _write(options.writers, replace(output.document, pictures=pictures), extracts, printer, output)
    output.files |= {f"figures/{stems[name]}-{one.key}.png": one.png for name in models for one in pictures[name]}
    return output


def _run_models(jobs: Sequence[ModelJob], pool: Pool, progress: Progress) -> dict[str, ModelOutput]:
    progress.stage("Fitting and checking", len(jobs))
    found = {}
    with one_blas_thread():
        for job, future in pool.each(run_model, jobs):
            error = future.exception()
            found[job.model.spec.name] = failed_model(job, str(error)) if error else future.result()
            progress.step()
    return {job.model.spec.name: found[job.model.spec.name] for job in jobs}


def _gathered(options: ReportOptions, models: Mapping[str, ModelOutput], group: Group | None) -> ReportOutput:
    digests = [model.digest for model in models.values()]
    digest = Digest.of(options.title, worst(each.verdict for each in digests), digests)
    failures = [f'Model "{name}": {model.failure}' for name, model in models.items() if model.failure]
    document = Document(
        options.title,
        options.created,
        options.style,
        digest.verdict,
        models=tuple(model.content for model in models.values() if model.content),
        pictures={name: [chart.blank for chart in model.charts] for name, model in models.items()},
        comparisons=_compared(models, failures) if options.compared else (),
        group=group.heading if group else None,
        front=options.front,
    )
    records = {name: model.record for name, model in models.items() if model.record}
    return ReportOutput(digest, document, records, [one.result for one in models.values() if one.result], failures)


def _compared(models: Mapping[str, ModelOutput], failures: list[str]) -> tuple[Comparison, ...]:
    from reportgen.analysis.comparison import compare

    try:
        with one_blas_thread():
            return compare([model.rival for model in models.values()])
    except Exception as error:
        failures.append(f"The models could not be compared: {explain(error)}")
        return ()


def _drawn(models: Mapping[str, ModelOutput], color: str, pool: Pool, output: ReportOutput) -> dict[str, list[Picture]]:
    drawings = [(name, pool.submit(draw, chart, color)) for name, model in models.items() for chart in model.charts]
    pictures: dict[str, list[Picture]] = {name: [] for name in models}
    for name, drawing in drawings:
        if error := drawing.exception():
            output.failures.append(f'Model "{name}": a plot could not be drawn: {error}')
        else:
            pictures[name].append(drawing.result())
    if missing := "".join(picture.missing for some in pictures.values() for picture in some):
        output.warnings.append(font_advice(missing))
    return pictures


def _write(
    writers: Sequence[Writer],
    document: Document,
    extracts: Mapping[str, Mapping[str, object]],
    printer: Pool,
    output: ReportOutput,
) -> None:
    """What needs no printer is made here while that works."""
    jobs = {}
    for writer in sorted(writers, key=lambda writer: not writer.needs_printer):
        own = {stem: each[writer.file] for stem, each in extracts.items()}
        jobs[writer.file] = (printer if writer.needs_printer else Pool()).submit(writer.write, document, own)
    for name, job in ((writer.file, jobs[writer.file]) for writer in writers):
        if error := job.exception():
            output.failures.append(f"{name} was not made: {error}")
        else:
            output.files |= job.result().files
            output.warnings += job.result().warnings
