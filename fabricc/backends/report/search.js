// The search box: devices, racks, cable IDs, and DEVICE:PORT.

const MOST_MATCHES = 12;
let searchable;

function kinds() {
  const lowered = (names) => names.map((name) => name.toLowerCase());
  const standing = fabric.rackNames.map((name, rack) => (fabric.racks.devices[rack] ? name : ""));
  return [
    { names: fabric.names, href: deviceAddress, about: (device) => listed(roleOf(device).kind, modelOf(device).name) },
    { names: standing, href: rackAddress, about: (rack) => `rack · hall ${fabric.halls[fabric.racks.hall[rack]]}` },
    {
      names: fabric.cableIds,
      href: cableAddress,
      about: (cable) => listed("cable", metres(fabric.cables.length_cm[cable])),
    },
  ].map((kind) => ({ ...kind, keys: lowered(kind.names) }));
}

/** Whole names first, then those that start with the query, then those that hold all its words. */
function matches(query) {
  searchable ??= kinds();
  const wanted = query.trim().toLowerCase();
  const terms = wanted.split(/\s+/);
  const ranks = [portMatches(wanted), [], []];
  let count = ranks[0].length;
  for (const { names, keys, href, about } of searchable) {
    keys.forEach((key, row) => {
      if (!key.includes(terms[0]) || !terms.every((term) => key.includes(term))) return;
      const rank = ranks[key === wanted ? 0 : key.startsWith(wanted) ? 1 : 2];
      if (rank.length < MOST_MATCHES) rank.push({ name: names[row], href: href(row), about: about(row) });
      count++;
    });
  }
  if (!count) {
    // A name as it is on the wire, such as with a domain, holds more than the design's name does.
    const { names, keys, href, about } = searchable[0];
    const rows = devicesNamed(fabric.nameRules, keys, wanted);
    ranks[0] = rows.slice(0, MOST_MATCHES).map((row) => ({ name: names[row], href: href(row), about: about(row) }));
    count = rows.length;
  }
  return { found: ranks.flat().slice(0, MOST_MATCHES), count };
}

function portMatches(wanted) {
  return [...wanted.matchAll(/:| port /g)].flatMap((split) => {
    const devices = devicesNamed(fabric.nameRules, searchable[0].keys, wanted.slice(0, split.index));
    const name = wanted.slice(split.index + split[0].length).trim();
    return devices.slice(0, MOST_MATCHES).flatMap((device) => portMatchesOn(device, name));
  });
}

/** The ports that the resolver finds, and then those with a name that starts as typed. */
function portMatchesOn(device, name) {
  const { label, osName, rdmaName } = fabric.ports;
  const ports = portsOf(device);
  const rows = portsNamed(fabric.nameRules, fabric.portDirectories[fabric.devices.model[device]], name);
  const named = ports.filter(({ port }) => rows.includes(port));
  const begun = ports.filter(({ port }) =>
    [label, osName, rdmaName].some((names) => names[port].toLowerCase().startsWith(name)),
  );
  return [...new Set([...named, ...begun])].map(({ port, far, use }) => ({
    name: `${fabric.names[device]} port ${label[port]}`,
    href: portAddress({ device, port }),
    about: far ? `to ${fabric.names[far.device]}` : use,
  }));
}

function startSearch() {
  const [form, input, list] = ["search", "query", "matches"].map((id) => document.getElementById(id));
  let [options, active] = [[], 0];
  const open = (shown) => {
    list.hidden = !shown;
    input.setAttribute("aria-expanded", shown);
  };
  const choose = (at) => {
    active = (at + options.length) % options.length;
    options.forEach((option, n) => option.setAttribute("aria-selected", n === active));
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  };
  const update = () => {
    const typed = input.value.trim() !== "";
    const { found, count } = typed ? matches(input.value) : { found: [], count: 0 };
    options = found.map(({ name, href, about }, n) =>
      html(
        "a",
        { href, role: "option", id: `match-${n}`, tabindex: -1 },
        html("span", {}, name),
        html("small", {}, about),
      ),
    );
    const remark =
      count > found.length
        ? `${number(count - found.length)} more; keep typing`
        : !count && "No device, rack or cable matches.";
    list.replaceChildren(...options, ...(remark ? [html("p", { role: "status" }, remark)] : []));
    choose(0);
    open(typed);
  };
  input.addEventListener("input", update);
  input.addEventListener("focus", () => (input.select(), update()));
  input.addEventListener("blur", () => open(false));
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) (event.preventDefault(), choose(active + step));
    if (event.key === "Escape") input.blur();
  });
  // Pressing on a match must not take the focus, or the list would close before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", () => input.blur());
  form.addEventListener("submit", (event) => (event.preventDefault(), options[active]?.click()));
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== input && !event.ctrlKey && !event.metaKey)
      (event.preventDefault(), input.focus());
  });
  form.hidden = false;
}
