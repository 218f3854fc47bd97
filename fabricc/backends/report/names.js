// The searches of fabricc/names, run on its own patterns and tables, which data.py packs as `rules` and `directory`.

/** As `DeviceDirectory.find`: the rows of the `keys`, which are names in lower case, that fit best. */
function devicesNamed(rules, keys, text) {
  const name = text.trim().toLowerCase();
  const key = name.replace(new RegExp(rules.trailer), "");
  const domain = new RegExp(rules.domain);
  const addsADomain = (short, long) => long.startsWith(short) && domain.test(long.slice(short.length));
  const rowsThat = (test) => {
    const rows = [];
    keys.forEach((known, row) => known && test(known) && rows.push(row));
    return rows;
  };
  const searches = new RegExp(rules.cutMark).test(name)
    ? [(known) => known.startsWith(key)]
    : [(known) => known === key, (known) => addsADomain(key, known)];
  for (const test of key ? [(known) => known === name, ...searches] : []) {
    const rows = rowsThat(test);
    if (rows.length) return rows;
  }
  const hosts = rowsThat((known) => addsADomain(known, key));
  return hosts.sort((a, b) => keys[b].length - keys[a].length).slice(0, 1);
}

/** As `port_key`. */
function portKey(rules, text) {
  let key = text.trim().toLowerCase();
  const [, prefix, number] = key.match(new RegExp(rules.prefixed)) ?? [];
  if (Object.hasOwn(rules.kindOfPrefix, prefix) && !new RegExp(rules.junos).test(key)) {
    key = rules.kindOfPrefix[prefix] + number;
  }
  for (const padding of rules.padding) key = key.replace(new RegExp(padding), "");
  return key;
}

/** As `PortDirectory.find_or_parent`: the rows of `fabric.ports` that fit. */
function portsNamed(rules, directory, text) {
  const name = text.trim().toLowerCase();
  const parent = name.match(new RegExp(rules.subinterface))?.[1] ?? "";
  for (const each of [name, parent]) {
    for (const [key, tables] of [
      [each, directory.asWritten],
      [portKey(rules, each), directory.byKey],
    ]) {
      const table = key && tables.find((table) => Object.hasOwn(table, key));
      if (table) return table[key];
    }
  }
  return [];
}
