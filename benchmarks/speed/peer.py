"""The script that an analyst would write with statsmodels, matplotlib and WeasyPrint: python peer.py CONFIG

It is meant to be a fair rival. It uses closed forms and not a refit per row, bins large plots, and spreads groups
over the cores. Its report is two tables and six plots; it grades nothing and tries no remedy.
"""

import base64
import io
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
import yaml
from matplotlib.figure import Figure
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan
from threadpoolctl import threadpool_limits
from weasyprint import HTML

MOST_POINTS = 20_000
STYLE = "body { font: 10pt sans-serif } img { width: 49% } td, th { padding: 1pt 6pt; text-align: right }"


def picture(title, x, y=None):
    figure = Figure(figsize=(4.5, 3.2))
    axes = figure.add_axes((0.14, 0.12, 0.82, 0.78), title=title)
    if y is None:
        axes.hist(x, bins=40)
    elif len(x) > MOST_POINTS:
        counts, x_edges, y_edges = np.histogram2d(x, y, bins=120)
        axes.pcolormesh(x_edges, y_edges, np.log1p(counts.T), cmap="Blues")
    else:
        axes.plot(x, y, ".", markersize=3)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=130)
    return f'<img alt="{title}" src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'


def section(formula, table):
    response, predictors = formula.split(" ~ ")
    x, y = table[predictors.split(" + ")], table[response]
    design = sm.add_constant(x)
    fit = sm.OLS(y, design).fit()
    fitted, residual, matrix = fit.fittedvalues.to_numpy(), fit.resid.to_numpy(), design.to_numpy()
    leverage = np.einsum("ij,ij->i", matrix @ fit.normalized_cov_params.to_numpy(), matrix)
    standardized = residual / np.sqrt(fit.scale * (1 - leverage))
    scaled = (fitted - fitted.mean()) / fitted.std()
    curved = sm.OLS(y.to_numpy(), np.column_stack([matrix, scaled**2, scaled**3])).fit()
    tests = {
        "R squared": fit.rsquared,
        "RESET, p": curved.compare_f_test(fit)[1],
        "Breusch-Pagan, p": het_breuschpagan(residual, matrix)[1],
        "Jarque-Bera, p": stats.jarque_bera(residual).pvalue,
        "Durbin-Watson": sm.stats.durbin_watson(residual),
        "Largest Cook's distance": (standardized**2 * leverage / (1 - leverage)).max() / matrix.shape[1],
        "Largest VIF": np.linalg.inv(np.atleast_2d(np.corrcoef(x, rowvar=False))).diagonal().max(),
    }
    shares = (np.arange(min(len(y), 2000)) + 0.5) / min(len(y), 2000)
    plots = [
        picture("Observed against fitted", fitted, y),
        picture("Residuals against fitted", fitted, residual),
        picture("Scale and location", fitted, np.sqrt(np.abs(standardized))),
        picture("Normal Q-Q", stats.norm.ppf(shares), np.quantile(np.sort(standardized), shares)),
        picture("Residuals", residual),
        picture("Residuals against leverage", leverage, standardized),
    ]
    coefficients = pd.concat([fit.params, fit.bse, fit.pvalues, fit.conf_int()], axis=1)
    coefficients.columns = ["estimate", "se", "p", "low", "high"]
    tables = [
        frame.to_html(float_format="{:.4g}".format) for frame in (coefficients, pd.Series(tests).to_frame("value"))
    ]
    return "".join([f"<h2>{response}</h2>", *tables, *plots])


def report(formulas, table, folder):
    page = f"<style>{STYLE}</style><h1>Regression report</h1>" + "".join(section(one, table) for one in formulas)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.html").write_text(page)
    HTML(string=page).write_pdf(folder / "report.pdf")


def main(path):
    config = yaml.safe_load(path.read_text())
    table, out = pd.read_csv(path.with_name(config["data"])), path.with_name("peer")
    formulas = [model["formula"] for model in config["models"]]
    if "by" not in config:
        report(formulas, table, out)
        return
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for job in [pool.submit(report, formulas, rows, out / name) for name, rows in table.groupby(config["by"])]:
            job.result()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
