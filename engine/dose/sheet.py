"""Which samples make up each dose series, from the sample sheet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from exprism.engine.arrays import Bools, Texts
from exprism.engine.data.preparation.normalise import channel_pairs
from exprism.engine.design.columns import CHANNEL_COLUMNS
from exprism.engine.design.units import with_mixed_units, with_units
from exprism.engine.design.vocabulary import names_date
from exprism.engine.dose.amounts import (
    Amount,
    control_labels,
    is_control,
    is_unknown,
    is_untreated,
    is_vehicle,
    read_amounts,
)
from exprism.engine.dose.batches import dose_batches
from exprism.engine.dose.columns import (
    default_dose_factor,
    default_split,
    is_compound,
    is_time,
    one_spelling,
)
from exprism.engine.dose.series import Series, SeriesPlan
from exprism.engine.errors import InputError
from exprism.engine.wording import counted, listed, natural_order

MOST_DOSES = 100
_TIME_POINT = r"(?:t|[Tt]ime|[Dd]ay)[ _]?[\d.,]+"
_CONTROL_AS_REFERENCE = (
    "The control is always in one dye and the doses in the other, so a difference from it cannot "
    "be told from dye bias. It only links the arrays, and the lowest dose takes its place. "
    "Adjusting for none compares with it all the same."
)


def read_series(
    factors: pd.DataFrame,
    samples: Texts,
    factor: str | None,
    split_by: Sequence[str] | None,
    adjust: Sequence[str] | None = None,
) -> SeriesPlan:
    """Order the samples by `factor`, in a series for each combination of the factors `split_by`.

    `adjust` names the columns that the user asks to adjust for; those do not split by default.
    """
    factor = default_dose_factor(factors) if factor is None else _column(factors, factor)
    factors = with_mixed_units(factors)
    asked = {name.casefold() for name in adjust or ()}
    if split_by is None:
        split_by = [name for name in default_split(factors, factor) if name.casefold() not in asked]
    split_by = [name for name in (_column(factors, n) for n in split_by) if name != factor]
    groups = pd.DataFrame({name: one_spelling(factors[name]) for name in split_by}, factors.index)
    texts = with_units(factors, factor)
    control = _controls(texts, groups, is_time(factor))
    if not channel_pairs(factors):
        # The column of a single compound parts no series, but still says which is the vehicle.
        for name in filter(is_compound, factors):
            control = control | (factors[name].map(is_control) & texts.map(is_unknown)).to_numpy()
    known, notes = control | ~texts.map(is_unknown).to_numpy(dtype=bool), []
    if (adjust is None or "dye" in asked) and _dye_marks_control(factors, texts, known, control):
        known, control, notes = known & ~control, np.zeros_like(control), [_CONTROL_AS_REFERENCE]
    series = _usable_series(factor, groups, known, control, texts, samples)
    timed = is_time(factor) or texts[known & ~control].str.fullmatch(_TIME_POINT).all()
    kinds = _control_kinds(factors, texts)
    spare = np.zeros_like(known) if timed else _beside_a_vehicle(kinds, control, series)
    if spare.any():
        series = _usable_series(factor, groups, known & ~spare, control & ~spare, texts, samples)
        notes.append(
            f"The vehicle is the control, so that its own effect is no response. Left out "
            f"{counted(int(spare.sum()), 'untreated sample')}: {listed(samples[spare])}."
        )
    # The dates on which a time course was harvested are no batches.
    passed_over = [name for name in factors if timed and adjust is None and names_date(name)]
    if channel_pairs(factors):
        series = {name: _with_references(one, factors, known) for name, one in series.items()}
        passed_over += CHANNEL_COLUMNS
    others = factors.drop(columns=[factor, *split_by, *passed_over])
    series = {name: _batched(one, others, adjust) for name, one in series.items()}
    notes = [*_left_out(factor, samples, known, spare, series), *notes]
    notes += _pooled_controls(kinds, control, series)
    noun = "time" if timed else "dose"
    return SeriesPlan(factor, tuple(split_by), series, tuple(notes), noun, int(spare.sum()))


def _dye_marks_control(
    factors: pd.DataFrame, texts: pd.Series, known: Bools, control: Bools
) -> bool:
    """Whether each array has the control in one dye and a dose in the other, with no dye swap, and
    there are several doses to compare."""
    pairs = np.array(channel_pairs(factors), dtype=np.int64).reshape(-1, 2)
    if not len(pairs) or not control[pairs].any(axis=1).all():
        return False
    treated, dye = known & ~control, factors["dye"]
    return (
        texts[treated].nunique() > 1
        and dye[control].nunique() == 1
        and set(dye[control]).isdisjoint(dye[treated])
    )


def _with_references(series: Series, factors: pd.DataFrame, known: Bools) -> Series:
    partners = {a: b for pair in channel_pairs(factors) for a, b in (pair, pair[::-1])}
    others = (partners[column] for column in series.columns if column in partners)
    return replace(series, references=tuple(column for column in others if not known[column]))


def _batched(series: Series, sheet: pd.DataFrame, adjust: Sequence[str] | None) -> Series:
    batches = dose_batches(sheet.iloc[series.columns], series.dose, series.labels, adjust)
    if batches is None:
        return series
    levels, amounts = batches.level[series.dose], np.delete(series.amounts, batches.joined)
    return replace(series, dose=levels, labels=batches.labels, amounts=amounts, batches=batches)


def _column(factors: pd.DataFrame, wanted: str) -> str:
    for name in factors:
        if name.casefold() == wanted.strip().casefold():
            return str(name)
    known = f"It has {listed(factors.columns, 20)}." if factors.shape[1] else "There is no sheet."
    raise InputError(f"The sample sheet has no column '{wanted}'. {known}")


def _controls(texts: pd.Series, groups: pd.DataFrame, timed: bool) -> Bools:
    """The samples whose dose says so, and those of a vehicle that has one dose (0.1%) or none."""
    control = texts.isin(control_labels(texts, timed))
    for name in filter(is_compound, groups):
        vehicle = groups[name].map(is_control)
        single = texts.groupby(groups[name]).transform("nunique") == 1
        control |= vehicle & (texts.map(is_unknown) | (single & (not timed and not vehicle.all())))
    return np.asarray(control, dtype=bool)


def _memberships(
    groups: pd.DataFrame, known: Bools, control: Bools
) -> Iterator[tuple[str, Bools, Bools]]:
    """Each series' name, its own samples, and the controls that it shares.

    A control whose label no treated sample has ("vehicle") belongs to every series. A series that
    still has no control borrows those of the other compounds.
    """
    treated = groups[known & ~control]
    if groups.empty or treated.empty:
        yield "", known, np.zeros_like(known)
        return
    anyone = ~groups.isin(treated.to_dict("list")).to_numpy()
    compound = np.array([is_compound(name) for name in groups])
    by_name = {" ".join(labels): labels for labels in treated.itertuples(index=False, name=None)}
    ordered = [by_name[name] for name in natural_order(sorted(by_name, key=str.casefold))]
    for labels in sorted(ordered, key=lambda labels: "" in labels or is_control(labels[0])):
        same = groups.to_numpy() == np.array(labels, dtype=object)
        controls = control & (same | anyone).all(axis=1)
        if not controls.any():
            controls = control & (same | anyone | compound).all(axis=1)
        own = known & same.all(axis=1)
        yield " / ".join(label or "unlabelled" for label in labels), own, controls & ~own


def _series(own: Bools, shared: Bools, control: Bools, texts: pd.Series, samples: Texts) -> Series:
    """Each series is read on its own, because compounds may be dosed in different units."""
    doses = read_amounts(texts[own & ~control], texts.unique().tolist())
    lowest = min((amount.value for amount in doses.values()), default=1)
    # Doses of zero or less are logarithms, and the control comes before them.
    untreated = Amount(0, "0") if lowest > 0 else Amount(lowest - 1, "control")
    amounts = {
        column: untreated if control[column] else doses[texts.iloc[column]]
        for column in np.flatnonzero(own | shared).tolist()
    }
    # Ordering by name within a dose makes permutations independent of the file's column order.
    columns = sorted(amounts, key=lambda column: (amounts[column].value, samples[column]))
    values = [amounts[column].value for column in columns]
    levels, first, dose = np.unique(values, return_index=True, return_inverse=True)
    labels = tuple(amounts[columns[at]].label for at in first)
    ranked = _are_ranks(doses, has_control=bool((control & (own | shared)).any()))
    return Series(np.array(columns, np.int64), dose, labels, levels, int(shared.sum()), ranked)


def _are_ranks(doses: dict[str, Amount], has_control: bool) -> bool:
    """Words, or a count from 1 that has no unit and either a prefix ("dose2") or no control."""
    labels = {amount.label for amount in doses.values()}
    counting = labels == {str(number + 1) for number in range(len(labels))}
    prefixed = all(text.strip()[:1].isalpha() for text in doses)
    return any(label[0].isalpha() for label in labels) or (
        counting and (prefixed or not has_control)
    )


def _usable_series(
    factor: str,
    groups: pd.DataFrame,
    known: Bools,
    control: Bools,
    texts: pd.Series,
    samples: Texts,
) -> dict[str, Series]:
    """The series of two levels or more; there must be one."""
    try:
        series = {
            name: _series(own, shared, control, texts, samples)
            for name, own, shared in _memberships(groups, known, control)
        }
    except InputError as error:
        raise InputError(f"In the sample sheet's column '{factor}', {error}") from None
    usable = {name: one for name, one in series.items() if len(one.labels) > 1}
    if not usable:
        labels = dict.fromkeys(label for one in series.values() for label in one.labels)
        has = f"only {listed(labels)}" if labels else "no value"
        each = ", one to a series" if len(labels) > 1 else ""
        raise InputError(
            f"A trend needs at least two levels of '{factor}', but it has {has}{each}."
        )
    most = max(len(one.labels) for one in usable.values())
    if most > MOST_DOSES:
        raise InputError(f"'{factor}' has {most:,} levels; at most {MOST_DOSES} can be analysed.")
    return usable


def _left_out(
    factor: str, samples: Texts, known: Bools, spare: Bools, series: dict[str, Series]
) -> Iterator[str]:
    unused = ~spare
    for one in series.values():
        unused[[*one.columns, *one.references]] = False
    reasons = {
        f"no value of '{factor}'": unused & ~known,
        "no series of two or more levels": unused & known,
    }
    for reason, left_out in reasons.items():
        if left_out.any():
            names = samples[left_out]
            yield f"Left out {counted(len(names), 'sample')} with {reason}: {listed(names)}."


def _control_kinds(factors: pd.DataFrame, texts: pd.Series) -> pd.Series:
    """What each control is called, by its dose or else its compound; "0" if by neither."""
    kinds = texts.mask(texts.str.fullmatch(r"\D*0[0.,]*[^\d+]*") | texts.map(is_unknown), "0")
    for name in filter(is_compound, factors):
        kinds = kinds.mask(factors[name].map(is_control) & (kinds == "0"), factors[name])
    return kinds


def _beside_a_vehicle(kinds: pd.Series, control: Bools, series: dict[str, Series]) -> Bools:
    """The untreated controls, if every series has replicates of a vehicle too."""
    vehicle = control & kinds.map(is_vehicle).to_numpy(dtype=bool)
    needless = all(vehicle[one.columns].sum() > 1 for one in series.values())
    return np.asarray(control & kinds.map(is_untreated).to_numpy(dtype=bool) & needless)


def _pooled_controls(kinds: pd.Series, control: Bools, series: dict[str, Series]) -> list[str]:
    """A note if a series has controls of several kinds."""
    for one in series.values():
        pooled = sorted(set(kinds.iloc[one.columns[control[one.columns]]]))
        if len(pooled) > 1:
            return [
                f"The control pools {listed(pooled)}. If only one had the solvent, exclude the "
                "other samples, or its effect may pass for a response."
            ]
    return []
