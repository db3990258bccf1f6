"""What the names of a sample sheet's columns, and their labels, say of them."""

import re
from collections.abc import Collection


class _Words:
    """Tells whether a text has a pattern, in any letter case and with _ and . read as spaces."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern, re.IGNORECASE)

    def count(self, text: str) -> int:
        return len(self._pattern.findall(re.sub(r"[_.]", " ", text)))

    def __call__(self, text: str) -> bool:
        return self.count(text) > 0


def _whole(words: str) -> str:
    return rf"(?<![a-z])(?:{words})(?![a-z])"


def name_part(words: str) -> str:
    """A pattern for words of a column's name, where a capital may start a new one: "SeqRun"."""
    capital = "(?-i:(?<=[a-z])(?=[A-Z]))"
    return rf"(?:(?<![a-z])|{capital})(?:{words})(?:(?![a-z])|{capital})"


names_treatment = _Words(
    r"variety|condition|treat|(?<!age )group|compound|drug|genotype|strain|disease|diagnosis|dose"
    r"|infect|stimul|exposure|phenotype|dosage|^conc(?:entration)?\b|"
    + name_part("class|diet|agent|arm|s[ih]rna")
)
names_state = _Words(name_part("status|state|outcome|response|type|cohort"))
"""What a study compares if it has no treatment."""
names_status = _Words(r"^(?:(?:clinical|case|patient) ?)?(?:status|outcome|response)$")
"""The state of the subjects that a study is about, as a marital status is not."""
names_intervention = _Words(r"treat|exposure|drug|dose|dosage|mg\W?kg")
names_context = _Words(
    r"tissue|cell.?type|stage|time|background|"
    + name_part("days?|hours?|weeks?|months?|visit|[hd]pi")
)
"""What a study compares, or crosses with its treatment."""
names_attribute = _Words(
    r"ethnic|ancestry|blood.?(?:group|type)|menopaus|smok|alcohol|education|weight|storage|"
    r"isch(?:a)?emic.?time|post.?mortem|(?:disease|illness).?duration|"
    r"(?:age|sex|gender).?(?:group|class)|" + name_part("race|abo|bmi|mg|mass")
)
"""What is noted of a subject or a specimen, and seldom varied on purpose."""
names_modifier = _Words(
    r"region|temperature|fraction|segment|season|oxygen|medium|"
    + name_part("organ|area|zone|age|temp|light|ph")
)
"""What a study may vary on purpose, in more than two levels, beside its treatment."""
_HANDLING = "harvest|collect|sacrific|necropsy|dissect|experiment|exp|assay|measure"
names_handling_day = _Words(rf"(?:{_HANDLING})\w* ?day|day of (?:{_HANDLING})")
"""The day of a time course or, if the days are only numbered in turn, a batch."""
_DOSE = "dose|dosage|concentration|" + name_part("conc")
names_dose = _Words(_DOSE)
names_amount = _Words(rf"{_DOSE}|time|duration|" + name_part("hours?|days?|weeks?|[hd]pi"))
"""A dose or a time."""
names_yield = _Words(
    r"(?<![a-z])(?:c?[rd]na|library|lib|qubit|nanodrop)\W*conc|^conc.*\Wng ?/ ?[uµμ]l"
)
"""How much nucleic acid a sample gave: a concentration, but no dose."""
names_stage = _Words(r"stage")
names_cell_line = _Words(r"cell.?line")
names_date = _Words(name_part("date"))
names_sex = _Words(name_part("sex|gender"))
names_individual = _Words(
    r"^(?:animal|mouse|rat|fish|subject|donor|patient|individual)[\W_]*(?:id|no|nr|num|number)?\W*$"
)
"""A subject that has one sex, as a litter or a family has not."""
names_batch = _Words(
    r"batch|replicate|flow.?cell|extraction|isolation|processing|sequencing|technician"
    r"|(?:library|seq|hyb\w*|scan|read) (?:day|time|group)|"
    + name_part("array|dye|(?:bio|tech)?rep|block|lane|run|plate|slide|chip|date|operator|prep|kit")
    + "|"
    + name_part("qc|quality|integrity|(?:tmt)?plex")
)
names_subject = _Words(
    r"animal|mouse|subject|donor|patient|individual|participant|volunteer|litter|family|pedigree|"
    + name_part("sex|gender|pair|cage|tank|rat|plant|clone|id|lot|site|center|centre|experiment")
    + "|"
    + name_part("library|pool|set|round")
)
"""Seldom what a study compares, though it may be."""
names_measurement = _Words(
    r"survival|weight|height|follow.?up|percent|purity|"
    + name_part("rin|rqn|dv200|bmi|pmi|ph|mass|age|os|pfs|dfs|score|size")
)
names_substance = _Words(r"compound|chemical|drug|substance|stock|" + _whole("agent|virus"))
names_outcome = _Words(
    r"toxic|patholog|histolog|necrosis|lesion|injury|severity|symptom|viability|"
    + _whole("tox|damage|grade|outcome|response|responder")
)
names_confounder = _Words(
    r"purity|degrad|depth|librar|mapp|align|duplic|mito|yield|storage|isch(?:a)?emi|delay|baseline"
    r"|initial|covariate|"
    + _whole("rin|rine|rqn|dv200|pmi|ph|age|bmi|reads|gc|r?rna|order|sv|pc|ruv|w|cov|factor")
)
"""Numbers that tell of the handling of a sample, or of its subject before any treatment."""

control_words = _Words(
    _whole(
        "control|ctrl|ctl|untreated|untrt|vehicle|veh|mock|sham|placebo|dmso|pbs|wt|wild.?type"
        "|normal|healthy|baseline|before|pre|uninfected|unstimulated|naive|scrambled?|parental|chow"
        "|ctr|uninduced|young|sensitive|non.?tumou?r"
        "|unstim|normoxi[ac]|saline|con|ev|nt|empty|(?:si|sh|sg)(?:nt|ctrl|scr|gfp|luc)"
    )
)
treated_words = _Words(_whole("treated|infected|stimulated|ko|knock.?out|mutant|tumou?r|case"))
time_words = _Words(r"^(?:(?:t|day|week|wk) ?\d+|[\d ]+(?:min|h|hr|hours?|days?|weeks?|wk))$")
"""Labels that are times, whatever their column is called."""
calendar_words = _Words(
    r"^(?:[ap] ?m ?|morning|noon|afternoon|evening|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri)(?:day)?"
    r"|\d+[-/ ]\d+[-/ ]\d+)$"
)
"""Labels that say when a sample was handled, and not how long it was treated."""
early_words, late_words = _Words(_whole("early")), _Words(_whole("late"))
reference_words = _Words(_whole("ref|reference|pool|pooled|universal"))

_ABSENT = frozenset({"no", "n", "false", "neg", "negative", "minus", "-", "off", "without"})
_CODE = re.compile(r"[a-z]?[ _-]?\d*", re.IGNORECASE)


def means_absent(label: str) -> bool:
    """Whether a label is the "no" of a yes-or-no column."""
    return label.casefold() in _ABSENT


def are_codes(labels: Collection[str]) -> bool:
    """Whether all labels are like "a", "2" or "B1", as those of batches tend to be; 0 and 1 say no
    and yes."""
    if set(labels) == {"0", "1"}:
        return False
    return all(_CODE.fullmatch(label) and not means_absent(label) for label in labels)
