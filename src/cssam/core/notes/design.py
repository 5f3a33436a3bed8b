"""Notes on the design, the features that were tested, and the relabellings."""

from cssam.core.notes import Kind, Level

RESPELLED = Kind("respelled_levels", Level.NOTICE, "Read {spellings}, for {count:#sample}.")
UNASSIGNED = Kind(
    "unassigned_samples",
    Level.NOTICE,
    "Left out {samples:#sample} with no value of {variable}: {samples}.",
    "Samples with no value of {variable} ({samples:#sample}) were excluded.",
)
AS_NUMBER = Kind(
    "covariate_as_number",
    Level.STEP,
    "Adjusted for {variable} as a number. If its values are codes, list it under `categories`.",
    "The tests were adjusted for {variable} as a linear term.",
)
AS_CATEGORIES = Kind(
    "covariate_as_categories",
    Level.STEP,
    "Adjusted for {variable} as {count:#category|categories}.",
    "The tests were adjusted for {variable} ({count:#category|categories}).",
)
INTERACTION_LEFT_OUT = Kind(
    "interaction_left_out",
    Level.NOTICE,
    "Left out the interaction {term}: some combinations of its levels have no sample.",
)
WITHIN_BLOCKS = Kind(
    "within_blocks",
    Level.STEP,
    "Compared samples within {count:#block} of {variable}.",
    "Labels were permuted within each {variable} that had samples on both sides.",
)
BETWEEN_BLOCKS = Kind(
    "between_blocks",
    Level.STEP,
    "Relabelled {count:#block} of {variable} as wholes, since each lies on one side.",
    "The samples of each {variable} that lay on one side were relabelled together.",
)
TEST_LEFT_OUT = Kind(
    "test_left_out",
    Level.CAUTION,
    "Left out {tests} for {contrast}: {problem}. {remedy}",
    "For {contrast}, {tests:#test} could not be fitted ({tests}).",
)

UNTESTED = Kind("untested_features", Level.NOTICE, "Did not test {count:#feature} {reason}.")
MOST_VARIABLE = Kind(
    "most_variable",
    Level.STEP,
    "Tested the {count:#feature} of highest standard deviation.",
    "The {count:#feature} of highest standard deviation were tested.",
)
FILLED = Kind(
    "filled_gaps",
    Level.NOTICE,
    "Filled {count:#missing value} in {features:#feature}, by a fit that ignores the labels.",
    "Missing values were replaced by those of a least-squares fit without the tested term.",
)
LINEAR_SCALE = Kind(
    "linear_scale",
    Level.STEP,
    "Ran the tests on the linear scale.",
    "Expression was tested on the linear scale.",
)
CENTRED = Kind(
    "centred",
    Level.STEP,
    "Centred each sample on the features that do not change.",
    "Each sample was centred on the features that did not change, and residuals were scaled to "
    "a common variance before relabelling.",
)

MATCHED = Kind(
    "matched",
    Level.STEP,
    "Matched the relabellings of the {family} on {conditions}.",
    "For the {family}, relabellings were conditioned on {conditions} (a conditional permutation "
    "test).",
)
ENUMERATED = Kind(
    "enumerated",
    Level.STEP,
    "{contrast}: for the {family}, ran all {count:,} possible relabellings.",
)
UNFITTED_RELABELLINGS = Kind(
    "unfitted_relabellings",
    Level.STEP,
    "{contrast}: left out {count:,} of {total:,} relabellings, in which a group was too small or "
    "its proportions were collinear.",
)
CONFOUNDED = Kind(
    "confounded",
    Level.CAUTION,
    "Confounded: in {contrast}, {conditions} nearly tell each sample's side, so {consequence}.",
    "In {contrast}, the tested term was largely determined by {conditions}, which limits what the "
    "tests of the {family} can show.",
)
FEW_RELABELLINGS = Kind(
    "few_relabellings",
    Level.CAUTION,
    "Few relabellings: {contrast} can be labelled in only {count:,} ways. For the {family}, the "
    "observed one has probability {least_p:.2g}, so no p-value or FDR can be much lower.",
)
