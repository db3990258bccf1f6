"""What people call the columns of a phenotype file."""

import re

from exprism.engine.data.readers.text.words import bare

_LAB_WORK = (
    "assay|seq|lab|batch|pcr|elisa|ms|array|instrument|machine|extract|analy|geno|scan|plate"
)
BATCH = re.compile(
    rf"(?i:(?=.*(?:{_LAB_WORK}))|(?!.*[a-z][\W_]*run\W*$))"
    r"(?P<qualifier>.*[\W_]|.*[a-z](?=[A-Z]))?"
    r"(?i:(batch|plate|run|chip|slide|flowcell|site|centre|center|cohort)[\W_]*(id|no|number)?)\W*"
)
"""For a whole title, such as `plate`, `Run no.`, `assay_batch` or `AssayBatch`. A `mile_run` is no
laboratory's run."""

_OCCASION = (
    r"(exam(ination)?|visit|baseline|(blood)?(draw|sampl(e|ing)|collection)|measurement|entry"
    r"|enroll?ment|recruitment|inclusion|interview|assessment|screening|survey|study|scan|mri"
    r"|test(ing)?|biopsy|sacrifice|current)\d?"
)
_AGE = re.compile(
    rf"(sex(x|by)?|{_OCCASION})?age((at)?{_OCCASION})?((in)?(y|yrs?|years?|months?|weeks?|days?))?"
    r"(\d|sq(r|uared?)?|cubed)?((x|by)?sex)?|birthy(ea)?r|yearofbirth|yob"
)
_SERIAL = re.compile(r"(sample|subject|participant|lab|tube|dna|record)(id|no|num(ber)?)|barcode")
_AFFECTION = re.compile(r"aff(ect\w*)?|status|disease(status)?|case(control)?|pheno(type)?\d*")


def names_age(title: str) -> bool:
    """The age when measured, or a term made of it. An age at onset or at menarche is a trait."""
    return _AGE.fullmatch(bare(title)) is not None


def names_serial_number(title: str) -> bool:
    """Whether the title stands over numbers that identify, and measure nothing."""
    return _SERIAL.fullmatch(bare(title)) is not None


def names_affection(title: str) -> bool:
    """Whether the title stands over an affection status."""
    return _AFFECTION.fullmatch(bare(title)) is not None
