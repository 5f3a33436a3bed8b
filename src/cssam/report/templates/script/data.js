// The genes, pathways and samples that page_data.py packed. A gene goes by its number.

const data = JSON.parse(byId("gene-data").textContent);
const [features, contrasts, sets] = await Promise.all(
  [data.features, data.contrasts, data.sets].map(unpackJson),
);

// What each of packing.py's 16-bit codes stands for.
const NUMBERS = Float64Array.from({ length: 1 << 16 }, (_, code) => {
  if (code < 2) return code ? 0 : NaN;
  const step = (code >> 1) - 1;
  return Number(`${code & 1 ? "-" : ""}${100 + (step % 900)}e${Math.floor(step / 900) - 30}`);
});
const MISSING_VALUE = 255;

// A function from a gene's number to its cell.
async function unpackColumn(packed) {
  const bytes = await unpack(packed.places ?? packed);
  const levels = packed.levels ? await unpackJson(packed.levels) : NUMBERS;
  const count = data.counts.held;
  return (gene) => {
    let code = 0;
    for (let place = bytes.length - count + gene; place >= 0; place -= count)
      code = 256 * code + bytes[place];
    return levels[code];
  };
}

// A function from a gene's number to its row of a list, or to nothing if it was not tested there.
function rowReader(list) {
  list.reader ??= (async () => {
    const unpacked = Object.entries(list.columns).map(async ([name, packed]) => [
      name,
      await unpackColumn(packed),
    ]);
    const columns = await Promise.all(unpacked);
    return (gene) => {
      if (gene >= data.counts.held) return undefined;
      const row = { gene, feature: features.ids[gene], symbol: features.symbols[gene] };
      if (features.position)
        Object.assign(row, {
          chromosome: features.chromosome[gene],
          position: features.position[gene],
        });
      for (const [name, cell] of columns) row[name] = cell(gene);
      return Number.isNaN(row.statistic) ? undefined : row;
    };
  })();
  return list.reader;
}

async function rowsOf(list) {
  const read = await rowReader(list);
  return Array.from({ length: data.counts.held }, (_, gene) => read(gene)).filter(Boolean);
}

// Each sample's value, or nothing if the page had no room for this gene's.
async function valuesOf(gene) {
  data.values.unpacked ??= Promise.all([data.values.codes, data.values.ranges].map(unpack));
  const [codes, ranges] = await data.values.unpacked;
  const [low, step] = new Float32Array(ranges.buffer).subarray(2 * gene);
  const own = codes.subarray(gene * data.samples.length, (gene + 1) * data.samples.length);
  return own.length
    ? Array.from(own, (code) => (code === MISSING_VALUE ? NaN : low + step * code))
    : undefined;
}

// What a feature goes by, and then whatever else tells which it is.
function namesOf(gene) {
  const [id, symbol] = [features.ids[gene], features.symbols[gene]];
  const place =
    features.chromosome?.[gene] && `chr${features.chromosome[gene]}:${features.position[gene]}`;
  return [...new Set(data.measure.by_id ? [id, symbol, place] : [symbol, id, place])].filter(
    Boolean,
  );
}

const nameOf = (gene) => namesOf(gene)[0];
const otherNames = (gene) =>
  element(
    "small",
    {},
    namesOf(gene)
      .slice(1)
      .map((name) => ` ${name}`),
  );

// The genes that go by exactly this id or symbol, best first, and then those that start with it.
function findGenes(word) {
  const plain = (name) => name.toLowerCase().replace(/^(ens[a-z]*\d+)\.\d+$/, "$1");
  features.plain ??= [features.ids.map(plain), features.symbols.map(plain)];
  const [ids, symbols] = features.plain;
  const [wanted, exact, close] = [plain(word), [], []];
  ids.forEach((id, gene) => {
    // A probe can be of several genes: "HBA1 /// HBA2".
    const symbol = symbols[gene];
    const among =
      symbol.includes(wanted) && symbol.split(/\s*(?:\/{2,}|[;,|])\s*/).includes(wanted);
    if (id === wanted || symbol === wanted || among) exact.push(gene);
    else if ((symbol || id).startsWith(wanted)) close.push(gene);
  });
  exact.sort((a, b) => (features.ids[b] === word) - (features.ids[a] === word));
  close.sort((a, b) => nameOf(a).length - nameOf(b).length);
  return { exact, close };
}
