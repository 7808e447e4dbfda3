"""One report, from its models' rows to the bytes of its files. Nothing here touches the disk.

The same steps run spread over a crew for a single report, and within one worker for a group.
"""

import gc
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from reportgen.formats.json import report_json
from reportgen.report.document import Document
from reportgen.report.picture import Picture, font_advice
from reportgen.results.checks import worst
from reportgen.results.comparison import Comparison
from reportgen.runner import pages
from reportgen.runner.groups import Group, folder_names
from reportgen.runner.jobs import JobError, explain
from reportgen.runner.model_job import ModelJob, ModelOutput, ReportOptions, failed, study
from reportgen.runner.outcome import Digest, Progress
from reportgen.runner.pool import Pool
from reportgen.runner.tuning import one_blas_thread


@dataclass(frozen=True)
class ReportJob:
    models: tuple[ModelJob, ...]
    group: Group | None = None


@dataclass
class ReportOutput:
    digest: Digest
    models: dict[str, ModelOutput]  # in the config's order
    json: bytes = b""
    files: dict[str, bytes] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def make_group_report(job: ReportJob) -> ReportOutput:
    gc.collect(1)  # the last group's pages, which the collector's slow pace would let pile up
    here = Pool()
    made = make_report(job, here, here, here, Progress())
    made.models = {name: replace(studied, charts=(), rival=None) for name, studied in made.models.items()}
    return made


def make_report(job: ReportJob, fitters: Pool, drawers: Pool, printer: Pool, progress: Progress) -> ReportOutput:
    brief, heading = job.models[0].brief, job.group.heading if job.group else None
    with one_blas_thread():
        models = _study_all(job.models, fitters, progress)
    digests = tuple(studied.digest for studied in models.values())
    made = ReportOutput(Digest.of(brief.title, worst(digest.verdict for digest in digests), digests), models)
    made.failures += [f'Model "{name}": {studied.failure}' for name, studied in models.items() if studied.failure]
    comparisons = _compare(made) if brief.compared else ()
    stems = dict(zip(models, folder_names(list(models)), strict=True))
    if brief.drawn:
        progress.stage("Drawing and laying out")
        pictures = _add_pages(made, _document(brief, models, comparisons, heading), brief, drawers, printer)
        made.files |= {f"figures/{stems[name]}-{one.key}.png": one.png for name in models for one in pictures[name]}
    made.files |= {f"{stems[name]}.rows.csv": studied.csv for name, studied in models.items() if studied.csv}
    made.json = report_json(brief.title, made.digest.verdict, [m.json for m in models.values()], comparisons, heading)
    if "json" in brief.formats:
        made.files["results.json"] = made.json
    return made


def _study_all(jobs: Sequence[ModelJob], pool: Pool, progress: Progress) -> dict[str, ModelOutput]:
    progress.stage("Fitting and checking", len(jobs))
    found = {}
    for job, future in pool.each(study, jobs):
        error = future.exception()
        found[job.model.spec.name] = failed(job, str(error)) if error else future.result()
        progress.step()
    return {job.model.spec.name: found[job.model.spec.name] for job in jobs}


def _compare(made: ReportOutput) -> tuple[Comparison, ...]:
    from reportgen.analysis.comparison import compare

    try:
        with one_blas_thread():
            return compare([studied.rival for studied in made.models.values()])
    except Exception as error:
        made.failures.append(f"The models could not be compared: {explain(error)}")
        return ()


def _document(
    brief: ReportOptions, models: Mapping[str, ModelOutput], comparisons: Sequence[Comparison], heading: str | None
) -> Document:
    """With blanks for its pictures."""
    from reportgen.report.comparison import comparison_content

    contents = tuple(studied.content for studied in models.values() if studied.content)
    blanks = {name: [pages.blank(chart) for chart in studied.charts] for name, studied in models.items()}
    compared = tuple(comparison_content(comparison, contents) for comparison in comparisons)
    return Document(brief.title, brief.created, brief.style, contents, blanks, compared, heading)


def _add_pages(
    made: ReportOutput, sketch: Document, brief: ReportOptions, drawers: Pool, printer: Pool
) -> dict[str, list[Picture]]:
    """The PDF is laid out while its pictures are still being drawn."""
    layout = printer.submit(pages.lay_out, sketch) if "pdf" in brief.formats else None
    drawings = {
        name: [drawers.submit(pages.draw, chart, brief.style.color) for chart in studied.charts]
        for name, studied in made.models.items()
    }
    pictures = {name: _finished(futures, name, made) for name, futures in drawings.items()}
    document = replace(sketch, pictures=pictures)
    if missing := "".join(picture.missing for picture in document.all_pictures):
        made.warnings.append(font_advice(missing))
    if layout and len(document.all_pictures) < len(sketch.all_pictures):
        layout = printer.submit(pages.lay_out, document)
    pdf = printer.submit(pages.finish_pdf, [picture.png for picture in document.all_pictures]) if layout else None
    if "html" in brief.formats:
        try:
            made.files["report.html"] = printer.submit(pages.html, document).result()
        except JobError as error:
            made.failures.append(f"report.html was not made: {error}")
    if layout and pdf:
        if problem := layout.exception() or pdf.exception():
            made.failures.append(f"report.pdf was not made: {problem}")
        else:
            made.files["report.pdf"], warnings = pdf.result()
            made.warnings += warnings
    return pictures


def _finished(drawings: Sequence[Future[Picture]], model: str, made: ReportOutput) -> list[Picture]:
    errors = [drawing.exception() for drawing in drawings]
    made.failures += [f'Model "{model}": a plot could not be drawn: {error}' for error in errors if error]
    return [drawing.result() for drawing, error in zip(drawings, errors, strict=True) if not error]
