"""Every threshold behind a verdict, with its unit and its reason. docs/methods.md explains them."""

# Evidence: the chance that each search raises a fault in a sound model. Together they stay under 5%.
CURVE_LEVEL = 0.005  # shared among the predictors and the shapes tried
INTERACTION_LEVEL = 0.004  # shared among the pairs of predictors
TREND_LEVEL = 0.002
SPREAD_LEVEL = 0.008  # shared among the predictors and the forms tried
SERIAL_LEVEL = 0.007  # one-sided: correlation is nearly always positive
ECHO_LEVEL = 0.003  # shared among the lags
CLUSTER_LEVEL = 0.007
SHAPE_LEVEL = 0.004
RESCALE_LEVEL = 0.02  # lenient, because it is proposed only once another fault is real
HINT_LEVEL = 0.1  # the eye sees it, and the rows cannot settle it
ROWS_ODDS = 0.8  # scales the prior odds against a set of bad rows; for one row it equals a Bonferroni level of 1% to 2%

# Size: below these a fault is real and does not matter.
CURVE_DEPARTURE = 0.2  # root mean square, in residual standard deviations: 4% more error variance
SPREAD_RATIO = 1.8  # widest over narrowest standard deviation: 95% intervals cover about 87% at the wide end
SPREAD_PART_RATIO = 1.3  # the same, for each further column along which the spread changes
SERIAL_CORRELATION = 0.2  # standard errors of smooth predictors are 18% too small
ECHO_CORRELATION = 0.25
DESIGN_EFFECT = 1.5  # variances are this many times too small for a predictor that is constant within clusters
SKEWNESS = 0.75  # one tail of a 95% interval misses about 4% of cases and the other 0.4%
EXCESS_KURTOSIS = 2.0  # a 99% interval misses about twice as often as it says
TWO_BANDS = 0.82  # the share of the errors' variance that one cut explains: 0.64 if normal, 0.75 if uniform
GROSS_DISTANCE = 5.0  # standard deviations: a row this far out is a mistake or a different kind of case
ROWS_VARIANCE_SHARE = 0.005  # of the error variance, which gross rows must add to matter
ROWS_SHIFT = 1.0  # standard errors by which milder rows must move a coefficient
ROWS_INFLATION = 1.1  # or the factor by which they must widen the residual spread
MOST_BAD_ROWS = 0.35  # of the sample: past a third, no subset can claim to be the norm
REMOTE_LEVERAGE = 3.0  # times the typical leverage
DETACHED_GAP = 0.5  # of the range of the other rows: a gap this wide in a predictor leaves the shape across it unknown
SOLE_LEVERAGE = 0.9  # the row supplies nine tenths of what is known in some direction
MANY_LEVELS = 12  # past this a factor is a set of fixed effects, whose single coefficients are not the point
VIF = 10.0  # intervals are over three times as wide as with unrelated predictors

# Warn or fail.
MATERIAL_DEPARTURE = 0.5  # residual standard deviations by which mending a fault moves the predictions
MATERIAL_SHIFT = 2.0  # standard errors: the mended coefficient lies outside the reported interval
MATERIAL_INFLATION = 2.0  # times the residual spread
VISIBLE_SHARE = 0.03  # of the response's spread: in a nearly exact fit, a smaller move is not material at any size
DECISIVE_T = 0.5  # a t statistic must cross the 5% line by moving this far, so that borderline terms do not count

# Below this many residual degrees of freedom, a fault twice the size above is missed more often than not.
FEW_ROWS = 30
