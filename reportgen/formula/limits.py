"""How large a model may be. Each limit is checked before the memory that it guards is taken."""

MAX_LENGTH = 100_000  # characters in one formula or expression
MAX_DEPTH = 32  # brackets, calls and operands inside one another
MAX_COLUMNS = 2_000  # in the design, and so also terms in a formula
MAX_CELLS = 500_000_000  # rows times columns of the design: 4 GB
MAX_EXPANSION = 200_000  # terms formed, repeats included, while multiplying a formula out
MAX_ORDER = 16  # columns multiplied in one term
MAX_MAGNITUDE = 1e60  # of a term's largest value, and its reciprocal the least, so that squares stay in range
MAX_DEGREE = 20  # of a polynomial or a spline's pieces
MAX_SPLINE_DF = 100
MAX_SEASON = 1000  # steps in a cycle
MAX_GROUPINGS = 10  # factors that are absorbed
MAX_GROUP_LEVELS = 5_000_000  # of all the groups together
MAX_COVARIANCES = 28  # variances and correlations of random effects: seven effects for one group
MAX_CROSSED = 4_000  # random effects that are tied to one another through the largest group
