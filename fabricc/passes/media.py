"""Chooses the medium and parts for each connected set of cages, since a cage holds one module or plug."""

from typing import NamedTuple

import numpy as np

from fabricc.diagnostics import Log, error, warning, words
from fabricc.ir.arrays import EPSILON, Flags, Ints, components, distinct, factorize
from fabricc.ir.fabric import Fabric
from fabricc.ir.tables import LinkKind
from fabricc.passes.offers import Fit, Joint, Offer, Offers


class Choice(NamedTuple):
    """For each link, an index into `fits`, or -1 if it takes no cable from this pass."""

    fits: list[Fit]
    fit: Ints


def choose_media(fabric: Fabric, log: Log) -> Choice:
    links = fabric.links
    imported = np.array([rule.imported for rule in fabric.rules], np.bool_)[links.rule]
    rows = np.flatnonzero(~imported & (links.kind != LinkKind.INTERNAL))
    choice = Choice([], np.full(len(links), -1, np.int32))
    if len(rows):
        chooser = _Chooser(fabric, rows, choice.fits)
        choice.fit[rows] = chooser.choose()
        chooser.report(log)
    return choice


class _Chooser:
    def __init__(self, fabric: Fabric, rows: Ints, fits: list[Fit]) -> None:
        self._fabric, self._fits = fabric, fits
        self._links = links = fabric.links if len(rows) == len(fabric.links) else fabric.links.take(rows)
        ports = fabric.ports
        self._cages = fabric.cages(links.a_device, links.a_port), fabric.cages(links.b_device, links.b_port)
        self._lanes = ports.lane[links.a_port], ports.lane[links.b_port]
        self._set, first = factorize(components(int(fabric.first_cage[-1]), *self._cages)[self._cages[0]])
        self._sets, self._rule_of_set = len(first), links.rule[first]
        self._joint, examples = factorize(links.rule, ports.mode[links.a_port], ports.mode[links.b_port], links.gbps)
        self._examples = examples.tolist()
        self._joints = [self._describe(link) for link in self._examples]
        self._chosen = np.full(len(links), -1, np.int32)
        self._scratch = np.empty(0, np.int64)

    def _describe(self, link: int) -> Joint:
        fabric, links = self._fabric, self._links
        a, b = fabric.ports.mode_of(int(links.a_port[link])), fabric.ports.mode_of(int(links.b_port[link]))
        outside = bool(links.kind[link] == LinkKind.OUTSIDE)
        vendor = fabric.models[(a if outside else b).model].vendor
        return Joint(a, b, float(links.gbps[link]), fabric.networks[int(links.network[link])].protocol, vendor, outside)

    def choose(self) -> Ints:
        offers, rules = Offers(self._fabric.design.catalog), self._fabric.rules
        for media in dict.fromkeys(rule.media for rule in rules):
            rows: Ints = np.flatnonzero(np.array([rule.media == media for rule in rules])[self._rule_of_set][self._set])
            ordered = offers.in_order(media)
            for offer in ordered:
                rows = self._try(offer, rows, in_reach=True)
            # What nothing reaches takes the longest-reaching parts, for the reach check to measure and report.
            for offer in sorted(ordered, key=self._longest, reverse=True) if len(rows) else ():
                rows = self._try(offer, rows, in_reach=False)
        return self._chosen

    def _longest(self, offer: Offer) -> float:
        return max((fit.longest for joint in self._joints if (fit := offer.fit(joint))), default=0.0)

    def _try(self, offer: Offer, rows: Ints, in_reach: bool) -> Ints:
        """Gives the offer to each set that it suits throughout, and returns the links that are left."""
        if not len(rows):
            return rows
        allowed = (self._fabric.rules[int(self._links.rule[link])].media for link in self._examples)
        fits = [
            offer.fit(j) if not media or offer.medium in media else None
            for j, media in zip(self._joints, allowed, strict=True)
        ]
        if not any(fits):
            return rows
        longest = np.array([-1.0 if fit is None else fit.longest if in_reach else np.inf for fit in fits])
        refused = np.zeros(self._sets, np.bool_)
        sets = self._set[rows]
        refused[sets[self._links.route[rows] > longest[self._joint[rows]] + EPSILON]] = True
        able = rows[~refused[sets]]
        if len(able):
            refused[self._set[able[~self._plugs_agree(able, fits)]]] = True
            able = rows[~refused[sets]]
            self._chosen[able] = len(self._fits) + self._joint[able]
            self._fits += [fit or Fit((1, 1), ()) for fit in fits]
        return rows[refused[sets]]

    def _plugs_agree(self, rows: Ints, fits: list[Fit | None]) -> Flags:
        """Whether each link can have its parts, given what the other links in its cages need."""
        joint, agree = self._joint[rows], np.ones(len(rows), np.bool_)
        in_plug = np.array([fit.links_in_plug if fit else (1, 1) for fit in fits])
        a_size, b_size = in_plug[joint, 0], in_plug[joint, 1]
        cages, lanes = (np.concatenate([side[rows] for side in column]) for column in (self._cages, self._lanes))
        # A cage takes one module, and one kind of cable: both fibres of a twin module are straight, or both split.
        shapes = [
            [(fit.modules[end], fit.cables[0], fit.links_in_plug[end]) if fit else None for end in (0, 1)]
            for fit in fits
        ]
        numbers = {shape: n for n, shape in enumerate(dict.fromkeys(shape for pair in shapes for shape in pair))}
        needs = np.array([[numbers[shape] for shape in pair] for pair in shapes])
        if len(distinct(joint)) > 1:
            agree &= self._single(cages, np.concatenate([needs[joint, 0], needs[joint, 1]])).reshape(2, -1).all(axis=0)
        small = np.minimum(a_size, b_size)
        if (small > 1).any():
            # A plug that carries several links takes them all to one far plug, lane for lane.
            width, sizes = int(lanes.max()) + 1, np.tile(small, 2)
            plugs = cages * width + lanes // sizes * sizes
            agree &= self._single(plugs, np.roll(plugs, len(rows))).reshape(2, -1).all(axis=0)
            agree &= lanes[: len(rows)] % small == lanes[len(rows) :] % small
        return agree

    def _single(self, keys: Ints, values: Ints) -> Flags:
        """False for at least one of any rows that have the same key and different values."""
        if len(self._scratch) <= keys.max():
            self._scratch = np.empty(int(keys.max()) + 1, np.int64)
        self._scratch[keys] = values
        same: Flags = self._scratch[keys] == values
        return same

    def report(self, log: Log) -> None:
        fabric, links = self._fabric, self._links
        unserved = np.bincount(self._joint[self._chosen < 0], minlength=len(self._joints))
        totals = np.bincount(self._joint[links.built], minlength=len(self._joints))
        for joint, link, failed, total in zip(
            self._joints, self._examples, unserved.tolist(), totals.tolist(), strict=True
        ):
            rule = fabric.rules[int(links.rule[link])]
            a, b = (f"{end.group.cage.name} ({end.split} × {words.speed(joint.gbps)})" for end in (joint.a, joint.b))
            if failed:
                common = [m for m in joint.a.group.cage.media if m in joint.b.group.cage.media]
                allowed = words.listed(rule.media, "or") or "known"
                message = f"no {allowed} cable can make {words.count(failed, 'link')} from {a} to {b}"
                label = (
                    "a cable with its own plugs takes all the ports of a cage to one far cage"
                    if common and set(common) & set(rule.media)
                    else ""
                )
                way_out = (
                    f"allow {words.listed((f'`{m}`' for m in common[-2:]), 'or')} in `media`"
                    if common
                    else "these cages share no medium; use another port group or switch"
                )
                log.add(error("no-medium", message, rule.media_span or rule.span, label, help=way_out))
            elif total and joint.needs_gearbox and not joint.b_is_outside:
                message = f"{words.count(total, 'link')} from {a} to {b} join lanes of different speeds"
                way_out = "their optics must convert the lanes; or give the switch cages fewer ports, like `split 2`"
                log.add(warning("lanes", message, rule.span, help=way_out))
