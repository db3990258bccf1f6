"""Doses and times as people type them: "10 µM", "0,5", "vehicle", "30 min", "day 3", "high"."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from exprism.engine.errors import InputError
from exprism.engine.wording import listed

_CONTROL = re.compile(
    r"(?:(?:negative|neg|vehicle|solvent|untreated|dmso)[ _-]?)?"
    r"(?:control|ctrl|ctl|vehicle|veh|untreated|mock|none|baseline|placebo|dmso|pbs|saline|water"
    r"|naive|sham|pre|pre[ -]?dose|-inf)s?(?: ?\(.*\))?"
)
_SOLVENT = re.compile(
    r"(?:[\d.,]+ ?% ?)?(?:dmso|etoh|ethanol|meoh|methanol|acetone|(?:corn|olive|sesame)[ _]oil"
    r"|cmc|methylcellulose|h2o|solvent|vehicle)(?:[ _]?[\d.,]+ ?%)?"
)
_UNKNOWN = frozenset({"", "na", "n/a", "nan", "null", "-", "?"})
_REFERENCE = re.compile(r"(?:(?:common|universal|pooled) )?(?:ref|reference|pool|pooled)(?: rna)?")
_RANKS = {
    **dict.fromkeys(["very low", "lowest"], 0.5),
    "low": 1,
    **dict.fromkeys(["mid", "med", "middle", "medium", "intermediate"], 2),
    "high": 3,
    **dict.fromkeys(["very high", "highest", "top"], 4),
}
_NUMBER = re.compile(r"(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?")
_AMOUNT = re.compile(
    rf"(?P<prefix>[a-z]*)[ _=:]*(?P<number>[-+]?{_NUMBER.pattern})"
    r"[ _]*(?P<unit>(?:(?:[^\W\d_]|[%‰°×(]).*)?)",
    re.IGNORECASE,
)
_POWER = re.compile(r"(?:([\d.,]+) ?[x×*] ?|(?<![\d.,]))10\^([-+]?\d+)")
_HOURS_AND_MINUTES = re.compile(r"(?<![\d.,])(\d+) ?h ?([0-5]\d)(?: ?min|m)?$")
_AGE = re.compile(r"[EP] ?[\d.,]+", re.IGNORECASE)
_METRIC = re.compile(r"([kcmunpf]?)(mol|gy|m|g|l|u|iu)(.*)")
_PARTS = {"ppm": 1e-6, "ppb": 1e-9}
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_PREFIXES = {"": 1, "k": 1e3, "c": 1e-2, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
_SECONDS = {
    "s sec second": 1,
    "min minute": 60,
    "h hr hour": 3600,
    "d day": 86_400,
    "w wk week": 604_800,
    "mo month": 2_629_800,
    "y yr year": 31_557_600,
}
_TIMES = {
    name + plural: float(seconds)
    for names, seconds in _SECONDS.items()
    for name in names.split()
    for plural in ("", "s")
}


@dataclass(frozen=True)
class Amount:
    """A dose or a time."""

    value: float
    """In a unit common to all that were read together; equal amounts have equal values."""
    label: str


def is_control(text: str) -> bool:
    """Whether a label is a word for no treatment."""
    return _CONTROL.fullmatch(text.strip().casefold()) is not None


def is_unknown(text: str) -> bool:
    """Whether a label stands for a missing value, or for a reference RNA, which has no dose."""
    folded = text.strip().casefold()
    return folded in _UNKNOWN or _REFERENCE.fullmatch(folded) is not None


def is_vehicle(text: str) -> bool:
    """Whether a label names what the compound was dissolved in."""
    folded = text.strip().casefold()
    return folded in ("veh", "pbs", "saline") or _SOLVENT.fullmatch(folded) is not None


def is_untreated(text: str) -> bool:
    """Whether a label says that nothing was given, not even the vehicle."""
    return text.strip().casefold() in ("untreated", "naive")


def is_time_unit(unit: str) -> bool:
    """Whether a unit is one of time."""
    return _plain_unit(unit) in _TIMES


def control_labels(texts: Iterable[str], timed: bool = False) -> set[str]:
    """The words for no treatment, a lone solvent, and the zeros.

    Among negative numbers, which are logs or times, zero is an amount like any other, unless it
    lies far above a series of log molar doses (0, -9, -8, -7).
    """
    labels = set(texts)
    solvents = _lone_solvent(labels)
    numbers = {text: _rough_number(text) for text in labels}
    others = [number for number in numbers.values() if number]
    low, high = min(others, default=0), max(others, default=0)
    zero_is_control = low >= 0 or (not timed and high < min(low - high, -2))
    zeros = {text for text in labels if zero_is_control and numbers[text] == 0}
    return set(filter(is_control, labels)) | solvents | zeros


def _lone_solvent(labels: set[str]) -> set[str]:
    """Such as "EtOH" or "0.1% DMSO" beside doses of something else. Among percentages,
    a solvent that has one may be what was tested."""
    solvents = {text for text in labels if _SOLVENT.fullmatch(text.strip().casefold())}
    if sum("%" in text for text in labels) > 1:
        solvents = {text for text in solvents if "%" not in text}
    return solvents if any(map(_rough_number, labels - solvents)) else set()


def _rough_number(text: str) -> float | None:
    """A label's number without its unit; None for a word."""
    try:
        return float(_split(text)[1].replace(",", "."))
    except (InputError, ValueError):
        return None


