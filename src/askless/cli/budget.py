"""The error budget's flags, which `run` and `replay` share."""

from typing import Annotated

from typer import Option

MaxError = Annotated[
    float | None,
    Option(metavar="SHARE", help="Let this share of the answers be wrong, as in 0.02."),
]
MinPrecision = Annotated[
    float | None, Option(metavar="SHARE", help="The least share of true answers that are right.")
]
MinRecall = Annotated[
    float | None, Option(metavar="SHARE", help="The least share of true items that are found.")
]
Confidence = Annotated[
    float | None, Option(metavar="SHARE", help="How surely those limits hold. [default: 0.95]")
]
