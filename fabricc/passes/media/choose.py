"""Chooses the medium and parts for each connected set of cages, since a cage holds one module or plug."""

from typing import NamedTuple

import numpy as np

from fabricc.diagnostics import Diagnostic, Log, error, warning, words
from fabricc.ir.arrays import EPSILON, Flags, Floats, Ints, components, distinct, factorize, totals
from fabricc.ir.fabric import Fabric
from fabricc.ir.tables import LinkKind
from fabricc.passes.media.kits import Kit, kit_of, price_of
from fabricc.passes.media.offers import Joint, Offer, Offers


class Choice(NamedTuple):
    """For each link, an index into `kits`, or -1 if it takes no cable from this pass."""

    kits: list[Kit]
    kit: Ints


def choose_media(fabric: Fabric, log: Log) -> Choice:
    links = fabric.links
    rows = np.flatnonzero(~fabric.imported_links & (links.kind != LinkKind.INTERNAL))
    choice = Choice([], np.full(len(links), -1, np.int32))
    if len(rows):
        chooser = _Chooser(fabric, rows, choice.kits)
        choice.kit[rows] = chooser.choose()
        chooser.report(log)
    return choice


class _Chooser:
    """Links that are alike in all but length share a joint, so parts are looked for only once for each."""

    def __init__(self, fabric: Fabric, rows: Ints, kits: list[Kit]) -> None:
        self._fabric, self._kits, ports, patches = fabric, kits, fabric.ports, fabric.site.patches
        everything = len(rows) == len(fabric.links)
        self._links = links = fabric.links if everything else fabric.links.take(rows)
        self._patch, self._locked = np.full((2, len(fabric.links)), -1, np.int32)
        self._patch[patches.link] = np.arange(len(patches))
        for index, pinned in enumerate(fabric.pins.part_names.values()):
            self._locked[pinned] = index
        if not everything:
            self._patch, self._locked = self._patch[rows], self._locked[rows]
        self._cages = fabric.cages(links.a_device, links.a_port), fabric.cages(links.b_device, links.b_port)
        self._lanes = ports.lane[links.a_port], ports.lane[links.b_port]
        self._set, first = factorize(components(int(fabric.first_cage[-1]), *self._cages)[self._cages[0]])
        self._sets, self._rule_of_set = len(first), links.rule[first]
        alike = links.rule * 2 + (self._patch >= 0)
        self._joint, examples = factorize(alike, ports.mode[links.a_port], ports.mode[links.b_port], links.gbps)
        self._examples = examples.tolist()
        self._joints = [self._describe(link) for link in self._examples]
        self._offered: dict[Offer, tuple[list[Kit | None], Ints]] = {}
        self._chosen = np.full(len(links), -1, np.int32)
        self._scratch = np.empty(0, np.int64)

    def _describe(self, link: int) -> Joint:
        fabric, links = self._fabric, self._links
        a, b = fabric.ports.mode_of(int(links.a_port[link])), fabric.ports.mode_of(int(links.b_port[link]))
        outside = bool(links.kind[link] == LinkKind.OUTSIDE)
        vendor = fabric.models[(a if outside else b).model].vendor
        return Joint(a, b, float(links.gbps[link]), fabric.networks[int(links.network[link])].protocol, vendor, outside)

    def _kits_of(self, offer: Offer) -> tuple[list[Kit | None], Ints]:
        """For each joint, what the offer has for it, and that kit's index in the choice."""
        if offer not in self._offered:
            fabric, floor, kits = self._fabric, self._fabric.design.floor, list[Kit | None]()
            for joint, link in zip(self._joints, self._examples, strict=True):
                media, patch = fabric.rules[int(self._links.rule[link])].media, self._patch[link]
                trunk = floor.trunks[fabric.site.patches.trunk[patch]] if patch >= 0 else None
                kits.append(kit_of(offer.fit(joint), floor, trunk) if not media or offer.medium in media else None)
            self._offered[offer] = kits, len(self._kits) - 1 + np.cumsum([kit is not None for kit in kits])
            self._kits += [kit for kit in kits if kit]
        return self._offered[offer]

    def choose(self) -> Ints:
        offers, rules = Offers(self._fabric.design.catalog), self._fabric.rules
        for media in dict.fromkeys(rule.media for rule in rules):
            rows: Ints = np.flatnonzero(np.array([rule.media == media for rule in rules])[self._rule_of_set][self._set])
            ordered = offers.in_order(media)
            if self._fabric.pins.part_names:
                self._first_that_fits(ordered, rows[self._whole_sets(rows, self._locked[rows] >= 0)], as_locked=True)
                rows = rows[self._chosen[rows] < 0]
            left = self._first_that_fits(ordered, rows)
            if offers.priced:
                self._prefer_cheaper(ordered, rows[self._chosen[rows] >= 0])
            # What nothing reaches takes the longest-reaching parts, for the reach check to measure and report.
            if len(left):
                self._first_that_fits(sorted(ordered, key=self._longest, reverse=True), left, in_reach=False)
        return self._chosen

    def _longest(self, offer: Offer) -> float:
        kits = (kit for kit in self._kits_of(offer)[0] if kit)
        return max((min(kit.reach, sum(sizes.lengths[-1] for sizes in kit.stretches)) for kit in kits), default=0.0)

    def _whole_sets(self, rows: Ints, marked: Flags) -> Flags:
        """Which of the links are in a set with a marked one."""
        sets, found = self._set[rows], np.zeros(self._sets, np.bool_)
        found[sets[marked]] = True
        return found[sets]

    def _first_that_fits(self, offers: list[Offer], rows: Ints, in_reach: bool = True, as_locked: bool = False) -> Ints:
        """Gives each set the first offer that suits it throughout, and returns the links that are left."""
        for offer in offers:
            if len(rows) and len(able := self._suited(offer, rows, in_reach, as_locked)):
                self._chosen[able] = self._kits_of(offer)[1][self._joint[able]]
                rows = rows[self._chosen[rows] < 0]
        return rows

    def _suited(self, offer: Offer, rows: Ints, in_reach: bool = True, as_locked: bool = False) -> Ints:
        kits = self._kits_of(offer)[0]
        if not any(kits):
            return rows[:0]
        longest = [-1.0 if not k else k.longest if in_reach and len(k.stretches) == 1 else np.inf for k in kits]
        refused = self._links.route[rows] > np.array(longest)[self._joint[rows]] + EPSILON
        for joint, kit in enumerate(kits):
            if kit and in_reach and len(kit.stretches) > 1:
                these = self._joint[rows] == joint
                runs = zip(kit.stretches, self._runs(rows[these], kit), strict=True)
                refused[these] = np.sum([sizes.ordered(run) for sizes, run in runs], axis=0) > kit.reach + EPSILON
        if as_locked:
            names = [kit.names if kit else set() for kit in kits]
            has = np.array([[*(pinned <= own for pinned in self._fabric.pins.part_names), True] for own in names])
            refused |= ~has[self._joint[rows], self._locked[rows]]
        able = rows[~self._whole_sets(rows, refused)]
        return able[~self._whole_sets(able, ~self._plugs_agree(able, kits))] if len(able) else able

    def _runs(self, rows: Ints, kit: Kit) -> list[Floats]:
        if len(kit.stretches) == 1:
            return [self._links.route[rows]]
        patches = self._fabric.site.patches
        return [run[self._patch[rows]] for run in (patches.a_run, patches.trunk_run, patches.b_run)]

    def _prefer_cheaper(self, offers: list[Offer], rows: Ints) -> None:
        """Prices are compared only where both choices have them all, so a missing price never decides anything."""
        cost = self._costs(rows, self._chosen[rows])
        rows = rows[~np.isnan(cost[self._set[rows]])]
        for offer in offers:
            if len(rows) and len(able := self._suited(offer, rows)):
                kit = self._kits_of(offer)[1][self._joint[able]]
                other, sets = self._costs(able, kit), self._set[able]
                cheaper = other[sets] < cost[sets] - 1e-6
                self._chosen[able[cheaper]], cost[sets[cheaper]] = kit[cheaper], other[sets[cheaper]]

    def _costs(self, rows: Ints, kit_index: Ints) -> Floats:
        """For each set, the price of its parts. A module or a plug is paid for once, however many links use it."""
        cost = np.zeros(len(rows))
        in_plug = np.array([kit.fit.links_in_plug for kit in self._kits]).reshape(-1, 2)[kit_index].T
        in_cage = [_sharing(cages[rows], np.concatenate([side[rows] for side in self._cages])) for cages in self._cages]
        plugs = [c[rows] * 64 + lanes[rows] // n for c, lanes, n in zip(self._cages, self._lanes, in_plug, strict=True)]
        on_plug = [_sharing(plug, plug) for plug in plugs]
        for index in distinct(kit_index):
            kit, these = self._kits[index], kit_index == index
            for module, sharing in zip(kit.fit.modules, in_cage, strict=True):
                cost[these] += price_of(module) / sharing[these] if module else 0
            a, b = (sharing[these] for sharing in on_plug)
            shares = [np.maximum(a, b)] if len(kit.stretches) == 1 else [a, kit.stretches[1].parts[0].legs, b]
            for sizes, run, share in zip(kit.stretches, self._runs(rows[these], kit), shares, strict=True):
                cost[these] += sizes.prices(run) / share
        return totals(self._set[rows], cost, self._sets)

    def _plugs_agree(self, rows: Ints, kits: list[Kit | None]) -> Flags:
        """Whether each link can have its parts, given what the other links in its cages need."""
        joint, agree, fits = self._joint[rows], np.ones(len(rows), np.bool_), [kit and kit.fit for kit in kits]
        in_plug = np.array([fit.links_in_plug if fit else (1, 1) for fit in fits])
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
        small = in_plug.min(axis=1)[joint]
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
        unserved = np.bincount(self._joint[self._chosen < 0], minlength=len(self._joints)).tolist()
        built = np.bincount(self._joint[self._links.built], minlength=len(self._joints)).tolist()
        refusals: dict[object, Diagnostic] = {}
        for joint, link, failed, total in zip(self._joints, self._examples, unserved, built, strict=True):
            a, b = (f"{end.group.cage.name} ({end.split} × {words.speed(joint.gbps)})" for end in (joint.a, joint.b))
            if failed:
                refusal = self._refusal(joint, link, f"{words.count(failed, 'link')} from {a} to {b}")
                log.add(refusals.setdefault(refusal.span, refusal))  # one error for each line to change
            elif total and joint.needs_gearbox and not joint.b_is_outside:
                message = f"{words.count(total, 'link')} from {a} to {b} join lanes of different speeds"
                way_out = "their optics must convert the lanes; or give the switch cages fewer ports, like `split 2`"
                log.add(warning("lanes", message, self._fabric.rules[self._links.rule[link]].span, help=way_out))

    def _refusal(self, joint: Joint, link: int, links: str) -> Diagnostic:
        rule, floor = self._fabric.rules[int(self._links.rule[link])], self._fabric.design.floor
        common = [medium for medium in joint.a.group.cage.media if medium in joint.b.group.cage.media]
        fitting = [offer for offer in self._offered if offer.medium in (rule.media or common) and offer.fit(joint)]
        in_stock = [offer for offer in fitting if kit_of(offer.fit(joint), floor, None)]
        span, label = rule.media_span or rule.span, ""
        way_out = f"allow {words.listed((f'`{medium}`' for medium in common[-2:]), 'or')} in `media`"
        if not common:
            way_out = "these cages share no medium; use another port group or switch"
        elif not rule.media and not fitting:
            way_out = (
                f"no {words.listed(common, 'or')} cable runs that fast; state a lower `speed`, or define a `cable`"
            )
        elif fitting and not in_stock and (stock := floor.stock_of(fitting[0].medium)):
            span, label, way_out = stock.span, "they come in none of these lengths", "add sizes, or allow other media"
        elif self._patch[link] >= 0 and not any(kits[self._joint[link]] for kits, _ in self._offered.values()):
            label = "they pass through the panels of a `trunk`, which carry only fibre"
            way_out = way_out if "smf" in common else "take this tier out of the `trunk`"
        elif fitting:
            label = "a cable with its own plugs takes all the ports of a cage to one far cage"
        message = f"no {words.listed(rule.media, 'or') or 'known'} cable can make {links}"
        return error("no-medium", message, span, label, help=way_out)


def _sharing(keys: Ints, among: Ints) -> Ints:
    """How often each key occurs."""
    values, counts = np.unique(among, return_counts=True)
    return counts[np.searchsorted(values, keys)]