def read_amounts(texts: Iterable[str], column: Collection[str] = ()) -> dict[str, Amount]:
    """The amount of each distinct label of a treated sample.

    The rest of their `column` can show what a comma means.
    """
    labels = list(dict.fromkeys(texts))
    # A zero comes first whatever its prefix, but birth follows the embryonic days.
    ages = {text[0].upper(): text for text in (*labels, *column) if _AGE.fullmatch(text)}
    if len(ages) > 1:
        raise InputError(
            f"{listed(ages.values())} count from different days. Count all from conception."
        )
    if all(map(rank_of, labels)):
        return {text: Amount(rank_of(text), text.strip().casefold()) for text in labels}
    return _measured(labels, _NUMBER.findall(" ".join([*labels, *column])))


def rank_of(text: str) -> float:
    """The place of a word such as "high" among the doses; 0 for any other label."""
    return _RANKS.get(re.sub(r"[ _-]+", " ", text.casefold()).removesuffix("dose").strip(), 0)


def _measured(texts: list[str], written: list[str]) -> dict[str, Amount]:
    parts = {text: _split(text) for text in texts}
    numbers = {text: _number(text, number, written) for text, (_, number, _) in parts.items()}
    prefixes = {prefix: text for text, (prefix, _, _) in parts.items() if numbers[text]}
    if len(prefixes) > 1:
        raise InputError(f"{listed(prefixes.values())} are not amounts of one thing.")
    sizes = _unit_sizes({text: unit for text, (_, _, unit) in parts.items() if numbers[text]})
    amounts = dict.fromkeys(texts, Amount(0, "0"))
    for text, size in sizes.items():
        number, unit = numbers[text], parts[text][2]
        amounts[text] = Amount(float(f"{number * size:.12g}"), f"{number:.12g} {unit}".strip())
    bare = {numbers[text]: text for text in sizes if not parts[text][2]}
    for text in sizes:
        # "100R" beside "100" may be a recovery group, and is no unit that the other lacks.
        if numbers[text] in bare and not _could_be_left_off(parts[text][2]):
            raise InputError(
                f"'{bare[numbers[text]]}' and '{text}' would be one level. Write them alike if "
                "they are, and otherwise tell them apart in another column."
            )
    return amounts


def _could_be_left_off(unit: str) -> bool:
    plain = _plain_unit(unit)
    return plain in ("", "%", *_TIMES, *_PARTS) or _METRIC.fullmatch(plain) is not None


def _split(text: str) -> tuple[str, str, str]:
    """The word before the number, the number and the unit; "day 3" is 3 day."""
    spaced = " ".join(text.replace("−", "-").split())
    spaced = _POWER.sub(lambda power: f"{power[1] or 1}e{power[2]}", spaced)
    # File names have 0p5 for 0.5. Read as 0 of a unit "p5", it would join the control.
    spaced = re.sub(r"(?<=\d)[pP](?=\d)", ".", spaced)
    spaced = _HOURS_AND_MINUTES.sub(lambda time: f"{60 * int(time[1]) + int(time[2])} min", spaced)
    match = _AMOUNT.fullmatch(re.sub(r"(?<=\d)k$", "e3", spaced))
    if match is None:
        raise InputError(
            f"'{text}' is not a dose or a time. Write a number, with or without a unit "
            "(0.5, 10 µM, 30 min), or 'control'."
        )
    prefix, number, unit = match["prefix"].casefold(), match["number"], match["unit"]
    # "Dose-10" has a hyphen, not a sign.
    number = number.removeprefix("-") if prefix and match.start("number") == len(prefix) else number
    if len(prefix) > 1 and prefix in _TIMES and not unit:
        return "", number, prefix
    return prefix, number, unit


def _number(text: str, number: str, all_numbers: list[str]) -> float:
    """A comma is a decimal mark or parts thousands; where it could be either, the others decide."""
    if _THOUSANDS.fullmatch(number):
        commas = any("," in other and not _THOUSANDS.fullmatch(other) for other in all_numbers)
        points = any("." in other or other.count(",") > 1 for other in all_numbers)
        if commas == points:
            plain, decimal = number.replace(",", ""), number.replace(",", ".")
            raise InputError(f"'{text}' could mean {plain} or {decimal}. Write it as one of those.")
        number = number if commas else number.replace(",", "")
    try:
        value = float(number.replace(",", "."))
    except ValueError:
        raise InputError(f"'{text}' is not a number that can be read in one way.") from None
    if abs(value) > 1e100:
        raise InputError(f"'{text}' is too large to be a dose or a time.")
    return value


def _unit_sizes(units: dict[str, str]) -> dict[str, float]:
    """Each text's unit, in the smallest of them. A bare number takes the unit of all the others."""
    plain = {text: _plain_unit(unit) for text, unit in units.items()}
    named = set(plain.values()) - {""}
    if len(named) < 2:
        return dict.fromkeys(units, 1.0)
    timed = bool(named & _TIMES.keys())
    scales = {text: _scale("min" if timed and u == "m" else u) for text, u in plain.items()}
    kinds = {kind: text for text, (kind, _) in scales.items()}
    if len(kinds) > 1:
        raise InputError(
            f"{listed(kinds.values())} cannot be put in order, because their units do not convert. "
            "Write them in one unit."
        )
    smallest = min(size for _, size in scales.values())
    return {text: size / smallest for text, (_, size) in scales.items()}


def _plain_unit(unit: str) -> str:
    folded = unicodedata.normalize("NFKC", unit).casefold()
    return folded.replace("μ", "u").replace("mcg", "ug").replace(" ", "").removesuffix(".")


def _scale(unit: str) -> tuple[str, float]:
    """What a unit measures, and its size."""
    if unit in _TIMES:
        return "time", _TIMES[unit]
    if unit in _PARTS:
        return "parts", _PARTS[unit]
    kinds, size = [], 1.0
    for position, part in enumerate(unit.split("/")):
        match = _METRIC.fullmatch(part)
        prefix, kind = (match[1], match[2] + match[3]) if match else ("", part)
        kinds.append(kind)
        size *= _PREFIXES[prefix] ** (-1 if position else 1)
    return "/".join(kinds).replace("mol/l", "m"), size
